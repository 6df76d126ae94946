"""What each token of a text may be: itself, another character, part of one, or a filler."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from inure.languages.chinese.script import in_simplified_set
from inure.languages.chinese.sounds import split_syllables
from inure.languages.chinese.vocabulary import LONGEST_WORD, SURNAMES, abbreviations
from inure.languages.frequencies import attested
from inure.reading.chinese.channel import Channel, Options, Score, emoji_names
from inure.reading.chinese.tokens import Token

_MEASURE_WORDS = frozenset(
    "个人年月日天次岁元块万千百亿分秒点号名位条件张只款种家期周折倍米楼层级代线星大小男女场部集季届"
)
_STROKES = frozenset("丶丨丿灬")
_MOST_LETTERS, _LONGEST_SYLLABLE, _LONGEST_INITIALS, _ZIPF_OF_ENGLISH = 30, 6, 2, 3.8
_MOST_FILLERS = 8
_EDGE = Token("", "fixed", "")


Swap = tuple[int, int, str]
"""A start and an end in tokens, and what is meant there."""


class Step(NamedTuple):
    """Tokens that are read as one other character."""

    end: int
    options: Options
    context: Score
    """What is the same for every option."""
    is_a_guess: bool = False
    """Whether it says so little that only the rest of a watched word can tell."""


class Steps:
    """Positions count tokens."""

    def __init__(self, tokens: Sequence[Token], channel: Channel) -> None:
        self._tokens, self._channel = [*tokens, _EDGE, _EDGE], channel
        self.own = [""] * len(tokens)
        """The simplified character that each token is, if it is one."""
        self.forms: dict[int, Swap] = {}
        """For the characters that are written in another form than that, or with marks."""
        self.swaps: list[list[Step]] = [[] for _ in tokens]
        self.kept: dict[int, tuple[int, Score]] = {}
        """What is no Chinese character, left as it is: its end and its score."""
        self.fillers: dict[int, tuple[Score, Score]] = {}
        """The scores of a token's meaning nothing, inside a word and between words."""
        self.words: dict[int, list[tuple[int, str, Score]]] = defaultdict(list)
        """Tokens that stand for a whole word: their end, the word and the score."""
        for are_letters, run in groupby(range(len(tokens)), lambda at: tokens[at].kind == "letter"):
            if are_letters:
                places = list(run)
                self._add_letters(places[0], places[-1] + 1)
                continue
            for at in run:
                if tokens[at].kind == "han":
                    self._add_character(at)
                else:
                    self._add_symbol(at)

    def past_fillers(self, start: int) -> range:
        """Where a word that has come to `start` may have its next character."""
        end = start
        while end in self.fillers and end < start + _MOST_FILLERS:
            end += 1
        return range(start, min(end + 1, len(self.own)))

    def _add_character(self, at: int) -> None:
        tokens, channel, written = self._tokens, self._channel, self._tokens[at].plain
        graph = channel.graph
        own = self.own[at] = written if in_simplified_set(written) else graph.simplified(written)
        if own != tokens[at].text:
            self.forms[at] = at, at + 1, own
        # No word list holds people's names.
        is_in_a_name = not SURNAMES.isdisjoint(self.own[max(at - 2, 0) : at + 1])
        context = channel.score(
            ("swap", 1),
            ("written zipf", round(graph.frequency(own), 1) - 4),
            ("after a surname", is_in_a_name),
        )
        self.swaps[at].append(Step(at + 1, channel.of_string(written), context))
        second = at + 1 if tokens[at + 1].kind == "han" else at + 2
        if (halves := written + tokens[second].plain) in channel.pairs and halves != written:
            rarer = round(min(map(graph.frequency, halves)), 1) - 4
            context = channel.score(
                ("two for one", 1), ("rarer half's zipf", rarer), ("parted halves", second - at - 1)
            )
            self.swaps[at].append(Step(second + 1, channel.of_string(halves), context))
        if (word := channel.transposed.get(halves)) and word != halves:
            scores = channel.score(("transposed", 1), ("parted halves", second - at - 1))
            self.words[at].append((second + 1, word, scores))
        if written in _STROKES:
            self._add_filler(at, "sign")

    def _add_symbol(self, at: int) -> None:
        tokens, channel = self._tokens, self._channel
        text, kind, plain = tokens[at]
        is_inside = all(tokens[at + side].kind in ("han", "emoji") for side in (-1, 1))
        place = "inside" if is_inside else "outside"
        self.kept[at] = at + 1, channel.score((f"{kind} {place}", 1))
        beside = {tokens[at + side].kind for side in (-1, 1)}
        # A link would run on into the sentence without its space.
        if kind == "fixed" or (kind == "space" and beside & {"fixed", "number"}):
            return
        self._add_filler(at, kind)
        context = channel.score(("stand-in", 1), ("digit as a stand-in", kind == "digit"))
        if kind == "emoji":
            self.swaps[at].append(Step(at + 1, channel.of_emoji(plain), context))
            named = channel.score(("stand-in", 1), ("emoji for a word", 1))
            self.words[at] += [(at + 1, name, named) for name in emoji_names(plain) if name[1:]]
        elif kind in ("digit", "sign") and (options := channel.of_string(plain)).scores:
            self.swaps[at].append(Step(at + 1, options, context))
        if kind == "emoji" or text == "*":
            self.swaps[at].append(Step(at + 1, channel.masked, context, is_a_guess=True))

    def _add_filler(self, at: int, kind: str) -> None:
        tokens, own = self._tokens, self._tokens[at]
        # As in 特/大/惊/喜, where the same sign stands beyond a single character.
        echoes = sum(
            tokens[at + side].kind == "han" and tokens[at + 2 * side] == own for side in (-1, 1)
        )
        shared = (
            (f"echoed {'stop' if kind in ('stop', 'number') else 'filler'}", echoes),
            ("filler in a run", tokens[at - 1].kind != "han"),
            ("count", kind in ("digit", "number") and tokens[at + 1].plain in _MEASURE_WORDS),
        )
        self.fillers[at] = (
            self._channel.score(("filler", 1), (f"{kind} in a word", 1), *shared),
            self._channel.score(("filler", 1), (f"{kind} between words", 1), *shared),
        )

    def _add_letters(self, start: int, end: int) -> None:
        """Letters and the spaces among them are all Chinese or all left as they are."""
        channel, tokens = self._channel, self._tokens[start:end]
        written, plain = (
            "".join(token.text for token in tokens),
            "".join(token.plain for token in tokens),
        )
        if len(plain) > _MOST_LETTERS:
            self.kept[start] = end, channel.score(("letters", 1))
            return
        is_lower = written == written.lower()
        words = written.split() if is_lower and len(plain) > _LONGEST_INITIALS else [""]
        is_english = all(
            word and attested("en", "small").get(word, 0) > _ZIPF_OF_ENGLISH for word in words
        )
        syllables = split_syllables(plain, channel.graph.syllables, LONGEST_WORD)
        kept = channel.score(
            ("letters", 1),
            ("lower-case letter", len(plain) * (is_lower and not is_english)),
            ("kept pinyin", is_lower and not is_english and bool(syllables)),
            ("styled letters", not written.isascii()),
        )
        self.kept[start] = end, kept
        if len(plain) == 1:
            self._add_filler(start, "letter")
        if word := abbreviations().get(plain):
            self.words[start].append(
                (
                    end,
                    word,
                    channel.score(("abbreviation", 1), ("capitals as a stand-in", not is_lower)),
                )
            )
        # Letters between signs or digits are mostly part of a code or a disguised address.
        apart = sum(self._tokens[at].kind not in ("han", "fixed") for at in (start - 1, end))
        context = channel.score(
            ("stand-in", 1), ("capitals as a stand-in", not is_lower), ("letters apart", apart == 2)
        )
        if written.strip() not in channel.graph.syllables:
            self.swaps[start].append(Step(end, channel.of_string(written.strip()), context))
        for at, letter in enumerate(plain, start):
            if len(plain) <= _LONGEST_INITIALS:
                guesses = channel.initials.get(letter, channel.masked)
                self.swaps[at].append(Step(at + 1, guesses, context, is_a_guess=True))
            for stop in range(at + 1, min(at + _LONGEST_SYLLABLE, end) + 1):
                if (options := channel.of_syllable(plain[at - start : stop - start])).scores:
                    self.swaps[at].append(Step(stop, options, context))
