"""Fit the weights that the Chinese restorer gives its clues, and write them into the package.

It reads the `tune` part of the spam pairs and training files only. Run it from the repository's
root, with PYTHONPATH=benchmarks.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
import torch
from parts.rows import read_rows
from parts.spam_pairs import spam_pairs
from rapidfuzz.distance import Levenshtein

from inure.languages.chinese.cells import find_cells
from inure.languages.chinese.evidence import Evidence
from inure.languages.chinese.graph import load_graph
from inure.languages.chinese.ranker import WEIGHTS_FILE, Ranker
from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.chinese.script import is_han
from inure.languages.chinese.sounds import syllable_of
from inure.languages.chinese.words import find_words
from inure.models.helpers.characters import DEFAULT, CharacterModel
from inure.perturbations.edits import random_edits
from inure.text.spans import Edit, edit_text

Example = tuple[str, dict[int, str]]
"""A text, and the character meant at each place where a disguise starts."""
UNCLEAR = "?"
HIDDEN_UNITS, STEPS, CELLS_A_STEP = 24, 3000, 384


def real(clean: str, disguised: str) -> Example:
    meant = {}
    for tag, start, end, first, last in Levenshtein.opcodes(disguised, clean):
        if tag == "replace":
            pairs = zip(range(start, end), clean[first:last], strict=True)
            meant |= {at: one if is_han(one) else UNCLEAR for at, one in pairs}
        elif tag == "delete":
            meant |= dict.fromkeys(range(start, end), UNCLEAR)
    return disguised, meant


def swapped(text: str, rate: float, rng: random.Random) -> Example:
    return edited(text, sorted(random_edits((text,), ["graph"], rate, rng)))


def spelt(text: str, rng: random.Random) -> Example:
    """One whole word in pinyin."""
    words = [word for word in find_words((text,)) if len(word.text) == 2]
    edits = [
        Edit(at, at + 1, syllable_of(reading), "to-pinyin")
        for word in rng.sample(words, min(len(words), 1))
        for at in range(word.start, word.end)
        for reading in load_graph().readings(text[at])[:1]
    ]
    return edited(text, edits)


def phrase(text: str, rng: random.Random) -> str:
    """One to three words in a row."""
    words = find_words((text,))
    first = rng.randrange(len(words))
    return text[words[first].start : words[first : first + rng.randint(1, 3)][-1].end]


def edited(text: str, edits: list[Edit]) -> Example:
    meant, shift = {}, 0
    for edit in edits:
        # The rest of a longer disguise says nothing if it is not found as one cell.
        meant |= dict.fromkeys(
            range(edit.start + shift, edit.start + shift + len(edit.replacement)), UNCLEAR
        )
        meant[edit.start + shift] = text[edit.start : edit.end]
        shift += len(edit.replacement) - (edit.end - edit.start)
    return edit_text(text, edits), meant


def examples(data: Path) -> list[Example]:
    rng = random.Random(0)
    pairs = [row for row in spam_pairs(data, "tune") if len(row["adversarial"]) < 70]
    titles = [row["text"] for row in read_rows(data / "tnews/train.jsonl.gz")[20_000:]]
    posts = [
        row["text"] for row in read_rows(data / "toxic/train.jsonl.gz") if len(row["text"]) < 50
    ]
    phrases = [phrase(text, rng) for text in titles[3000:4200] if find_words((text,))]
    return [
        *(real(row["text"], row["adversarial"]) for row in rng.sample(pairs, 700)),
        *(swapped(title, rng.uniform(0.05, 0.5), rng) for title in titles[:600]),
        *(swapped(post, rng.uniform(0.05, 0.5), rng) for post in posts[:150]),
        *(spelt(title, rng) for title in titles[600:750]),
        *(swapped(text, 0.3, rng) for text in phrases[:500] if len(text) > 1),
        *((text, {}) for text in titles[750:2400] + posts[150:450] + phrases[500:]),
    ]


def right_options(evidence: Evidence, meant: dict[int, str]) -> dict[int, int]:
    found = {}
    for at, options in evidence.options.items():
        character = meant.get(evidence.cells[at].start, options[0])
        if character in options:
            found[at] = options.index(character)
    return found


def fit(tables: list[dict[int, np.ndarray]], rights: list[dict[int, int]]) -> Ranker:
    """By the likelihood of each cell's right reading."""
    cases = [
        (torch.tensor(table, dtype=torch.float32), right[at])
        for of_text, right in zip(tables, rights, strict=True)
        for at, table in of_text.items()
        if at in right
    ]
    rng = random.Random(0)
    torch.manual_seed(0)
    scale = torch.cat([table for table, _ in cases]).square().mean(0).sqrt().clamp(min=0.5)
    sizes = ((len(scale),), (len(scale), HIDDEN_UNITS), (HIDDEN_UNITS,), (HIDDEN_UNITS,))
    weights = [(0.1 * torch.randn(size)).requires_grad_() for size in sizes]
    direct, hidden, bias, output = weights
    optimiser = torch.optim.AdamW(weights, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=STEPS)
    for _ in range(STEPS):
        drawn, right = zip(*rng.choices(cases, k=CELLS_A_STEP), strict=True)
        rows, counts = torch.cat(drawn) / scale, torch.tensor([len(one) for one in drawn])
        scores = torch.full((len(drawn), int(counts.max())), -torch.inf)
        scores[torch.arange(scores.shape[1]) < counts[:, None]] = (
            rows @ direct + (rows @ hidden + bias).tanh() @ output
        )
        with_own = torch.nn.functional.pad(scores, (1, 0))
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(with_own, torch.tensor(right)).backward()
        optimiser.step()
        schedule.step()
    unscaled = (direct / scale, hidden / scale[:, None], bias, output)
    return Ranker(*(one.detach().double().numpy().round(4) for one in unscaled))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of Chinese data")
    graph, model = load_graph(), CharacterModel.load(DEFAULT, torch.device("cpu"))
    restorer, texts = ChineseRestorer(graph, model), examples(parser.parse_args().data)
    evidence = [Evidence(find_cells(text, graph)[0], graph, model) for text, _ in texts]
    rights = [right_options(each, meant) for each, (_, meant) in zip(evidence, texts, strict=True)]
    tables = restorer.first_look(evidence)
    first = fit(tables, rights)
    second = fit(restorer.second_look(evidence, tables, first), rights)
    stored = [
        {
            name: weights.tolist()
            for name, weights in ranker._asdict().items()
            if name != "suspicion"
        }
        for ranker in (first, second)
    ]
    WEIGHTS_FILE.write_text(json.dumps(stored).replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
