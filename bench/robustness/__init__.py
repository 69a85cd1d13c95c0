"""Kills, power cuts and damaged input. The tests run a quick share of each."""
