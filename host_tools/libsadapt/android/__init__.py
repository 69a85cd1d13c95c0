"""Building the Android app around a model, and installing it."""
