"""Methods that pre-train the encoder further, and then fine-tune it plainly."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from inure.data.columns import Columns
from inure.data.rows import stream_rows
from inure.models.helpers.masked import as_masked_lm, check_is_encoder, copy_encoder
from inure.models.hub import pretrained
from inure.models.network import Network
from inure.progress import note
from inure.runtime.manifest import read_manifest
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.base import Method, Preparation
from inure.training.pretraining import PRETRAINED, Pretraining, PretrainingJob


class CorpusSettings(Settings):
    corpus: str | None = None


class PretrainedFirst(Method):
    objective: ClassVar[tuple[str, type[Pretraining]]]
    roles = ("pre-training",)
    trains_replies = False

    def __init__(self, settings: Any, victim: Network, texts: Sequence[Texts]) -> None:
        super().__init__(settings, victim, texts)
        check_is_encoder(self.model.config, victim.tokenizer, victim.name, self.objective[0])
        self._texts = texts
        self._read()  # A missing corpus is reported now.

    def prepare(self, run: Preparation) -> None:
        victim, (name, kind) = self.victim, self.objective
        if read_manifest(victim.name).get("training", {}).get("objective") == name:
            return
        if not self.settings.corpus:
            note(
                f"{victim.name} is not from `inure pretrain --method {name}`, so it is first "
                "pre-trained on the training texts. --set corpus=FILE names a larger corpus."
            )
        objective = kind(self.settings, as_masked_lm(victim, name), victim.tokenizer, victim.name)
        folder = run.folder / PRETRAINED
        PretrainingJob(name, objective, self._read, run.trainer, run.seed).run(folder)
        copy_encoder(pretrained("AutoModelForMaskedLM", str(folder)), self.model)

    def _read(self) -> Iterable[str]:
        corpus = self.settings.corpus
        rows = (
            (row.texts for row in stream_rows(corpus, Columns(), "utf-8", None)) if corpus else None
        )
        return (segment for texts in rows or self._texts for segment in texts)
