"""`inure.pretrain`."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from inure import defaults
from inure.data.columns import Columns
from inure.data.rows import Row, stream_rows
from inure.data.sources import Data
from inure.folders import check_free, claim
from inure.languages.chinese.graph import checked_graph
from inure.models.hub import pick_device, weights_fingerprint
from inure.progress import never_silent
from inure.settings import configure
from inure.text.spans import TEXT_FIELDS, named
from inure.training import OBJECTIVES
from inure.training.pretraining import PretrainingJob
from inure.training.settings import TrainerSettings


@never_silent("pre-training")
def pretrain(
    model: str | os.PathLike[str],
    corpus: Data,
    *,
    out: str | os.PathLike[str],
    method: str | None = None,
    rows: int | None = None,
    settings: Mapping[str, object] | None = None,
    graph: str | os.PathLike[str] | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    device: str | None = None,
    resume: bool = False,
) -> Path:
    """Pre-train a masked language model on unlabelled text, and return its new folder.

    A file is streamed, so it may be larger than memory.
    """
    folder = Path(out).expanduser()
    check_free(folder, resume)
    method = method or defaults.OBJECTIVE
    objective_class = OBJECTIVES.load(method)
    owners = {method: objective_class.settings_class, "trainer": TrainerSettings}
    configured = configure(owners, settings, graph=checked_graph(graph))
    with _readable_again(corpus, Columns(text, text_pair), encoding, rows) as read_rows:

        def read() -> Iterator[str]:
            return (segment for row in read_rows() for segment in row.texts)

        read()  # A missing file or column is reported before the model loads.
        name = os.path.expanduser(model)  # noqa: PTH111 (a hub name is not a path)
        objective = objective_class.load(configured[method], name, pick_device(device))
        job = PretrainingJob(method, objective, read, configured["trainer"], seed)
        setup = {
            "command": "pretrain",
            "model": weights_fingerprint(objective.model),
            "data": job.corpus.fingerprint,
            **objective.setup(),
            "method": method,
            "settings": job.settings(),
            "seed": seed,
        }
        with claim(folder, setup, resume):
            job.run(folder)
    return folder


@contextmanager
def _readable_again(
    corpus: Data, columns: Columns, encoding: str, rows: int | None
) -> Iterator[Callable[[], Iterable[Row]]]:
    """Standard input and iterators can be read once only, so they go through a file."""
    if isinstance(corpus, Iterator) or (isinstance(corpus, str) and corpus == "-"):
        with TemporaryDirectory() as scratch:
            spooled = Path(scratch, "standard input.jsonl")
            with spooled.open("w", encoding="utf-8") as copy:
                for row in stream_rows(corpus, columns, encoding, rows):
                    print(json.dumps(named(TEXT_FIELDS, row.texts)), file=copy)
            yield partial(stream_rows, spooled, Columns(), "utf-8", None)
    else:
        yield partial(stream_rows, corpus, columns, encoding, rows)
