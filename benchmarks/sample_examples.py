"""Print examples from run folders in a random order, without their attacks' names, to be judged.

The runs take turns, and within each its attacks do. --key then says whose each example was.
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random

from inure.results.lines import LabelLine, own_examples
from inure.results.run import read_run


def in_turns(groups: Iterable[Iterable[LabelLine]]) -> Iterator[LabelLine]:
    return filter(None, chain(*zip_longest(*groups)))


def examples_of(folder: Path, rng: Random) -> Iterator[LabelLine]:
    run = read_run(folder)
    found = sorted(own_examples(run.results), key=lambda line: line.key)
    rng.shuffle(found)
    return in_turns([one for one in found if one.attack == name] for name in run.summary.attacks)


def shortened(line: LabelLine, most: int) -> str:
    """Of long additions, only the ends are shown."""
    text = line.text
    for edit in reversed(line.edits):
        new = edit.replacement
        new = new if len(new) < most // 3 else f"{new[: most // 8]} […] {new[-most // 8 :]}"
        text = text[: edit.start] + new + text[edit.end :]
    return " ".join(text.split())[:most]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--characters", type=int, default=600, help="shown of each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--key", action="store_true")
    options = parser.parse_args()
    rng = Random(options.seed)
    drawn = list(islice(in_turns([examples_of(run, rng) for run in options.runs]), options.count))
    rng.shuffle(drawn)
    for at, line in enumerate(drawn):
        shown = line.attack if options.key else shortened(line, options.characters)
        print(at, line.label, shown, sep="\t")


if __name__ == "__main__":
    main()
