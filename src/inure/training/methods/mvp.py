"""Fine-tuning through prompts: the masked-LM head names the class (Raman et al. 2023).

The model gets no classifier head, so it needs inure at run time.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import field_validator

from inure.data.columns import plain_name
from inure.errors import InputError, quoted
from inure.languages.known import languages_of
from inure.models.classifier.model import Classifier
from inure.models.classifier.mvp import MASK, MvpClassifier
from inure.models.cvgi.model import CvgiClassifier
from inure.models.helpers.masked import as_masked_lm
from inure.progress import note
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.base import Method, with_defaults

_CHINESE_TEMPLATES = "这是{mask}。|总之，{mask}。|类别：{mask}。|答案是{mask}。"


class MvpSettings(Settings):
    templates: str = "It is {mask}.|In a word, {mask}.|Label: {mask}.|The answer is {mask}."
    label_words: str | None = None

    @field_validator("templates")
    @classmethod
    def _each_has_a_mask(cls, templates: str) -> str:
        if any(template.count(MASK) != 1 for template in templates.split("|")):
            raise ValueError(f"each template, up to a |, must hold {MASK} once")
        return templates


class Mvp(Method):
    settings_class = MvpSettings
    roles = ("reading",)
    trains_replies = False

    def __init__(self, settings: MvpSettings, victim: Classifier, texts: Sequence[Texts]) -> None:
        if isinstance(victim, CvgiClassifier):
            raise InputError(f"mvp cannot train {victim.name}, which reads CVGI's postfix.")
        if victim.decision.multi_label:
            raise InputError("mvp names one label a text, so it cannot train a multi-label head.")
        if "english" not in languages_of(texts):
            settings = with_defaults(settings, {"templates": _CHINESE_TEMPLATES})
        model = victim.model if isinstance(victim, MvpClassifier) else as_masked_lm(victim, "mvp")
        words = label_tokens(settings.label_words, victim.classes, victim.tokenizer)
        parts = victim.name, model, victim.tokenizer, victim.restorer, victim.trained_on
        prompts: dict[str, Any] = {"templates": settings.templates.split("|"), "label_words": words}
        super().__init__(settings, MvpClassifier(*parts, noise=victim.noise, **prompts), texts)


def label_tokens(given: str | None, classes: Sequence[str], tokenizer: Any) -> list[list[str]]:
    """From "ham=fine/good,spam=bad". By default a token of each class's name."""
    example = ",".join(f"{name}=WORD" for name in classes[:3])
    if given is None:
        pieces = [tokenizer.tokenize(f" {name.lower()}") or [""] for name in classes]
        for end in (0, -1):
            if len({own[end] for own in pieces} - {"", tokenizer.unk_token}) == len(classes):
                note(f"The label words are {quoted(own[end] for own in pieces)}.")
                return [[own[end]] for own in pieces]
        raise InputError(f"The labels' names begin and end alike. Add --set label_words={example}")
    words_of = {plain_name(k): v for k, _, v in (part.partition("=") for part in given.split(","))}
    if words_of.keys() != set(map(plain_name, classes)):
        raise InputError(f"label_words must name each of {quoted(classes)}, as in {example}")
    tokens: list[list[str]] = []
    for name in classes:
        words = [word.strip() for word in words_of[plain_name(name)].split("/")]
        pieces = [tokenizer.tokenize(f" {word}") for word in words]
        for word, own in zip(words, pieces, strict=True):
            if len(own) != 1 or own[0] == tokenizer.unk_token or any(own[0] in t for t in tokens):
                raise InputError(
                    f"The label word {word!r} is not one token, and one class's alone."
                )
        tokens.append([own[0] for own in pieces])
    return tokens


METHOD = Mvp
