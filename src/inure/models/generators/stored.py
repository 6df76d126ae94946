"""A folder of `inure generator train`, which holds an edit model or a sequence-to-sequence one."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from inure.errors import InputError
from inure.models.generators.edit_model import EDITS, EditModel
from inure.models.generators.rewriter import Draw, Rewriter, SamplingSettings
from inure.models.hub import pick_device
from inure.runtime.manifest import optional_file, read_manifest
from inure.seeds import rng_for
from inure.text.spans import edit_text

Write = Callable[[Sequence[Draw]], list[str]]


def edit_model_in(name: str) -> EditModel | None:
    """None for a sequence-to-sequence generator."""
    name = os.path.expanduser(name)  # noqa: PTH111 (it may be a hub name)
    if "generator" in read_manifest(name):
        return None
    if path := optional_file(name, EDITS):
        return EditModel.read(path)
    raise InputError(
        f"{name} is not a generator of attacked text. `inure generator train` makes one."
    )


def writer(name: str, device: str | None, sampling: SamplingSettings) -> Write:
    """With no victim to ask, an edit model edits random content words."""
    if not (model := edit_model_in(name)):
        return partial(Rewriter(name, pick_device(device)).rewrite, sampling=sampling)
    return lambda draws: [
        edit_text(draw.text, model.edits((draw.text,), rng_for("edit", *draw))) for draw in draws
    ]
