"""Devices: ways to copy files and start the runtime."""
