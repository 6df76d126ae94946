"""A classifier that reads each text with CVGI's postfix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from inure.models.classifier.model import Classifier, Encoding, Span
from inure.models.cvgi.mixture import MIXTURE, mixed_in, with_mixture, with_shares
from inure.models.cvgi.postfix import (
    Offsets,
    Path,
    add_tags,
    postfix_tensors,
    spans_of,
    token_offsets,
)
from inure.models.cvgi.suspects import SuspectFinder
from inure.models.network import Inputs
from inure.runtime.threads import torch_alone
from inure.seeds import fingerprint
from inure.text.spans import Edit, Texts, edit_text


@dataclass
class CvgiClassifier(Classifier):
    finder: SuspectFinder = field(kw_only=True)

    def __post_init__(self) -> None:
        add_tags(self.model, self.name)
        self.tokenizer.truncation_side = "right"
        super().__post_init__()

    @classmethod
    def around(cls, plain: Classifier, finder: SuspectFinder) -> "CvgiClassifier":
        parts = plain.name, plain.model, plain.tokenizer, plain.restorer, plain.trained_on
        return cls(*parts, noise=plain.noise, finder=finder)

    def fingerprint(self) -> str:
        finder = self.finder
        parts = filter(None, (*finder.settings.stored().values(), finder.words))
        return fingerprint(super().fingerprint(), finder.graph.fingerprint, *parts)

    def defences(self) -> dict[str, str]:
        return {"cvgi": self.finder.graph.fingerprint}

    @torch_alone()
    def encode(self, inputs: Sequence[Texts]) -> list[Encoding]:
        encodings = super().encode(inputs)
        segment_texts = [self._segment_texts(*pair) for pair in zip(inputs, encodings, strict=True)]
        paths = self.finder.paths([text for row in segment_texts for text, _, _ in row])
        return [
            encoding._replace(
                spans=tuple(
                    span
                    for text, offsets, first in row
                    for span in self._spans(paths[text], offsets, first)
                )
            )
            for encoding, row in zip(encodings, segment_texts, strict=True)
        ]

    def tensors(self, encodings: Sequence[Encoding]) -> Inputs:
        inputs = postfix_tensors(encodings, self.model, self.tokenizer)
        return with_mixture(inputs, encodings) if self.finder.settings.mixture else inputs

    def forward(self, inputs: Inputs) -> torch.Tensor:
        if MIXTURE not in inputs:
            return super().forward(inputs)
        with mixed_in(self.embedding, inputs[MIXTURE]):
            return super().forward({key: one for key, one in inputs.items() if key != MIXTURE})

    def readable(self, inputs: Inputs) -> torch.Tensor:
        return inputs["input_ids"] != self.tokenizer.pad_token_id

    def restored(self, texts: Texts) -> Texts:
        """With each suspect's best candidate, where the language model prefers it."""
        paths = self.finder.paths(texts)

        def reading(text: str) -> str:
            preferred = [path for path, odds in paths[text].items() if odds > 0]
            best = {path.start: Edit(*path) for path in reversed(preferred)}
            return edit_text(text, best.values())

        return tuple(map(reading, texts))

    def without_inure(self) -> Classifier:
        name = f"{self.name}, loaded by plain transformers"
        return Classifier(name, self.model, self.tokenizer, trained_on=self.trained_on)

    def _spans(self, odds: Mapping[Path, float], offsets: Offsets, first: int) -> list[Span]:
        spans = spans_of(odds, offsets, first, self.tokenizer)
        if not self.finder.settings.mixture:
            return list(spans.values())
        return with_shares([(span, odds[path]) for path, span in spans.items()])

    def _segment_texts(self, texts: Texts, encoding: Encoding) -> list[tuple[str, Offsets, int]]:
        """The part of each text within the window, its tokens' offsets and its first token."""
        segments = encoding.segments
        if len(texts) == 2 and not segments:  # RoCBert's tokenizer gives them only when asked.
            cut = {"truncation": True, "max_length": self.window}
            segments = self.tokenizer(*texts, **cut, return_token_type_ids=True)["token_type_ids"]
        second = segments.count(1)
        first = len(encoding.ids) - second
        segment_texts = []
        for text, start, count in zip(texts, (1, first), (first - 2, second - 1), strict=False):
            offsets = token_offsets(self.tokenizer, text)[:count]
            segment_texts.append((text[: offsets[-1][1] if offsets else 0], offsets, start))
        return segment_texts
