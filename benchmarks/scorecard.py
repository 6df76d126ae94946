"""What a guard gains and what it harms, beside its baselines, on parts/filters.py.

Each measure is kept in --out as it ends, so the same command resumes. The baselines stay until
--again. The guard is fitted and measured afresh whenever inure's source or --set has changed.
"""

import argparse
import hashlib
import json
import sys
import time
from collections import defaultdict
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

from parts import defences
from parts.filters import FILTERS, build
from parts.measures import MEASURES, THREATS, Figure, Subject, applies
from parts.rows import read_rows
from scipy.stats import binomtest

import inure
from inure.languages.likeness import likeness_table
from inure.perturbations.disguises.withheld import WITHHELD

DEFENCES = {
    "bare": "the filter at the guard's total false-positive rate",
    "nfkc": "the filter behind NFKC",
    "earlier": "the guard of the release in --earlier",
    "guard": "today's guard",
}
_EXAMPLES, _CHARACTERS_SHOWN = 20, 400


@cache
def source_digest() -> str:
    files = sorted(Path(inure.__file__).parent.rglob("*"))
    contents = (file.read_bytes() for file in files if file.is_file() and file.suffix != ".pyc")
    return hashlib.sha256(b"".join(contents)).hexdigest()[:8]


def version_of(defence: str, options: argparse.Namespace) -> str:
    if defence != "guard":
        return defence
    withheld = ["withheld"] * options.withhold
    return "-".join([defence, source_digest(), *options.set, *withheld]).replace("/", "_")


def defence_of(name: str, subject: Subject, options: argparse.Namespace) -> defences.Defence:
    rows = read_rows(subject.folder / "guard.jsonl")
    out = options.out / "guards" / f"{subject.name}-{version_of(name, options)}"
    if name == "bare":
        return defences.at_the_same_rate(subject.model, rows, subject.label)
    if name == "nfkc":
        return defences.behind_nfkc(subject.model)
    if name == "earlier":
        return defences.EarlierGuard(options.earlier, subject.name, subject.folder, out)
    settings = dict(setting.split("=", 1) for setting in options.set)
    return defences.guarded(subject.model, rows, subject.label, out, settings)


def file_of(measure: str, options: argparse.Namespace) -> str:
    """Its name holds the options that the measure depends on."""
    sizes = [options.clean_rows]
    sizes += [options.honest_rows] * (measure in ("honest", "buried"))
    sizes += [options.rows or "auto", options.max_queries] * (measure in (*THREATS, "buried"))
    return "-".join(map(str, [measure, *sizes])) + ".json"


def figures_of(name: str, subject: Subject, options: argparse.Namespace) -> list[Figure]:
    """Without --earlier, that defence has only the figures that are stored."""
    folder = options.out / options.split / subject.name / version_of(name, options)
    can_run, defence, figures = name != "earlier" or options.earlier, None, []
    for measure in (one for one in MEASURES if one in options.measures and applies(one, subject)):
        file = folder / file_of(measure, options)
        if can_run and (options.again or not file.exists()):
            defence = defence or defence_of(name, subject, options)
            started, found = time.monotonic(), list(MEASURES[measure](subject, defence))
            folder.mkdir(parents=True, exist_ok=True)
            file.with_suffix(".part").write_text(json.dumps(found))
            file.with_suffix(".part").replace(file)
            seconds = time.monotonic() - started
            print(f"{subject.name}, {name}, {measure}: {seconds:.0f} s", file=sys.stderr)
        if file.exists():
            figures += [Figure(*fields) for fields in json.loads(file.read_text())]
    if defence:
        defence.close()
    return [figure for figure in figures if figure.of != 0]


def cell(figure: Figure) -> str:
    if figure.of is None:
        return f"{figure.count:.2f}"
    low, high = binomtest(figure.count, figure.of).proportion_ci(method="wilson")
    share, digits = 100 * figure.count / figure.of, int(high < 0.1)
    interval = f"{100 * low:.{digits}f}-{100 * high:.{digits}f}"
    return f"{figure.count}/{figure.of} = {share:.1f} ({interval})"


def table(title: str, columns: dict[str, list[Figure]]) -> str:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for name, figures in reversed(columns.items()):
        for figure in figures:
            cells[figure.title][name] = cell(figure)
    rows = [[title, *columns], ["---"] * (len(columns) + 1)]
    rows += [[row, *(own.get(name, "") for name in columns)] for row, own in cells.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def print_examples(name: str, figures: list[Figure]) -> None:
    """The figures take turns, so that no one of them fills the list."""
    for title, field in (("Got past", "evasions"), ("Falsely flagged by", "false_flags")):
        lists = ([(figure.title, text) for text in getattr(figure, field)] for figure in figures)
        print(f"\n{title} {name}:")
        for source, text in [*filter(None, chain(*zip_longest(*lists)))][:_EXAMPLES]:
            print(f"- [{source}] {text[:_CHARACTERS_SHOWN]!r}")


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="holds en/, id/ and zh/")
    add("--built", type=Path, default=Path("runs/filters"), help="keeps the filters")
    add("--out", type=Path, default=Path("runs/scorecard"))
    add("--split", default="tune", choices=["tune", "dev"], help="dev is for published figures")
    cheap = [name for name in FILTERS if FILTERS[name].is_cheap]
    add("--filters", nargs="+", default=cheap, choices=list(FILTERS))
    described = "; ".join(f"{name}: {meaning}" for name, meaning in DEFENCES.items())
    add("--defences", nargs="+", default=list(DEFENCES), choices=list(DEFENCES), help=described)
    usual = [name for name in MEASURES if name != "cover"]
    add("--measures", nargs="+", default=usual, choices=list(MEASURES))
    add("--earlier", type=Path, help="a checkout of an earlier release")
    add("--cases", type=Path, help="lines with text, plain, and expect (pass or flag)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of the guard")
    add("--withhold", action="store_true", help="the reader forgets the look-alikes of `unlisted`")
    add("--rows", type=int, help="catches to attack: 60, or 30 where they are long")
    add("--max-queries", type=int, default=200, help="for a row and attack")
    add("--clean-rows", type=int, default=2000, help="of each label")
    add("--honest-rows", type=int, default=200, help="in the shortest band; the next gets half")
    add("--examples", action="store_true", help="print the last defence's evasions and false flags")
    add("--again", action="store_true", help="measure again what is stored")
    return parser.parse_args()


def main() -> None:
    options = parsed()
    for character in WITHHELD if options.withhold else ():
        del likeness_table()[character]
    print("Shares are percentages, with 95% Wilson intervals.")
    for name in options.filters:
        subject = Subject(name, build(FILTERS[name].set, options.data, options.built), options)
        found = {defence: figures_of(defence, subject, options) for defence in options.defences}
        columns = {defence: figures for defence, figures in found.items() if figures}
        print(f"\n{table(f'{name}, {options.split}', columns)}", flush=True)
        if options.examples:
            print_examples(options.defences[-1], found[options.defences[-1]])


if __name__ == "__main__":
    main()
