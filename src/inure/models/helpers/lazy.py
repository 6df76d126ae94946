"""The helper models by name. Torch is imported only once one of them is needed."""

from typing import TYPE_CHECKING

from inure.packages import naming_the_install

if TYPE_CHECKING:
    from inure.models.helpers.language import MaskedLanguageModel, SentenceEncoder


def masked_language_model(name: str, device: str | None) -> "MaskedLanguageModel":
    with naming_the_install():
        from inure.models.helpers import language

    return language.masked_language_model(name, device)


def sentence_encoder(name: str, device: str | None) -> "SentenceEncoder":
    with naming_the_install():
        from inure.models.helpers import language

    return language.sentence_encoder(name, device)
