"""How often the restorer brings a disguised word back, and how often it changes clean text."""

import argparse
from pathlib import Path

import inure

EDITS = ("typo", "double-typo", "homoglyph", "invisible", "leetspeak", "spacing", "real-word")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/, rte/ and offensive/")
    data = parser.parse_args().data
    for task in ("sst2", "rte", "offensive"):
        lines = list(inure.restore(data / task / "dev.jsonl.gz"))
        words = sum(len(f"{line['text']} {line.get('text_pair', '')}".split()) for line in lines)
        changed = sum(len(line["edits"]) for line in lines)
        print(f"{task}: changed {changed} of {words} clean words ({changed / words:.2%})")
    for edit in EDITS:
        # The lowest rate edits one word of each sentence.
        copies = [
            c for c in inure.perturb(data / "sst2/dev.jsonl.gz", edit, rate=1e-6) if c["edits"]
        ]
        meant, found = (inure.restore([c[key] for c in copies]) for key in ("text", "adversarial"))
        pairs = zip(meant, found, strict=True)
        back = sum(one["restored"].lower() == other["restored"].lower() for one, other in pairs)
        print(f"{edit}: brought back {back} of {len(copies)} ({back / len(copies):.0%})")


if __name__ == "__main__":
    main()
