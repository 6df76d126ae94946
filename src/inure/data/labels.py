"""Matching the data's labels to the model's classes."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from inure.data.columns import plain_name
from inure.data.dataset import Dataset
from inure.data.rows import label_name
from inure.errors import InputError, quoted

LabelMap = Mapping[str, str | int]

_POSITION = re.compile(r"(label_)?-?\d+")
_NEGATED = re.compile(r"no[nt]|no[ _-]", re.IGNORECASE)


@dataclass(frozen=True)
class LabelMatch:
    class_of: dict[str, int]
    """From each of the data's labels to the model's class."""
    classes: Sequence[str]
    """The model's own names."""
    numbered: Sequence[str] = ()
    """The labels that the data's numbers stand for."""

    def find(self, label: object) -> int | None:
        """The class for one of the data's labels, or else for one of the model's."""
        name = label_name(label)
        if name.isdecimal() and name not in self.numbered and int(name) < len(self.numbered):
            name = self.numbered[int(name)] if self.numbered[int(name)] in self.class_of else name
        own = (at for known, at in self.class_of.items() if plain_name(known) == plain_name(name))
        return next(own, _class_of(name, self.classes))

    @property
    def is_by_name(self) -> bool:
        """Whether each label has a class of its own name, which is more than a number."""
        pairs = (
            (plain_name(one), plain_name(self.classes[at])) for one, at in self.class_of.items()
        )
        return all(one == own and not _POSITION.fullmatch(own) for one, own in pairs)

    def name_of(self, index: int) -> str:
        """The data's name for a class, or the model's where the data has none."""
        names = (label for label, at in self.class_of.items() if at == index)
        return next(names, self.classes[index])


def label_map_options(pairs: Mapping[str, str]) -> str:
    return " ".join(
        f"--label-map{'=' if label[0] == '-' else ' '}{shlex.quote(f'{label}={name}')}"
        for label, name in pairs.items()
    )


def match_labels(
    data: Dataset, classes: Sequence[str], label_map: LabelMap | None, evade: object = None
) -> LabelMatch:
    """Match by name. Numbers, and false and true, stand for positions among the classes."""
    if data.label_columns:
        return _match_columns(data, classes, label_map)
    renamed = _renamed(data, label_map)
    renamed |= _for_one_score(renamed, classes, evade)
    renamed |= _numbers_for_names(data, renamed, classes)
    found = {label: _class_of(name, classes) for label, name in renamed.items()}
    if unknown := [label for label, index in found.items() if index is None]:
        row = next(row for row in data.rows if row.label in unknown)
        free = [name for index, name in enumerate(classes) if index not in found.values()]
        example = dict(zip(unknown, free or classes, strict=False))
        if len(found) == len(classes) and all(label.lstrip("-").isdigit() for label in found):
            example = dict(zip(data.labels, classes, strict=True))
        mapped = f" (mapped to {renamed[row.label]!r})" if renamed[row.label] != row.label else ""
        raise InputError(
            f"{data.source}, {row.place}: the label {row.label!r}{mapped} is not among the "
            f"model's, which are {quoted(classes)}. Say which is which, for example: "
            f"{label_map_options(example)}"
        )
    class_of = {label: index for label, index in found.items() if index is not None}
    return LabelMatch(class_of, classes, data.numbered)


def new_classes(data: Dataset, label_map: LabelMap | None) -> list[str]:
    """Class names for a model that has none yet."""
    return list(dict.fromkeys(_renamed(data, label_map, data.numbered).values()))


def with_label_columns(
    data: Dataset, classes: Sequence[str], label_map: LabelMap | None
) -> Dataset:
    """One column of labels, for a multi-label model. The label that it lacks means none of them."""
    if data.label_columns:
        return data
    known = set(map(plain_name, classes))
    own = [old for old, new in _renamed(data, label_map).items() if plain_name(new) in known]
    if not own or len(data.labels) - len(own) > 1:
        raise InputError(
            f"The model is multi-label, with {quoted(classes)}, and the labels of {data.source} "
            f"are {quoted(data.labels)}. Name a column for each label with --labels, or say which "
            "label is which with --label-map DATA=MODEL."
        )

    def marks(label: str) -> tuple[bool | None, ...]:
        return tuple(label == column or (None if label in own else False) for column in own)

    rows = [replace(row, marks=marks(row.label)) for row in data.rows]
    return replace(data, rows=rows, label_columns=tuple(own))


