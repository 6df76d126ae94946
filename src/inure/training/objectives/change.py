"""CHANGE's pre-training: find the disguised characters of a text, and the paths behind them.

Each passage is disguised through the graph and read twice: as the suspect finder reads it, for ATP,
and with a postfix of true and false paths, for MLM, AMP and ACP.
"""

import pathlib
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Self

import torch
from pydantic import Field
from torch.nn.functional import cross_entropy

from inure.errors import InputError
from inure.languages.chinese.cells import find_cells
from inure.languages.chinese.edits import draw_edge
from inure.languages.chinese.evidence import Evidence
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.words import find_characters
from inure.models.classifier.model import Encoding
from inure.models.compute.forward import logits_at, side_inputs
from inure.models.cvgi.postfix import Path, add_tags, postfix_tensors, spans_of, token_offsets
from inure.models.folder import graph_for, save_reader
from inure.models.helpers.characters import CharacterModel
from inure.training.base import Batch
from inure.training.pretraining import Pretraining, PretrainingSettings

_MASKED_SHARE, _FEW_PATHS = 0.15, 6
_UNDISGUISED_PASSAGES, _FALSE_SUSPECTS, _MOST_FALSE_PATHS = 0.15, 0.03, 2
_SHARE_OF_WINDOW = 0.8
"""Disguises lengthen a passage."""


class ChangeObjectiveSettings(PretrainingSettings):
    mlm: bool = True
    atp: bool = True
    amp: bool = True
    acp: bool = True
    swaps: float = Field(0.12, gt=0, le=1)
    graph: str | None = None


class Passage(NamedTuple):
    text: str
    true_paths: list[Path]
    false_paths: list[Path]


class Target(NamedTuple):
    task: str
    row: int
    position: int
    token: int


def atp_loss(own_log_probabilities: torch.Tensor, is_attacked: torch.Tensor) -> torch.Tensor:
    """Binary cross-entropy, where a token's probability of being attacked is 1 − P(token)."""
    attacked = (-own_log_probabilities.clamp(max=-1e-6).expm1()).log()
    return -torch.where(is_attacked, attacked, own_log_probabilities).mean()


def paths_to_mask(paths: Sequence[int], total: int, rng: Random) -> list[int]:
    count = round(_MASKED_SHARE * total) if total > _FEW_PATHS else 1
    return rng.sample(paths, min(count, len(paths)))


