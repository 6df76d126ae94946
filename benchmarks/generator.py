"""Does a generator change unseen sentences, keep them, and fool a model better than chance?

The controls make as many edits of the same Levenshtein size as each sample, at random words.
With several tries, a row counts as fooled if any of them works.
"""

import argparse
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import fmean

from rapidfuzz.distance import Levenshtein
from spam_pairs import read_rows

import inure
from inure.languages.english.dictionary import dictionary
from inure.languages.english.typos import typo
from inure.languages.english.words import STOP_WORDS, find_words
from inure.models.generators.rewriter import kept_share
from inure.results.statistics import Change, wilson_interval
from inure.text.spans import Edit, edit_text

VICTIM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def random_copy(sample: dict, rng: Random, spared: frozenset[str], others: list[str]) -> str:
    """Typos where the sample has a small edit, and a random word where it has a large one."""
    text = sample["text"]
    words = find_words((text,))
    rng.shuffle(words)
    words.sort(key=lambda word: word.text in spared)
    sizes = [
        Levenshtein.distance(edit["original"], edit["replacement"]) / count
        for edit in sample["edits"]
        for count in [max(len(edit["original"].split()), 1)]
        for _ in range(count)
    ]
    edits = []
    for word, size in zip(words, sizes, strict=False):
        options = rng.sample(others, 50) if size > 2 else []
        once = typo(word.text, rng)
        options += once + [twice for one in once for twice in typo(one, rng)]
        rng.shuffle(options)
        gaps = [abs(Levenshtein.distance(word.text, new) - size) for new in options]
        if options:
            edits.append(Edit(word.start, word.end, options[gaps.index(min(gaps))], "random"))
    return edit_text(text, edits)


def share(hits: int, rows: int) -> str:
    low, high = wilson_interval(hits, rows)
    return f"{hits / rows:.1%} ({100 * low:.0f}–{100 * high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator")
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--model", action="append", help=f"default: {VICTIM}")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--tries", type=int, default=4)
    arguments = parser.parse_args()
    rows = read_rows(arguments.data / "sst2/dev.jsonl.gz")[: arguments.rows]
    samples = list(inure.perturb(rows * arguments.tries, generator=arguments.generator))
    for sample in samples[:20]:
        print(f"  {sample['text']}\n> {sample['adversarial']}")
    rng, others = Random(0), sorted(dictionary())
    copies = {
        "generator": [sample["adversarial"] for sample in samples],
        "random words": [random_copy(one, rng, frozenset(), others) for one in samples],
        "random content words": [random_copy(one, rng, STOP_WORDS, others) for one in samples],
    }
    texts = [sample["text"] for sample in samples]
    for name, own in copies.items():
        changed = share(sum(map(str.__ne__, texts, own)), len(texts))
        distance = fmean(map(Levenshtein.distance, texts, own))
        kept = fmean(map(kept_share, texts, own))
        print(f"{name}: changes {changed}, keeps {kept:.1%}, Levenshtein {distance:.1f}")

    for victim in arguments.model or [VICTIM]:
        model = inure.load(victim)

        def wrong_places(texts: list[str], model: inure.Model = model) -> set[int]:
            answers = enumerate(zip(model.predict(texts), cycle(rows)))
            return {at for at, (one, row) in answers if one["label"].lower() != row["label"]}

        right = set(range(len(rows))) - wrong_places(texts[: len(rows)])
        wrong = {name: wrong_places(own) for name, own in copies.items()}
        for tries in sorted({1, arguments.tries}):
            print(f"{victim}, right on {len(right)} of {len(rows)} rows, in {tries} tries:")
            fooled = {
                name: right & {at % len(rows) for at in own if at < tries * len(rows)}
                for name, own in wrong.items()
            }
            for name, own in fooled.items():
                p_value = Change.between(own, fooled["generator"], len(right)).p_value
                print(f"  {name} fools it on {share(len(own), len(right))}, p = {p_value:.2g}")


if __name__ == "__main__":
    main()