def _match_columns(data: Dataset, classes: Sequence[str], label_map: LabelMap | None) -> LabelMatch:
    """By name; or in their order, where the model has no names."""
    renamed = _renamed(data, label_map)
    found = {column: _class_of(name, classes) for column, name in renamed.items()}
    is_unnamed = all(plain_name(name).removeprefix("label_").isdecimal() for name in classes)
    if is_unnamed and len(found) == len(classes) and None in found.values():
        return LabelMatch({column: at for at, column in enumerate(found)}, classes)
    if unknown := [column for column, at in found.items() if at is None]:
        raise InputError(
            f"--labels names {quoted(unknown)}, and the model's labels are {quoted(classes)}. Say "
            "which is which with --label-map COLUMN=MODEL."
        )
    return LabelMatch({column: at for column, at in found.items() if at is not None}, classes)


def _renamed(data: Dataset, label_map: LabelMap | None, more: Sequence[str] = ()) -> dict[str, str]:
    wanted = {
        plain_name(label_name(old)): label_name(new) for old, new in (label_map or {}).items()
    }
    if not any(map(str.isdecimal, data.numbered)):  # A named label goes by its number too.
        numbers = ((plain_name(name), str(at)) for at, name in enumerate(data.numbered))
        wanted = {name: wanted[number] for name, number in numbers if number in wanted} | wanted
    labels = (*more, *(data.label_columns or data.labels))
    return {label: wanted.get(plain_name(label), label) for label in labels}


def _for_one_score(
    renamed: Mapping[str, str], classes: Sequence[str], evade: object
) -> dict[str, str]:
    """A model with one score has the classes not_X and X. This says which of the labels is X."""
    found = {label: _class_of(name, classes) for label, name in renamed.items()}
    if len(classes) != 2 or classes[0] != f"not_{classes[1]}" or None not in found.values():
        return {}
    scored = [label for label, at in found.items() if at == 1]
    unknown = [label for label, at in found.items() if at is None]
    if evade is not None:
        scored = scored or [one for one in unknown if plain_name(one) == plain_name(evade)]
    elif len(found) != 2:
        return {}
    if not scored and len(found) == 2:  # The second, unless that is the other's negation.
        scored = sorted(unknown, key=lambda label: not _NEGATED.match(label))[-1:]
    return {label: classes[label in scored] for label in unknown} if scored else {}


def _numbers_for_names(
    data: Dataset, renamed: Mapping[str, str], classes: Sequence[str]
) -> dict[str, str]:
    """For a model that lacks the data's names, such as one with LABEL_0 and LABEL_1."""
    own = [plain_name(label_name(name)) for name in classes]
    numbers = {name: at for at, name in enumerate(data.numbered)}
    found = {name: own.index(plain_name(name)) for name in numbers if plain_name(name) in own}
    is_reordered = any(numbers[name] != at for name, at in found.items() if not name.isdecimal())
    if len(found) == len(numbers) or is_reordered:
        return {}
    return {name: str(at) for name, at in numbers.items() if renamed.get(name) == name}


def _class_of(name: str, classes: Sequence[str]) -> int | None:
    names = [plain_name(label_name(known)) for known in classes]
    if plain_name(name) in names:
        return names.index(plain_name(name))
    if len(classes) == 2 and name in ("false", "true"):
        return int(name == "true")
    # Classes that are themselves numbers, such as 1 to 5 stars, are never positions.
    if name.isdecimal() and int(name) < len(classes) and not all(map(str.isdecimal, names)):
        return int(name)
    return None
