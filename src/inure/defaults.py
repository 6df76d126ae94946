"""Defaults that the command line and the library share."""

MAX_QUERIES = 1000
MAX_REPLY_QUERIES = 200
SERVICE_QUERIES, MIN_SERVICE_QUERIES = 10_000, 20
"""What all rows and attacks share where the model is a service, and the least that each gets."""
ADDED_FALSE_POSITIVE_RATE = 0.005
PERTURB_RATE = 0.3
METHOD = "respell"
OBJECTIVE = "change"
GENERATOR = "facebook/bart-base"
SUITE, FILTER_SUITE = "quick", "filter"
UNIHAN = "/usr/share/unicode"
FONT = "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc"
