"""Learn the decoder's costs from real pairs, and write them into the package.

It reads training files only. Run it from the repository's root, with PYTHONPATH=benchmarks.
"""

import argparse
import json
import math
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import OSA, Prefix
from restorer_rows import read_rows

from inure.languages.decoding.costs import SHIPPED, Costs, Typos
from inure.languages.decoding.learning import Pair, rewrites_in, word_pairs
from inure.languages.decoding.typos import first_steps
from inure.languages.frequencies import attested
from inure.languages.known import LANGUAGES

LEAST_WORDS = 3
WAYS = {"swapped": 5, "doubled": 3, "undoubled": 1, "dropped_vowel": 2, "dropped": 4}
WAYS |= {"added": 100, "changed_vowel": 10, "changed": 100}
"""About how many ways there are to make each typo in a word."""
CHEAPEST_TYPO = 0.7


def recorded(path: Path) -> set[Pair]:
    rows = read_rows(path)
    if "adversarial" in rows[0]:
        return set(word_pairs((row["text"], row["adversarial"]) for row in rows))
    found = word_pairs((row["clean"], row["text"]) for row in rows if row.get("clean"))
    # A reference may differ in its wording or its ending too.
    known = attested(path.parts[-3])
    return {
        (meant, written)
        for meant, written in found
        if known.get(written, 0) < 2.5
        and all(
            meant.endswith(ending) for ending in ("s", "d", "n", "ng") if written.endswith(ending)
        )
    }


def typo_kinds(pairs: set[Pair], code: str) -> Counter[str]:
    kinds: Counter[str] = Counter()
    for meant, written in pairs:
        if (
            written.isalpha()
            and OSA.distance(meant, written) == 1
            and attested(code).get(written, 0) < 3
        ):
            at = Prefix.similarity(meant, written)
            for kind, of_written, of_meant in first_steps(
                meant[:at][-1:], written[at:], meant[at:], LANGUAGES["english"].vowels
            ):
                kinds[kind] += written[at + of_written :] == meant[at + of_meant :]
    return kinds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds de/, en/, es/, fr/ and zh/")
    data = parser.parse_args().data
    by_people = {
        code: recorded(data / code / "hatecheck/train.jsonl.gz") for code in ("de", "es", "fr")
    }
    by_people["en"] = recorded(data / "en/obscenity-variants/train.jsonl.gz")
    by_programs = recorded(data / "en/attack_pairs.jsonl.gz")
    sources = [typo_kinds(pairs, code) for code, pairs in (*by_people.items(), ("en", by_programs))]
    # Each source has an equal say, or the programs' many pairs would drown the people's.
    shares = {kind: sum((one[kind] + 0.5) / one.total() for one in sources) for kind in WAYS}
    costs = {kind: -math.log10(share / WAYS[kind]) for kind, share in shares.items()}
    shift = CHEAPEST_TYPO - min(costs.values())
    # The people's pairs are few and written to a plan, so the defaults keep half the say.
    halfway = {kind: (costs[kind] + shift + default) / 2 for kind, default in Typos()}
    learnt = Costs(
        typos=Typos(**{kind: round(cost, 1) for kind, cost in halfway.items()}),
        rewrites={code: rewrites_in(pairs, LEAST_WORDS) for code, pairs in by_people.items()},
    )
    content = json.dumps(learnt.model_dump(), ensure_ascii=False, sort_keys=True)
    SHIPPED.write_text(content.replace("}, ", "},\n") + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