class ChangeObjective(Pretraining):
    settings_class = ChangeObjectiveSettings
    settings: ChangeObjectiveSettings
    trained_on = ("graph",)

    def __init__(
        self, settings: ChangeObjectiveSettings, reader: CharacterModel, graph: Graph
    ) -> None:
        super().__init__(settings, reader.model, reader.tokenizer, reader.name)
        self.reader, self.graph = reader, graph
        check_has_a_task(settings)
        add_tags(reader.model, reader.name)

    @classmethod
    def load(cls, settings: ChangeObjectiveSettings, name: str, device: torch.device) -> Self:
        reader = CharacterModel.load(name, device)
        reader.model.float()
        return cls(settings, reader, graph_for(name, settings.graph))

    @property
    def longest_passage(self) -> int:
        return int(_SHARE_OF_WINDOW * self.reader.window)

    def setup(self) -> Mapping[str, Any]:
        return {"graph": self.graph.fingerprint}

    def save(self, folder: pathlib.Path) -> None:
        save_reader(self.reader, self.graph, folder)

    def loss(self, batch: Batch) -> torch.Tensor:
        settings = self.settings
        passages = [self.disguised(text, batch.rng) for (text,) in batch.texts]
        losses = self._as_written(passages) if settings.atp else {}
        if settings.mlm or settings.amp or settings.acp:
            losses |= self._with_postfix(passages, batch.rng)
        self.measures.add(**{task: loss.item() for task, loss in losses.items()})
        # A batch may have nothing to predict, and the loop still needs a gradient.
        return sum(losses.values(), 0 * next(self.model.parameters())[0].sum())

    def disguised(self, clean: str, rng: Random) -> Passage:
        share = self.settings.swaps * (rng.random() >= _UNDISGUISED_PASSAGES)
        text, copied, true, false = "", 0, [], []
        for character in find_characters((clean,)):
            text += clean[copied : character.start]
            copied, draw = character.end, rng.random()
            edge = draw_edge(character.text, self.graph, rng) if draw < share else None
            written = edge.written if edge else character.text
            start, text = len(text), text + written
            if edge:
                true.append(Path(start, len(text), edge.meant, edge.type))
            if edge or draw > 1 - _FALSE_SUSPECTS:
                count = rng.randint(not edge, _MOST_FALSE_PATHS)
                negatives = self._negatives(written, edge.meant if edge else "", count, rng)
                false += [Path(start, len(text), *negative) for negative in negatives]
        return Passage(text + clean[copied:], true, false)

    def _negatives(
        self, written: str, meant: str, count: int, rng: Random
    ) -> list[tuple[str, str]]:
        """Common characters mostly, as the suspect finder's are."""
        offered = self.graph.candidates(written)
        others = [other for other in offered if other != meant]
        weights = [offered[one].weight * 3 ** self.graph.frequency(one) for one in others]
        drawn = dict.fromkeys(rng.choices(others, weights, k=count) if others else [])
        return [(other, offered[other].type) for other in drawn]

    def _as_written(self, passages: Sequence[Passage]) -> dict[str, torch.Tensor]:
        reader, rows, places = self.reader, [], []
        for row, passage in enumerate(passages):
            cells = find_cells(passage.text, self.graph)[0][: reader.window]
            rows.append(Evidence(cells, self.graph, reader).pieces)
            for at, (cell, piece) in enumerate(zip(cells, rows[-1], strict=True)):
                meant = (
                    path.meant for path in passage.true_paths if path.start <= cell.start < path.end
                )
                if piece or any(path.start == cell.start for path in passage.true_paths):
                    places.append(
                        (row, at + 1, reader.token_of(piece), reader.token_of(next(meant, piece)))
                    )
        if not places:
            return {}
        row_of, position, own, clean = torch.tensor(places, device=self.model.device).unbind(1)
        scores = (
            logits_at(self.model, reader.tensors(rows), (row_of, position)).float().log_softmax(-1)
        )
        is_attacked, is_read = own != clean, own != reader.token_of(None)
        losses = {}
        if is_read.any():
            losses["atp"] = atp_loss(
                scores.gather(1, own[:, None])[is_read, 0], is_attacked[is_read]
            )
        if self.settings.mlm and is_attacked.any():
            # What ATP takes from a disguise should go to the character that was meant.
            meant_scores = scores.gather(1, clean[:, None])[is_attacked]
            losses["correction"] = -meant_scores.sum() / len(places)
        return losses

    def _with_postfix(self, passages: Sequence[Passage], rng: Random) -> dict[str, torch.Tensor]:
        inputs, targets = self.masked_inputs(passages, rng)
        if not targets:
            return {}
        columns = torch.tensor([target[1:] for target in targets], device=self.model.device)
        row, position, token = columns.unbind(1)
        losses = cross_entropy(
            logits_at(self.model, inputs, (row, position)).float(), token, reduction="none"
        )
        return {
            task: losses[[target.task == task for target in targets]].mean()
            for task in dict.fromkeys(target.task for target in targets)
        }

    def masked_inputs(
        self, passages: Sequence[Passage], rng: Random
    ) -> tuple[dict[str, torch.Tensor], list[Target]]:
        tokenizer = self.reader.tokenizer
        encoded = [self._encode(passage) for passage in passages]
        inputs = postfix_tensors([encoding for encoding, _ in encoded], self.model, tokenizer)
        ids, targets = inputs["input_ids"], []

        def hide(task: str, row: int, position: int) -> None:
            targets.append(Target(task, row, position, int(ids[row, position])))
            ids[row, position] = tokenizer.mask_token_id

        for row, (encoding, true) in enumerate(encoded):
            spans, sentence = encoding.spans, len(encoding.ids)
            # A false path's character is a random draw, so only true ones can be predicted.
            for_acp = paths_to_mask(true, len(spans), rng) if self.settings.acp else []
            others = [at for at in range(len(spans)) if at not in for_acp]
            for at in for_acp:
                hide("acp", row, sentence + 3 * at + 1)
            for at in paths_to_mask(others, len(spans), rng) if self.settings.amp else []:
                hide("amp", row, sentence + 3 * at)
                ids[row, sentence + 3 * at + 2] = tokenizer.mask_token_id
            if self.settings.mlm:
                meant = {span.start: encoding.ids[span.start] for span in spans}
                meant |= {spans[at].start: spans[at].token for at in true}
                targets += [Target("mlm", row, at, token) for at, token in meant.items()]
                suspects = {at for span in spans for at in range(span.start, span.end)}
                for at in range(1, sentence - 1):
                    if at not in suspects and rng.random() < _MASKED_SHARE:
                        hide("mlm", row, at)
        return inputs | side_inputs(tokenizer, ids), targets

    def _encode(self, passage: Passage) -> tuple[Encoding, list[int]]:
        """With the places of the true paths among its spans."""
        tokenizer = self.reader.tokenizer
        ids = tokenizer(passage.text, truncation=True, max_length=self.reader.window + 2)[
            "input_ids"
        ]
        offsets = token_offsets(tokenizer, passage.text)[: len(ids) - 2]
        true, false = (spans_of(paths, offsets, 1, tokenizer) for paths in passage[1:])
        return Encoding(tuple(ids), (), (*true.values(), *false.values())), list(range(len(true)))


def check_has_a_task(settings: ChangeObjectiveSettings) -> None:
    if not (settings.mlm or settings.atp or settings.amp or settings.acp):
        raise InputError("mlm, atp, amp and acp are all off, which leaves nothing to pre-train.")


OBJECTIVE = ChangeObjective
