"""Scoring models on samples that they never saw, beside linear baselines or one another."""
