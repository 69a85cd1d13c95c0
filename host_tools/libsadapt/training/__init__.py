"""Fitting each part of a model, in PyTorch."""
