"""Fitting the reference that a device measures drift against."""
