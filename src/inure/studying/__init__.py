"""Grids of runs: the study file, what its cells cost, and the tables of their results."""
