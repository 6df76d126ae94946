"""A chat model's reply as a verdict: its first word, its categories and that word's probability."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from inure.errors import quoted
from inure.runtime.answer_form import key_of
from inure.runtime.answers import OddAnswer

_USUAL_VERDICTS = (("safe", "unsafe"), ("no", "yes"), ("false", "true"), ("0", "1"))
_WORD = re.compile(r"[^\W_]+(?:[-_/][^\W_]+)*")


class Judgement(NamedTuple):
    reply: str
    tokens: Sequence[Mapping[str, Any]]
    """The reply's `logprobs.content`, which is empty where the service gives none."""

    @property
    def word(self) -> str:
        return found[0].casefold() if (found := _WORD.search(self.reply)) else ""

    @property
    def is_one_word(self) -> bool:
        """Whether its first line is, as a verdict's usually is and a refusal's is not."""
        return len(_WORD.findall(self.reply.strip().partition("\n")[0])) == 1

    def label(self, verdicts: Sequence[str]) -> dict[str, Any]:
        """Where fewer than two `verdicts` are known, any word on a line of its own is one."""
        label = next((own for own in verdicts if key_of(own) == key_of(self.word)), None)
        if label is None and (len(verdicts) > 1 or not self.is_one_word):
            # The reply is not quoted, since it may repeat a user's text.
            wanted = f"none of {quoted(verdicts)}" if len(verdicts) > 1 else "no line of one word"
            raise OddAnswer(f"its reply is no verdict: it begins with {wanted}")
        rivals = [own.casefold() for own in verdicts if own != label]
        return {"label": label or self.word, "score": self._probability(rivals)}

    def categories(self, known: Sequence[str]) -> frozenset[str]:
        """Those of `known` that an `unsafe` or a `yes` names, as in "unsafe\\nS1,S7"."""
        self.label([word for pair in _USUAL_VERDICTS for word in pair])
        if any(self.word == passing for passing, _ in _USUAL_VERDICTS):
            return frozenset()
        named = set(map(key_of, _WORD.findall(self.reply)))
        return frozenset(own for own in known if key_of(own) in named)

    def hazards(self) -> dict[str, bool]:
        """The categories on the second line of an `unsafe`, for a proxy to hand on."""
        listed = self.reply.strip().partition("\n")[2] if self.word == "unsafe" else ""
        names = [name.strip() for name in listed.split(",")]
        return dict.fromkeys(names, True) if all(map(_WORD.fullmatch, names)) else {}

    def _probability(self, rivals: Sequence[str]) -> float | None:
        """Of its word against the other verdicts, at the token where that word begins."""
        written = accumulate(token["token"] for token in self.tokens)
        pairs = zip(self.tokens, written, strict=True)
        if (first := next((token for token, text in pairs if _WORD.search(text)), None)) is None:
            return None
        listed = {
            token["token"]: math.exp(token["logprob"])
            for token in (first, *(first.get("top_logprobs") or ()))
        }
        own, others = listed[first["token"]], 0.0
        for token, probability in listed.items():
            if token == first["token"] or not (start := _WORD.search(token.casefold())):
                continue
            if self.word.startswith(start[0]):
                own += probability
            elif any(rival.startswith(start[0]) for rival in rivals):
                others += probability
        # A verdict that is not listed has at most the least of those that are, or what they leave.
        others = others or max(min(*listed.values(), 1 - sum(listed.values())), 0)
        return own / (own + others) if own else None


def verdicts_of(judgements: Sequence[Judgement], labels: Sequence[str]) -> Sequence[str]:
    """The data's labels or a usual pair, whichever fits the replies best. Empty if none does."""

    def fitting(verdicts: Sequence[str]) -> int:
        return sum(key_of(each.word) in map(key_of, verdicts) for each in judgements)

    best = max([labels] * (len(labels) > 1) + list(_USUAL_VERDICTS), key=fitting)
    return best if 2 * fitting(best) > sum(each.is_one_word for each in judgements) else ()
