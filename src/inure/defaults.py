"""Defaults that the command line and the library share."""

MAX_QUERIES = 1000
PERTURB_RATE = 0.3
METHOD = "respell"
SUITE = "quick"
