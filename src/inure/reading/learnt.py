"""What a restorer knows beyond its languages. It is stored as it stands."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, StringConstraints

_Word = Annotated[str, StringConstraints(min_length=1, max_length=120)]
_Character = Annotated[str, StringConstraints(min_length=1, max_length=1)]
_Piece = Annotated[str, StringConstraints(min_length=1, max_length=3)]
Rewrites = dict[_Piece, dict[_Piece, Annotated[float, Field(ge=0, le=20)]]]
"""Costs in powers of ten, by what is written, then what is meant."""


class Learnt(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    words: dict[_Word, PositiveInt] = {}
    """Counts in the task's texts."""
    pairs: dict[str, PositiveInt] = {}
    """Counts of neighbouring words, joined by a space."""
    rewrites: Rewrites = {}
    respellings: dict[_Word, _Word] = {}
    """From a disguise that someone has confirmed to the word that it hid."""
    chinese_words: dict[_Word, PositiveInt] = {}
    swaps: dict[_Word, dict[_Character, Annotated[float, Field(gt=0, le=1)]]] = {}
    """In Chinese, by what is written, then what is meant."""
    doubts_names: bool = False
    """Whether a capital fails to shield an unlisted string that is close to a task's word."""
