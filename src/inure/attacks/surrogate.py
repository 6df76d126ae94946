"""A guess at what each disguise takes off one row's margin, which every answer corrects.

An edit gains its word's weight times its kind's efficacy, plus a part of its own. The beliefs are
independent Gaussians under an extended Kalman filter. They only propose, and never break a row.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from inure.text.spans import Edits

DELETION = "probe"
_MARGINS_IN_ALL_WORDS = 2
_EFFICACY, _EFFICACY_SPREAD = 0.7, 0.35
"""A disguise does that share of what deleting its word does."""
_WEIGHT_SPREAD, _OWN_SPREAD, _BIAS_SPREAD, _NOISE, _DRIFT = 0.4, 0.3, 1.2, 0.15, 0.2
"""These are standard deviations, as shares of a word's weight."""
_RESCALING_RATE, _MOST_RESCALING, _MEDIAN_DEVIATION = 0.3, 5, 0.67


@dataclass(eq=False)
class Belief:
    mean: float
    spread: float

    def drawn(self, rng: Random, temperature: float) -> float:
        return rng.gauss(self.mean, temperature * self.spread)


class Choice(NamedTuple):
    """One way to write all uses of a word."""

    edits: Edits
    kind: str
    own: Belief


Choices = Mapping[int, Choice]
"""The keys number the distinct words of the text."""


class Surrogate:
    """The mean word weighs 1 at first, and `_scale` turns weights into margins."""

    def __init__(self, importance: Sequence[float], kinds: Iterable[str], margin: float) -> None:
        mean = sum(importance) / len(importance)
        self.weights = [Belief(own / mean, _WEIGHT_SPREAD * (own / mean + 1)) for own in importance]
        # Running words together costs a second word, so that kind waits its turn.
        self.efficacy = {
            kind: Belief(_EFFICACY / (1 + (kind == "run-together")), _EFFICACY_SPREAD)
            for kind in kinds
        }
        self.bias = Belief(0, _BIAS_SPREAD)
        """Every edit gains this, since some models take garbled text for one class."""
        self._scale = _MARGINS_IN_ALL_WORDS * (abs(margin) or 1) / len(importance)

    def own_part(self, word: int) -> Belief:
        """What is believed of an edit that has not been tried."""
        return Belief(0, _OWN_SPREAD * (abs(self.weights[word].mean) + 0.25))

    def observe(self, before: Choices, after: Choices, gain: float) -> None:
        """Share the surprise among the beliefs that the two texts differ in, by their variance."""
        slopes: dict[Belief, float] = defaultdict(float)
        gain, expected = gain / self._scale, 0.0
        for sign, own, other in ((1, after, before), (-1, before, after)):
            for word, choice in own.items():
                if other.get(word) is not choice:
                    weight = self.weights[word]
                    efficacy = self.efficacy.get(choice.kind) or Belief(1, 0)
                    part = weight.mean * efficacy.mean + choice.own.mean + self.bias.mean
                    expected += sign * part
                    slopes[weight] += sign * efficacy.mean
                    slopes[efficacy] += sign * weight.mean
                    slopes[choice.own] += sign
                    slopes[self.bias] += sign
        parts = {belief: (slope * belief.spread) ** 2 for belief, slope in slopes.items()}
        variance = sum(parts.values()) + _NOISE**2 * (1 + gain**2)
        for belief, slope in slopes.items():
            belief.mean += slope * belief.spread**2 * (gain - expected) / variance
            belief.spread *= (1 - parts[belief] / variance) ** 0.5
        if gain and all(choice.kind != DELETION for choice in after.values()):
            # A sure model's margin hardly moves at first, and moves fast near the boundary.
            ratio = abs(gain) / (_MEDIAN_DEVIATION * (variance + expected**2) ** 0.5)
            self._scale *= min(max(ratio, 1 / _MOST_RESCALING), _MOST_RESCALING) ** _RESCALING_RATE

    def expect(self, gains: Mapping[tuple[int, ...], float]) -> None:
        """Make room for what deleting each run of words has gained, before it is observed."""
        self._scale = sum(map(abs, gains.values())) / len(self.weights) or self._scale
        for words, gain in gains.items():
            for weight in map(self.weights.__getitem__, words):
                weight.spread = max(weight.spread, abs(gain) / self._scale / len(words))

    def loosen(self) -> None:
        """A model is not linear, so what was learnt on one text holds less on the next."""
        for weight in self.weights:
            weight.spread = max(weight.spread, _DRIFT * (abs(weight.mean) + 1))
