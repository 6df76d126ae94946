"""Do a generator's copies fool a model that it never asked, more often than chance?

With --source, that classifier's gradient guides an edit model, as in training. The control makes
as many edits of the same Levenshtein size at random content words, and adds the same distractor.
"""

import argparse
import json
from collections.abc import Iterator
from random import Random
from statistics import fmean

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

import inure
from inure.languages.english.dictionary import dictionary
from inure.languages.english.typos import typo
from inure.languages.english.words import find_words
from inure.models.generators.edit_model import EditModel, open_words
from inure.models.generators.saliency import Saliency
from inure.models.generators.stored import edit_model_in
from inure.models.loading import load_classifier
from inure.results.statistics import wilson_interval
from inure.text.spans import Edit, Edits, edit_text
from inure.training.blend import embedding_gradients
from parts.rows import read_rows


def guided(model: EditModel, source: str, rows: list[dict], rng: Random) -> Iterator[Edits]:
    victim = load_classifier(source, None, "cpu")
    classes = [name.lower() for name in victim.classes]
    for row in rows:
        texts, label = (row["text"],), torch.tensor([classes.index(row["label"])])
        inputs = victim.tensors(victim.encode([texts]))
        (gradients,) = embedding_gradients(victim, inputs, label)
        saliency = Saliency(victim, texts, inputs["input_ids"][0].tolist(), gradients)
        yield model.edits(texts, rng, guide=saliency)


def unguided(generator: str, rows: list[dict]) -> Iterator[Edits]:
    for line in inure.perturb(rows, generator=generator):
        yield tuple(Edit(e["start"], e["end"], e["replacement"], e["kind"]) for e in line["edits"])


def random_like(text: str, edits: Edits, rng: Random, others: list[str]) -> Edits:
    """Typos in the place of small edits, and random words in the place of large ones."""
    words = open_words(find_words((text,)))
    rng.shuffle(words)
    sizes = [
        Levenshtein.distance(original, edit.replacement) / count
        for edit in edits
        for original in [text[edit.start : edit.end]]
        for count in [len(original.split())]
        for _ in range(count)
    ]
    made = [edit for edit in edits if edit.start == edit.end and edit.start in (0, len(text))]
    for word, size in zip(words, sizes, strict=False):
        once = typo(word.text, rng)
        options = rng.sample(others, 50) if size > 2 else []
        options += once + [twice for one in once for twice in typo(one, rng)]
        rng.shuffle(options)
        gaps = [abs(Levenshtein.distance(word.text, new) - size) for new in options]
        if options:
            made.append(Edit(word.start, word.end, options[gaps.index(min(gaps))], "random"))
    return tuple(made)


def ratio(fooled: np.ndarray, control: np.ndarray) -> str:
    """With a 95% interval from a bootstrap over rows."""
    drawn = np.random.default_rng(0).integers(len(fooled), size=(2000, len(fooled)))
    ratios = fooled[drawn].sum(axis=1) / control[drawn].sum(axis=1).clip(1)
    low, high = np.quantile(ratios, [0.025, 0.975])
    return f"{fooled.sum() / max(control.sum(), 1):.2f} ({low:.2f}–{high:.2f})"


def run(arguments: argparse.Namespace) -> None:
    rows = read_rows(arguments.data / "sst2/dev.jsonl.gz")[: arguments.rows]
    model, rng, others = inure.load(arguments.model), Random(0), sorted(dictionary())

    def is_wrong(texts: list[str]) -> np.ndarray:
        answers = zip(model.predict(texts), rows, strict=True)
        return np.array([answer["label"].lower() != row["label"] for answer, row in answers])

    clean = [row["text"] for row in rows]
    is_right = ~is_wrong(clean)
    print(f"{arguments.model} is right on {is_right.sum()} of {len(rows)} rows.")
    edits = {}
    if arguments.source:
        if not (editor := edit_model_in(arguments.generator)):
            raise SystemExit("only an edit model takes a --source")
        edits["guided"] = list(guided(editor, arguments.source, rows, rng))
    edits["unguided"] = list(unguided(arguments.generator, rows))
    first = zip(clean, next(iter(edits.values())), strict=True)
    edits["random"] = [random_like(text, own, rng, others) for text, own in first]
    copies = {name: list(map(edit_text, clean, own)) for name, own in edits.items()}
    fooled = {name: is_wrong(own) & is_right for name, own in copies.items()}
    for name in copies:
        own, control = fooled[name][is_right], fooled["random"][is_right]
        low, high = wilson_interval(int(own.sum()), len(own))
        print(
            f"{name}: Levenshtein {fmean(map(Levenshtein.distance, clean, copies[name])):.1f}, "
            f"fools {own.mean():.1%} ({100 * low:.1f}–{100 * high:.1f}), "
            f"{ratio(own, control)} times as often as random"
        )
    if arguments.samples:
        lines = [
            row | {name: [copies[name][at], bool(fooled[name][at])] for name in copies}
            for at, row in enumerate(rows)
        ]
        arguments.samples.write_text(json.dumps(lines, indent=1))
