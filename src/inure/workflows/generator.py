"""`inure.generator`: MulGAT's generator."""

import os
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from inure import defaults
from inure.data.columns import Columns
from inure.data.pairs import level_of, read_pairs
from inure.data.sources import Data
from inure.folders import check_free, claim
from inure.models.generators.edit_model import EDITS, EditModel
from inure.progress import never_silent
from inure.seeds import fingerprint
from inure.settings import at_least_one, configure
from inure.training.settings import RewritingSettings, TrainerSettings

__all__ = ["train"]


@never_silent("training the generator")
def train(
    model: str | os.PathLike[str] | None,
    pairs: Data | Sequence[str | os.PathLike[str]],
    *,
    out: str | os.PathLike[str],
    rows: int | None = None,
    settings: Mapping[str, object] | None = None,
    text: str | None = None,
    adversarial: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    device: str | None = None,
    resume: bool = False,
) -> Path:
    """Learn from attacked texts how to write more, and return the generator's new folder.

    `pairs` is a table with `text` and `adversarial`, a file of TCAB, a run folder, or a list of
    such paths. `rows` is the most pairs taken from each. With no `model` the generator is an edit
    model, unless `settings` has keys for a sequence-to-sequence one, which then starts from BART.
    """
    folder = Path(out).expanduser()
    check_free(folder, resume)
    at_least_one(rows=rows)
    configured = configure({"generator": RewritingSettings, "trainer": TrainerSettings}, settings)
    is_several = isinstance(pairs, list | tuple) and all(
        isinstance(one, str | os.PathLike) for one in pairs
    )
    sources: Sequence[Data] = pairs if is_several else [pairs]  # type: ignore[assignment]
    columns = Columns(text, adversarial=adversarial)
    read = list(chain(*(islice(read_pairs(one, columns, encoding), rows) for one in sources)))
    if not model and all(key.rpartition(".")[2] == "level" for key in settings or ()):
        level = configured["generator"].level
        kept = [pair for pair in read if level == "all" or level == level_of(pair)]
        learnt = EditModel.learn(kept)
        with claim(folder, {"command": "generator train", "data": fingerprint(kept)}, resume):
            learnt.write(folder / EDITS)
        return folder
    # Imported late, since an edit model needs no torch.
    from inure.models.generators.rewriter import Rewriter
    from inure.models.hub import pick_device, weights_fingerprint
    from inure.training.rewriting import Rewriting

    rewriter = Rewriter(os.fspath(model or defaults.GENERATOR), pick_device(device))
    job = Rewriting(configured["generator"], rewriter, read, configured["trainer"])
    setup = {
        "command": "generator train",
        "model": weights_fingerprint(rewriter.model),
        "data": fingerprint(job.pairs),
        "settings": job.settings.model_dump() | job.trainer.model_dump(),
        "seed": seed,
    }
    with claim(folder, setup, resume):
        job.run(folder, seed)
    return folder
