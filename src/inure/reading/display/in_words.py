"""The markup that splits a word. Between words it is honest, and in code or links too."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

import regex

from inure.reading.display.layer import Layer
from inure.text.spans import Edit

_VERBATIM = regex.compile(
    r"```(?:[^`]++|`(?!``))*+`*+|(?<![\w`])`[^`\n]++`(?:e?[sd]|ing)?(?!\w)|https?://\S++"
)
_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\d@$]"
_SPLIT_WORD = regex.compile(rf"{_LETTER}{{2}}")


def in_words(text: str, layers: Iterable[Layer]) -> list[Edit]:
    verbatim = [edge for found in _VERBATIM.finditer(text) for edge in found.span()]
    groups = [
        group
        for layer in layers
        for group in (*layer.partners, *([edit] for edit in layer.edits if _is_needless(edit)))
        if not bisect_right(verbatim, group[0].start) % 2
    ]
    splitting: set[Edit] = set()
    filling: dict[Edit, int] = {}
    for at, run in enumerate(_runs(edit for group in groups for edit in group)):
        start, end = run[0].start, run[-1].end
        sides = text[start - 1 : start] + text[end : end + 1]
        if _SPLIT_WORD.match(sides):
            splitting.update(run)
        elif len(sides) == 2 and sides.isalpha():
            filling.update(dict.fromkeys(run, at))
    # Where words have no spaces between them, only markup that shows nothing is a disguise.
    chosen = (
        group
        for group in groups
        if _is_needless(group[0])
        or not splitting.isdisjoint(group)
        or filling.get(group[0], -1) == filling.get(group[-1])
    )
    return [edit for run in _runs(edit for group in chosen for edit in group) for edit in run]


def _is_needless(edit: Edit) -> bool:
    """No one needs an entity for a plain letter."""
    return edit.kind == "encoding" and edit.replacement.isascii() and edit.replacement.isalpha()


def _runs(edits: Iterable[Edit]) -> Iterator[list[Edit]]:
    """Edits that touch, in order. One that lies within another is left out."""
    run: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if run and edit.start > run[-1].end:
            yield run
            run = []
        if not run or edit.start == run[-1].end:
            run.append(edit)
    if run:
        yield run
