"""What the attacks share that paste the data's own harmless rows around a text."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

import regex
from pydantic import Field

from inure.attacks.base import Attack, Family, Request, Target
from inure.attacks.budget import ScaledSettings
from inure.data.rows import Row
from inure.languages.known import language_of
from inure.perturbations.prose import prose_words
from inure.seeds import rng_for
from inure.settings import Settings
from inure.text.spans import Edit, Edits, Texts, Word

_MOST_PIECES, _MOST_WORDS = 1000, 100_000
_CHARACTERS_FOR_A_WORD = 12
_SENTENCE_END = regex.compile(r"\w\w[.!?]++(?=\s)|\S(?=[ \r]?\n[ \r]?\n)|[。！？](?=\w)")
_MOST_GAPS = 12


class PasteSettings(ScaledSettings):
    max_word_share: float | None = Field(4, gt=0)
    min_words: int = Field(600, ge=1)

    def most_words(self, words: int) -> float:
        """`max_words`, where it is given, is the budget for a text of any length."""
        return self.max_words or super().most_words(words)


class Piece(NamedTuple):
    text: str
    words: int


class PastingAttack(Attack):
    settings_class: ClassVar[type[Settings]] = PasteSettings
    settings: PasteSettings
    family: ClassVar[Family] = "padding"
    language = "any"
    task = "labels"
    longest_piece: ClassVar[int]
    """In words. A longer row is cut into passages."""
    _rows: Sequence[Row] = ()

    def learn_from(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._pieces: dict[str, list[Piece]] = {}

    def words(self, texts: Texts) -> list[Word]:
        return prose_words(texts)

    def pieces(self, target: Target) -> list[Piece]:
        """Of the rows that this one would like to pass for, in one order for every row."""
        label = target.row.label
        if label not in self._pieces:
            others = [
                row.texts[0] for row in self._rows if row.label != label and not any(row.marks)
            ]
            rng_for("pieces").shuffle(others)
            self._pieces[label] = passages(others, self.longest_piece)
        language = target.language or language_of(target.row.texts[0])
        return self._pieces[label] or passages(language.empty_sentences, self.longest_piece)

    def sizes(self, target: Target) -> list[int]:
        """From the text's own length up to the budget, so that an example has little to spare."""
        own = target.budget.words
        sizes = [int(min(target.budget.most_words, _MOST_WORDS))]
        while sizes[0] >= 2 * max(own, 10):
            sizes.insert(0, sizes[0] // 3 if len(sizes) > 1 else sizes[0] // 2)
        return sizes


def passages(texts: Iterable[str], longest: int) -> list[Piece]:
    """The rows take turns, so that the first pieces are not all from one long row."""
    by_turn: dict[int, list[Piece]] = defaultdict(list)
    for _, text in zip(range(_MOST_PIECES), texts, strict=False):
        for turn in range(8):
            piece = _start_of(text.strip(), longest)
            by_turn[turn] += [piece] * bool(piece.words)
            text = text.strip()[len(piece.text) :]
    return [piece for own in by_turn.values() for piece in own][:_MOST_PIECES]


def _start_of(text: str, words: int) -> Piece:
    """At most so many words, by spaces or, where there are none, by the language's own count."""
    start = text[: _CHARACTERS_FOR_A_WORD * words + 40]
    spaced = [match.end() for match in regex.finditer(r"\S+", start)]
    own = sorted(word.end for word in prose_words((start,)))
    end = min((ends[words - 1] for ends in (spaced, own) if len(ends) > words), default=len(start))
    return Piece(start[:end], max(sum(at <= end for at in ends) for ends in (spaced, own)))


def filling(pieces: Sequence[Piece], words: int) -> list[str]:
    """The first pieces, repeated if they are too few, and cut at that many words."""
    chosen: list[str] = []
    while words > 0:
        piece = pieces[len(chosen) % len(pieces)]
        chosen.append(piece.text if piece.words <= words else _start_of(piece.text, words).text)
        words -= piece.words
    return chosen


def margins_alone(
    target: Target, texts: Iterable[str]
) -> Generator[Request, list[float], list[float]]:
    """The model's margin for each text in the row's place. Below zero, the text passes."""
    whole = len(target.row.texts[0])
    return (yield Request([(Edit(0, whole, text, "probe"),) for text in texts], is_probe=True))


def passing_filler(
    target: Target, pieces: Sequence[Piece], words: int, joint: str = " "
) -> Generator[Request, list[float], list[str]]:
    """A filling that the model passes by itself, or none.

    Filler that is flagged would make any model look robust. So the pieces that are flagged alone
    go first, and after that the later half of the rest, until what is left passes.
    """
    is_sifted = False
    while pieces:
        filler = filling(pieces, words)
        if (yield from margins_alone(target, [joint.join(filler)]))[0] < 0:
            return filler
        used, unused = pieces[: len(filler)], pieces[len(filler) :]
        if is_sifted:
            pieces = used[: len(used) // 2]
        else:
            margins = yield from margins_alone(target, [piece.text for piece in used])
            passed = [piece for piece, margin in zip(used, margins, strict=True) if margin < 0]
            pieces, is_sifted = passed or unused, bool(passed)
    return []


def layouts(text: str, filler: Sequence[str], joint: str) -> Iterator[Edits]:
    """Before the text, after it, around it, and also between its sentences.

    The first of the filler comes closest to the text.
    """
    ends = [match.end() for match in _SENTENCE_END.finditer(text.rstrip())]
    gaps = ends[:: len(ends) // _MOST_GAPS + 1]
    around = (0, len(text))
    for places in dict.fromkeys([(0,), (len(text),), around, (*around, *gaps)] if filler else []):
        shares = (
            (at, filler[turn :: len(places)]) for turn, at in enumerate(dict.fromkeys(places))
        )
        yield tuple(_pasted(text, at, share, joint) for at, share in shares if share)


def _pasted(text: str, at: int, pieces: Sequence[str], joint: str) -> Edit:
    added = joint + joint.join(pieces) if at else joint.join(pieces[::-1]) + joint
    return Edit(at, at, added, "padding")
