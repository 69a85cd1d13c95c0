"""The default classifier against tuned linear models."""
