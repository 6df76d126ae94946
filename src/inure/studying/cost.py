"""A rough forecast of a cell's time: its matrix products, at this machine's rate."""

import time
from functools import cache
from statistics import fmean

import torch
from transformers import AutoModel

from inure.data.dataset import Dataset
from inure.models.hub import pretrained

# A step's cost as a multiple of plain's, rounded from docs/results.md. Other methods count as 1.
_STEP_COST = {
    **dict.fromkeys(("augment", "r3f", "mlm", "childtuning-d"), 2),
    **dict.fromkeys(("pgd", "creat", "freelb", "respell", "mulgat", "se", "cvgi"), 3),
    "ungat": 5,
    **dict.fromkeys(("mvp", "change"), 7),
}
_QUERIES_OF_AN_ATTACK = 40
_SHARE_OF_PEAK = 0.6


def training_seconds(model: str, method: str, data: Dataset, epochs: int, device: str) -> float:
    steps = sum(_STEP_COST.get(part, 1) - 1 for part in method.split("+")) + 1
    return 3 * steps * epochs * len(data.rows) * _seconds_a_row(model, data, device)


def audit_seconds(model: str, data: Dataset, attacks: int, device: str) -> float:
    queries = _QUERIES_OF_AN_ATTACK * attacks * (1 + 2 * data.is_dialogue)
    return queries * len(data.rows) * _seconds_a_row(model, data, device)


def width_of(model: str) -> int:
    return pretrained("AutoConfig", model).hidden_size


def _seconds_a_row(model: str, data: Dataset, device: str) -> float:
    tokens = fmean(2 + len(" ".join(row.input).encode()) / 3.5 for row in data.rows)
    return 2 * _weights_in_products(model) * tokens / _operations_a_second(device)


@cache
def _weights_in_products(model: str) -> int:
    with torch.device("meta"):
        network = AutoModel.from_config(pretrained("AutoConfig", model))
    layers = (one for one in network.modules() if not isinstance(one, torch.nn.Embedding))
    return sum(weight.numel() for one in layers for weight in one.parameters(recurse=False))


@cache
def _operations_a_second(device: str) -> float:
    size = 1024 if device == "cpu" else 4096
    matrix, times = torch.ones(size, size, device=device), []
    for _ in range(3):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - started)
    return _SHARE_OF_PEAK * 2 * size**3 / min(times)
