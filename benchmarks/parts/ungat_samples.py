"""Train with UnGAT, then see what its generator makes of unseen sentences, and whom that fools.

The controls change as many tokens of each sentence, at random content words.
"""

import argparse
import json
from random import Random
from typing import Any

import torch

from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.models.folder import is_saved
from inure.models.loading import new_classifier
from inure.results.statistics import wilson_interval
from inure.settings import configure
from inure.training.base import Batch
from inure.training.job import TrainingJob
from inure.training.loop import LOG
from inure.training.methods.ungat import Ungat
from inure.training.settings import TrainerSettings
from inure.training.ungat.settings import UngatSettings


def copies_of(method: Ungat, batch: Batch) -> dict[str, torch.Tensor]:
    """Token ids, by who wrote them. The blend is no text, and is left out."""
    inputs, settings = method.clean(batch), method.settings
    clean, editable = inputs["input_ids"], method.generator.editable(inputs)
    copies = {"clean": clean, "with lookahead": method.copies(batch)[0].inputs["input_ids"]}
    method.settings = settings.model_copy(update={"lookahead": 0})
    copies["generator alone"] = method.copies(batch)[0].inputs["input_ids"]
    method.settings = settings
    options = method.generator.choices(inputs, editable).options.tolist()
    every_word = sorted({token for own in options for token in own})
    places = [
        (row, at, near)
        for (row, at), (own, *others) in zip(editable.nonzero().tolist(), options, strict=True)
        if (near := [other for other in others if other != own])
    ]
    batch.rng.shuffle(places)
    left = (copies["with lookahead"] != clean).sum(dim=1).tolist()
    copies |= {"random near words": clean.clone(), "random words": clean.clone()}
    for row, at, near in places:
        if left[row]:
            left[row] -= 1
            copies["random near words"][row, at] = batch.rng.choice(near)
            copies["random words"][row, at] = batch.rng.choice(every_word)
    return copies


def run(arguments: argparse.Namespace) -> None:
    if is_saved(arguments.out):
        raise SystemExit("a finished folder does not keep its generator: give --out a new one")
    data = read_dataset(arguments.data / "sst2/train.jsonl.gz", Columns(), "utf-8", arguments.rows)
    held = read_dataset(
        arguments.eval or arguments.data / "sst2/dev.jsonl.gz", Columns(), "utf-8", None
    )
    given = {"epochs": 1} | dict(one.split("=", 1) for one in arguments.set)
    settings = configure({"ungat": UngatSettings, "trainer": TrainerSettings}, given)
    victim = new_classifier(arguments.model, data.labels, "cpu", 0)
    method, class_of = (
        Ungat(settings["ungat"], victim, []),
        dict(map(reversed, enumerate(data.labels))),
    )
    trainer = settings["trainer"].resolved(len(data.rows), victim.model.config.hidden_size)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    TrainingJob(data.rows, class_of, trainer, 0).run("ungat", method, arguments.out)
    last = json.loads((arguments.out / LOG).read_text(encoding="utf-8").splitlines()[-1])
    print(f"At the end of training it changes {last['changed']:.1%} of the tokens.")

    lines: list[dict[str, Any]] = []
    for item in TrainingJob(held.rows, class_of, trainer, 0).batches():
        batch = Batch.of(item, victim.model.device, Random(len(lines)))
        own: list[dict[str, Any]] = [{"label": data.labels[label]} for label in item["labels"]]
        for name, ids in copies_of(method, batch).items():
            with torch.no_grad():
                answers = victim.forward(method.clean(batch) | {"input_ids": ids}).argmax(dim=1)
            texts = victim.tokenizer.batch_decode(ids, skip_special_tokens=True)
            for line, text, is_right in zip(own, texts, answers == batch.labels, strict=True):
                line[name] = {"text": text, "is_right": bool(is_right)}
        lines += own
    (arguments.out / "samples.json").write_text(json.dumps(lines, indent=1))
    right = [line for line in lines if line["clean"]["is_right"]]
    print(f"The victim is right on {len(right)} of {len(lines)} rows. Of those,")
    for name in list(lines[0])[2:]:
        fooled = sum(not line[name]["is_right"] for line in right)
        low, high = wilson_interval(fooled, len(right))
        print(f"  {name} fools it on {fooled / len(right):.1%} ({low:.0%} to {high:.0%})")
