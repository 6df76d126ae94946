"""Building a method by hand, on the toy task."""

from random import Random

import torch
from toys import QUICK_TRAINING, ROWS

import inure
from inure.settings import configure
from inure.training.base import Batch, Preparation
from inure.training.combination import MethodChoice
from inure.training.settings import TrainerSettings

CLASSES = ["negative", "positive"]
TEXTS = [(row["text"],) for row in ROWS]
LABELS = [CLASSES.index(row["label"]) for row in ROWS]
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


def harden(model, out, method, data=ROWS, settings=(), attacks="homoglyph", **options):
    needs = {"ungat.generator": model} if "ungat" in (method or "") else {}
    chosen = QUICK_TRAINING | needs | dict(settings)
    return inure.harden(
        model, data, out=out, method=method, attacks=attacks, settings=chosen, **options
    )


def build(name, victim, texts=TEXTS, **settings):
    choice = MethodChoice(name)
    owners = choice.settings_classes() | {"trainer": TrainerSettings}
    return choice.build(configure(owners, settings), victim, texts)


def batch(size=16):
    return Batch(TEXTS[:size], torch.tensor(LABELS[:size]), Random(0))


def items(count=16, size=16):
    return [
        {"texts": TEXTS[at : at + size], "labels": LABELS[at : at + size]}
        for at in range(0, count, size)
    ]


def prepared(method, folder, batches=None):
    trainer = TrainerSettings(**QUICK_TRAINING)
    method.prepare(Preparation(folder, trainer, 0, batches or items()))
    return method


def gradient(method, rows=None):
    """Of one batch, as the optimiser gets it."""
    method.model.zero_grad()
    loss = method.loss(rows or batch())
    method.after_batch(loss)
    loss.backward()
    method.before_step(0)
    return gradient_of(method.model)


def gradient_of(model):
    own = (torch.zeros_like(w) if w.grad is None else w.grad for w in model.parameters())
    return torch.cat([slope.flatten() for slope in own])
