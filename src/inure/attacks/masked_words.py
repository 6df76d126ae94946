"""What DGSlow and its control share: a masked language model's words for a place in a turn."""

from pydantic import Field

from inure.attacks.budget import BudgetSettings
from inure.attacks.meaning import swap_for
from inure.attacks.wordwise import WordAttack
from inure.languages.english.sense import fitting_words
from inure.models.helpers.lazy import masked_language_model, sentence_encoder
from inure.text.spans import Edit, Edits, Word, around, edit_text


class MaskedWordSettings(BudgetSettings):
    max_words: int | None = Field(5, ge=1)
    candidates: int = Field(50, ge=1)
    masked_lm: str = "distilbert/distilbert-base-uncased"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    min_cosine: float = Field(0.7, ge=-1, le=1)


class MaskedWordAttack(WordAttack):
    settings: MaskedWordSettings

    def __init__(self, settings: MaskedWordSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._language_model = masked_language_model(settings.masked_lm, device)
        self._encoder = sentence_encoder(settings.encoder, device)

    def swaps(self, word: Word, kept: Edits, text: str) -> list[Edit]:
        """The likeliest first."""
        proposed = self._language_model.fill(*around(word, kept, text), self.settings.candidates)
        return [swap_for(word, new) for new in fitting_words(word.text, proposed) if len(new) > 1]

    def close_enough(self, text: str, candidates: list[Edits]) -> dict[Edits, float]:
        """Those that keep the text's cosine, with that cosine."""
        cosines = self._encoder.cosines(text, [edit_text(text, edits) for edits in candidates])
        pairs = zip(candidates, cosines, strict=True)
        return {edits: cosine for edits, cosine in pairs if cosine > self.settings.min_cosine}
