"""Defaults that the command line and the library share."""

MAX_QUERIES = 1000
PERTURB_RATE = 0.3
METHOD = "respell"
OBJECTIVE = "change"
SUITE = "quick"
UNIHAN = "/usr/share/unicode"
FONT = "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc"
