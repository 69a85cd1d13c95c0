"""Sending spectra through a runtime, and scoring its answers."""
