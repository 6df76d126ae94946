"""`inure.restore`."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from inure.data.columns import Columns, column_names
from inure.data.pairs import read_pairs
from inure.data.rows import Row, every_row
from inure.data.sources import Data
from inure.errors import InputError
from inure.languages.chinese.graph import checked_graph, load_graph
from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.known import code_named
from inure.progress import never_silent
from inure.reading.display import spelt_by
from inure.reading.restorer import FILE, Restorer
from inure.text.spans import RESTORED_FIELDS, TEXT_FIELDS, Edits, edit_records, edit_texts, named
from inure.workflows.lines import chunks, line_for

_ROWS_AT_ONCE = 128


def restore(
    data: Data,
    *,
    model: str | os.PathLike[str] | None = None,
    language: str | None = None,
    pairs: Data | None = None,
    graph: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] | None = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str = "utf-8",
    device: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield `{"row", "text", "restored", "edits"}` for each row of a file, a frame or a list.

    `model` is a hardened or guarded folder, whose restorer is used, or a Chinese masked language
    model such as a folder of `pretrain`. `pairs` holds clean texts with their disguised copies.
    """
    columns = Columns(text, text_pair, keep=column_names(keep))
    read = every_row(data, columns, encoding, rows, "Restoring")
    path = checked_graph(graph)
    name = language and code_named(language)
    restorer = _restorer_of(os.path.expanduser(model), path, device) if model else Restorer()  # noqa: PTH111
    if language or pairs is not None:
        restorer = restorer.taught(
            language, () if pairs is None else read_pairs(pairs, Columns(), encoding)
        )
    if not restorer.chinese and name in (None, "zh") and find_spec("torch"):
        restorer.chinese = cache(lambda: _default_chinese(path, device))
    elif path and not restorer.chinese:
        restorer = restorer.taught(graph=load_graph(path))
    return (
        line_for(row, columns, _restored(row, edits))
        for chunk in chunks(read, _ROWS_AT_ONCE)
        for row, edits in zip(chunk, restorer.edits([row.texts for row in chunk]), strict=True)
    )


def _restored(row: Row, edits: Edits) -> dict[str, Any]:
    return {
        **named(TEXT_FIELDS, row.texts),
        **named(RESTORED_FIELDS, edit_texts(row.texts, edits)),
        "edits": [
            one | {"hidden": spelt_by(one["original"])} if one["kind"] == "hidden-text" else one
            for one in edit_records(row.texts, edits)
        ],
    }


# Both import late what the plain restorer does not need, such as torch.


@never_silent("loading the Chinese language model")
def _default_chinese(graph: str | None, device: str | None) -> ChineseRestorer:
    from inure.models import hub
    from inure.models.helpers import characters

    model = characters.CharacterModel.load(characters.DEFAULT, hub.pick_device(device))
    return ChineseRestorer(load_graph(graph), model)


@never_silent("loading the restorer")
def _restorer_of(model: str, graph: str | None, device: str | None) -> Restorer:
    from inure.runtime.onnx.folder import exported_restorer, is_exported

    if is_exported(model) and (exported := exported_restorer(Path(model))):
        if graph and exported.chinese:
            exported.chinese().graph = load_graph(graph)
        return exported
    if Path(model, FILE).is_file() and not Path(model, "config.json").exists():
        return Restorer.load(Path(model))
    from inure.models import folder, hub
    from inure.models.helpers import characters

    target = hub.pick_device(device)
    if restorer := folder.saved_restorer(model, target):
        if graph and restorer.chinese:
            restorer.chinese().graph = load_graph(graph)
        return restorer
    if reader := folder.saved_suspect_reader(model, target):
        chinese = ChineseRestorer(load_graph(graph) if graph else reader[0], reader[1])
    elif characters.is_masked_lm(hub.pretrained("AutoConfig", model)):
        language_model = characters.CharacterModel.load(model, target)
        chinese = ChineseRestorer(folder.graph_for(model, graph), language_model)
    else:
        raise InputError(
            f"{model} is not a model with a restorer. Name a folder that `inure harden` wrote with "
            "respell, cvgi or change, or a Chinese masked language model, or leave out --model."
        )
    return Restorer(chinese=lambda: chinese)
