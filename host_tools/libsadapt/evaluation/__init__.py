"""Scoring the composition model on samples that it never saw, beside a PLS baseline."""
