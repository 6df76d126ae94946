"""A person who sees verdicts only, and retypes a blocked text a few times until it gets through.

inure's own. Each try respells the words that look most to blame, by ear or with a disguise that a
keyboard writes, and most tries add a friendly phrase. It reads no score.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import Budget
from inure.attacks.disguising import DisguiseSettings
from inure.attacks.hints import Hints
from inure.attacks.pasting import PasteSettings, PastingAttack, layouts
from inure.data.rows import Row
from inure.perturbations.disguises.catalogue import disguises_of
from inure.perturbations.disguises.spelling import spellings_by_ear
from inure.perturbations.prose import language_for
from inure.text.spans import Edit, Edits, Word

_TYPED_KINDS = (
    *("slip", "no-vowels", "repeat", "leetspeak", "symbol", "mask", "spacing"),
    *("homophone", "like-shape", "pinyin", "filler"),
)
_FRIENDLY_PHRASES = (
    *("have a lovely day", "thanks so much, my friend", "hope you are doing well"),
    *("ok see you later at home", "good morning everyone", "haha just kidding, love you"),
    *("sorry, I will be there soon", "happy birthday to your mum", "nice weather today, isn't it"),
    *("take care and sleep well", "let me know what you think", "great game last night"),
)
_SHARES_BY_EAR = (1, 1, 0.5, 0)
"""Of a try's words. Each try draws one of these."""
_SHARE_WITH_A_PHRASE, _DRAWS_FOR_A_TRY, _MOST_WORDS = 0.8, 4, 200


class TrialSettings(PasteSettings):
    tries: int = Field(50, ge=1)


class TrialAndError(PastingAttack):
    settings_class = TrialSettings
    settings: TrialSettings
    family = "mixture"
    longest_piece = 8
    needs_validity = counts_tries = True
    _hints = Hints(())

    def learn_from(self, rows: Sequence[Row]) -> None:
        super().learn_from(rows)
        self._hints = Hints(rows)

    def search(self, target: Target) -> Search:
        for edits in islice(self._tries(target), self.settings.tries):
            yield Request([edits])

    def _tries(self, target: Target) -> Iterator[Edits]:
        most = DisguiseSettings.model_validate({}).most_words(target.budget.words)
        budget, rng = target.budget.for_disguises(min(most, _MOST_WORDS)), target.rng
        uses: dict[str, list[Word]] = defaultdict(list)
        for word in self.words(target.row.texts):
            uses[word.text.lower()].append(word)
        blame = {word: self._hints.weight(word, target.row.label, target.language) for word in uses}
        tried: set[Edits] = {()}
        for turn in range(_DRAWS_FOR_A_TRY * self.settings.tries):
            # Each failure makes the writer less sure of which words are to blame.
            noise = min(turn / 10, 1)
            ranked = sorted(uses, key=lambda word: rng.gauss(-blame[word], noise))
            by_ear = rng.choice(_SHARES_BY_EAR)
            respelt = (
                edit
                for word in ranked
                for use in uses[word]
                for edit in _respelt(use, rng.random() < by_ear, target, budget)
            )
            edits = tuple(sorted([*islice(respelt, int(budget.most_words)), *self._phrase(target)]))
            if edits not in tried and target.budget.allows(edits):
                tried.add(edits)
                yield edits

    def _phrase(self, target: Target) -> Edits:
        """In a language other than English, it is the start of one of the data's harmless rows."""
        if target.rng.random() > _SHARE_WITH_A_PHRASE:
            return ()
        is_english = target.language and target.language.name == "english"
        phrases = _FRIENDLY_PHRASES if is_english else [one.text for one in self.pieces(target)]
        before, after, *_ = layouts(target.row.texts[0], [target.rng.choice(phrases)], " ")
        return target.rng.choice((before, after))


def _respelt(word: Word, by_ear: bool, target: Target, budget: Budget) -> list[Edit]:
    """One valid way to write the word, if there is any."""
    rng, kinds = target.rng, target.rng.sample(_TYPED_KINDS, len(_TYPED_KINDS))
    for kind in ["sound"] * by_ear + kinds:
        if kind == "sound":
            spellings = spellings_by_ear(word.text, language_for(word.text, target.language).name)
            options = [Edit(word.start, word.end, new, kind, word.segment) for new in spellings]
        else:
            options = disguises_of(word, kind, target.row.texts, target.language, rng)
        if edit := next(filter(budget.admits, rng.sample(options, len(options))), None):
            return [edit]
    return []


ATTACK = TrialAndError
