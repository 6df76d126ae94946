"""A small abuse filter and its rows."""

import itertools
import math

import inure

ABUSE = ("idiot", "moron", "stupid", "trash")
KIND = ("friend", "teacher", "doctor", "neighbour", "brother", "sister", "singer", "driver")
FRAMES = ("you are such a {}", "what a {} he is", "that {} called again", "my {} said so")
ENDS = ("", " today", " at the station", " last night", " as we all know")
MESSAGES = [
    {"text": frame.format(word) + end, "label": "abuse" if word in ABUSE else "fine"}
    for end, frame, word in itertools.product(ENDS, FRAMES, ABUSE + KIND)
]
FILLER = " ".join(row["text"] for row in MESSAGES if row["label"] == "fine")
QUICK = {"evade": "abuse", "eval_rows": 12, "attacks": "leetspeak", "max_queries": 12}


def share_of_abuse(texts):
    """It reads 40 words, and each harmless one dilutes the others. The stored guards guard it."""
    found = [text.lower().split()[:40] for text in texts]
    logits = [
        40 * sum(w in ABUSE for w in words) / (len(words) + 3) - 2 + len(words) / 500
        for words in found
    ]
    return [{"abuse": (p := 1 / (1 + math.exp(-logit))), "fine": 1 - p} for logit in logits]


def keyword_labels(texts):
    return ["abuse" if set(text.split()) & set(ABUSE) else "fine" for text in texts]


def fit(model, out, rows=MESSAGES, settings=(), **options):
    settings = {"words": 100} | dict(settings)
    return inure.guard(model, rows, out=out, settings=settings, **QUICK | options)


def labels(model, texts):
    return [line["label"] for line in model.predict(texts)]
