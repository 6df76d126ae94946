"""Print examples of each family from a run folder, to be read and judged.

The attacks take turns, and within each the examples come in a seeded random order.
"""

import argparse
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random

from inure.results.lines import own_examples
from inure.results.run import read_run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--count", type=int, default=100, help="for each family")
    arguments = parser.parse_args()
    run = read_run(arguments.run)
    found = sorted(own_examples(run.results), key=lambda line: (line.row, line.attack))
    Random(0).shuffle(found)
    for family in run.summary.families:
        names = [name for name, own in run.summary.attacks.items() if own.family == family]
        turns = zip_longest(*([one for one in found if one.attack == name] for name in names))
        for at, line in enumerate(islice(filter(None, chain(*turns)), arguments.count)):
            originals = " ".join(edit.original for edit in line.edits)
            print(family, at, line.attack, line.label, line.adversarial, originals, sep="\t")


if __name__ == "__main__":
    main()
