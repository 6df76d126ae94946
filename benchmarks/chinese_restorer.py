"""The graph's coverage of real spam, and what the Chinese restorer brings back and damages.

`--part tune` reads only rows that development may look at. The manual reports `check`.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spam_pairs import read_rows, spam_pairs

import inure
from inure.languages.chinese.script import is_han
from inure.results.statistics import wilson_interval

Swaps = dict[tuple[int, int], str]
"""The character meant at each disguised stretch of a text."""


def show(title: str, count: int, total: int) -> None:
    low, high = wilson_interval(count, total)
    print(f"{title}: {count / total:.2%} of {total:,} ({low:.2%} to {high:.2%})", flush=True)


def real_swaps(clean: str, disguised: str) -> Swaps:
    places = enumerate(zip(clean, disguised, strict=True))
    return {(at, at + 1): one for at, (one, other) in places if one != other and is_han(one)}


def drawn_swaps(edits: Sequence[dict]) -> Swaps:
    swaps, shift = {}, 0
    for edit in edits:
        start = edit["start"] + shift
        swaps[start, start + len(edit["replacement"])] = edit["original"]
        shift += len(edit["replacement"]) - len(edit["original"])
    return swaps


def show_restored(title: str, texts: dict[str, Swaps], graph: Path | None = None) -> None:
    back = damaged = honest = 0
    for line in inure.restore(list(texts), graph=graph):
        swaps = texts[line["text"]]
        made = {(edit["start"], edit["end"]): edit["replacement"] for edit in line["edits"]}
        back += sum(made.get(span) == meant for span, meant in swaps.items())
        others = {at for at, one in enumerate(line["text"]) if is_han(one)}
        others -= {at for span in swaps for at in range(*span)}
        damaged += sum(at in others for span in made for at in range(*span))
        honest += len(others)
    show(f"{title}, swaps restored", back, sum(map(len, texts.values())))
    show(f"{title}, other Chinese characters changed", damaged, honest)


def show_damage(title: str, texts: Sequence[str]) -> None:
    edits = (edit for line in inure.restore(texts) for edit in line["edits"])
    show(f"{title}, changed", sum(len(edit["original"]) for edit in edits), sum(map(len, texts)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of Chinese data")
    parser.add_argument("--part", choices=["tune", "check"], default="check")
    parser.add_argument("--titles", type=int, default=1000)
    arguments = parser.parse_args()
    data, is_check = arguments.data, arguments.part == "check"
    pairs = spam_pairs(data, arguments.part)
    spam = {
        pair["adversarial"]: swaps
        for pair in pairs
        if len(pair["text"]) == len(pair["adversarial"])
        and (swaps := real_swaps(pair["text"], pair["adversarial"]))
    }
    show_restored("real spam", spam)
    with tempfile.TemporaryDirectory() as scratch:
        graphs: dict[str, Path | None] = {"shipped": None}
        if is_check:
            learnt = inure.graph.learn(spam_pairs(data, "tune"), out=Path(scratch, "graph.json"))
            graphs["learnt"] = learnt
            show_restored("real spam, learnt graph", spam, learnt)
        for name, graph in graphs.items():
            found = inure.graph.coverage(pairs, graph=graph)
            total, candidates = found["substitutions"], found["mean_candidates"]
            title = f"{name} graph, {candidates:.0f} candidates, coverage"
            show(title, round(found["coverage"] * total), total)
    file = "dev.jsonl.gz" if is_check else "train.jsonl.gz"
    titles = [row["text"] for row in read_rows(data / "tnews" / file)[: arguments.titles]]
    copies = inure.perturb(titles[: len(titles) // 2], "graph")
    show_restored("titles", {copy["adversarial"]: drawn_swaps(copy["edits"]) for copy in copies})
    show_damage("clean titles", titles)
    if is_check:
        posts = read_rows(data / "toxic/dev.jsonl.gz")[: len(titles) // 3]
        show_damage("clean posts", [row["text"] for row in posts])


if __name__ == "__main__":
    main()
