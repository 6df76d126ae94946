"""inure's linear layers and dropout against torch's own ways, in CPU time on one thread."""

import argparse
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch
from spam_pairs import read_rows
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from inure.models.compute.dropout import CheapDropout
from inure.models.compute.onednn import OneDnnLinear, weights_kept_packed

Way = Callable[[], AbstractContextManager[Any]]
HALF = torch.bfloat16


class PublicOneDnn(OneDnnLinear):
    """The same layers through oneDNN, with `Tensor.to_mkldnn` in place of private operators."""

    converted: dict[tuple[int, torch.dtype], list[torch.Tensor]] = {}  # noqa: RUF012

    def _linear(self, states: Any, weight: Any, bias: Any = None) -> torch.Tensor:
        if (key := (id(weight), self._dtype)) not in self.converted:
            parts = (part for part in (weight, bias) if part is not None)
            self.converted[key] = [part.detach().to_mkldnn(self._dtype) for part in parts]
        product = torch.nn.functional.linear(states.to_mkldnn(self._dtype), *self.converted[key])
        return product.to_dense(torch.float32)


def compare(title: str, work: Callable[[], object], ways: Mapping[str, Way], repeats: int) -> None:
    """Take turns, so that a busy machine slows all alike. The first round only warms up."""
    seconds: dict[str, list[float]] = {}
    for _ in range(repeats + 1):
        for name, way in {"default": nullcontext, **ways}.items():
            started = time.process_time()
            with way():
                work()
            seconds.setdefault(name, []).append(time.process_time() - started)
    for name in ways:
        gains = [old / new for old, new in zip(seconds["default"], seconds[name], strict=True)][1:]
        spread = f"{min(gains):.2f} to {max(gains):.2f}"
        print(f"{title}, {name}: {median(gains):.2f} times as fast ({spread})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True, help="JSON Lines with `text`")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    torch.set_num_threads(1)
    model = AutoModelForSequenceClassification.from_pretrained(options.model).eval()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    encode = partial(tokenizer, padding=True, truncation=True, return_tensors="pt")
    texts = sorted((row["text"] for row in read_rows(options.data)[:32]), key=len)

    def predict(batches: list[Any]) -> None:
        for batch in batches:
            model(batch["input_ids"], batch["attention_mask"])

    linear_layers: dict[str, Way] = {
        "inure in float32": OneDnnLinear,
        "to_mkldnn in float32": PublicOneDnn,
        "inure in bfloat16": partial(OneDnnLinear, HALF),
        "to_mkldnn in bfloat16": partial(PublicOneDnn, HALF),
        "autocast": partial(torch.autocast, "cpu", HALF),
    }
    with weights_kept_packed(), torch.inference_mode():
        for size, chosen in ((16, texts), (1, texts[::4])):
            batches = [encode(chosen[at : at + size]) for at in range(0, len(chosen), size)]
            compare(f"Batches of {size}", partial(predict, batches), linear_layers, options.repeats)

    optimiser = torch.optim.AdamW(model.train().parameters(), 1e-6, fused=True)

    def step(batch: Any) -> None:
        with torch.autocast("cpu", HALF):
            logits = model(batch["input_ids"], batch["attention_mask"]).logits
        logits.float().square().mean().backward()
        optimiser.step()
        optimiser.zero_grad()

    longest = min(256, model.config.max_position_embeddings)
    for batch in (encode(texts), encode([" ".join(texts)] * 8, max_length=longest)):
        title = "A bfloat16 step on {} rows of {} tokens".format(*batch["input_ids"].shape)
        compare(title, partial(step, batch), {"inure's dropout": CheapDropout}, options.repeats)


if __name__ == "__main__":
    main()
