"""How often a disguised word comes back, how often honest text is changed, and at what speed.

Beside the restorer run SymSpell's spelling correction and, if `decancer-py` is installed, decancer.
The manual reports `--part dev`.
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from random import Random

import regex
from parts import restorer_rows as rows
from parts import restorer_speed
from parts.rows import read_rows
from symspellpy import SymSpell, Verbosity

import inure
from inure.languages.frequencies import attested
from inure.reading.restorer import Restorer
from inure.results.statistics import wilson_interval

Tool = Callable[[str, str], str]
"""Takes a text and its language's code. Only SymSpell looks at the code."""

WITH_DATA, WITHOUT_DATA = ("de", "es", "fr"), ("it", "nl", "pl", "pt", "ru")


@cache
def speller(code: str) -> SymSpell:
    made = SymSpell(max_dictionary_edit_distance=1)
    for word, zipf in islice(attested(code).items(), 50_000):
        made.create_dictionary_entry(word, round(10**zipf))
    return made


def spell(text: str, code: str) -> str:
    def corrected(word: regex.Match[str]) -> str:
        found = speller(code).lookup(word[0].casefold(), Verbosity.TOP)
        return found[0].term if found and found[0].distance else word[0]

    return regex.sub(r"\w*\p{L}\w*", corrected, text)


def tools() -> dict[str, Tool]:
    restorer = Restorer()
    found: dict[str, Tool] = {
        "restorer": lambda text, _: restorer.restore([(text,)])[0][0],
        "SymSpell": spell,
    }
    if find_spec("decancer_py"):
        import decancer_py

        found["decancer"] = lambda text, _: str(decancer_py.parse(text))
    return found


def show(title: str, outcomes: dict[str, list[bool]]) -> None:
    total = len(outcomes["restorer"])
    low, high = wilson_interval(sum(outcomes["restorer"]), total)
    shares = ", ".join(f"{name} {sum(each) / total:.1%}" for name, each in outcomes.items())
    print(f"{title}, {total} rows: {shares}; restorer {low:.1%} to {high:.1%}", flush=True)


def show_back(
    title: str,
    code: str,
    disguised: Iterable[rows.Disguised],
    every: dict[str, Tool],
    inside: bool = False,
) -> None:
    """`inside` also takes a word that is back as part of a longer one."""

    def is_back(text: str, words: list[str]) -> bool:
        within = text.casefold().replace(" ", "") if inside else rows.words_of(text)
        return all(word in within for word in words)

    listed = list(disguised)
    outcomes = {
        name: [is_back(tool(text, code), words) for text, words in listed]
        for name, tool in every.items()
    }
    show(f"back, {title}", outcomes)


def show_changed(title: str, code: str, texts: list[str], every: dict[str, Tool]) -> None:
    """Case does not count, since decancer drops it."""
    outcomes = {
        name: [tool(text, code).lower() != text.lower() for text in texts]
        for name, tool in every.items()
    }
    show(f"changed, {title}", outcomes)


def show_speed(texts: list[str], every: dict[str, Tool]) -> None:
    """On texts that no tool has seen, by turns. A call of over 50 ms is one that loads a list."""
    seconds: dict[str, list[float]] = {name: [] for name in every}
    for text in texts:
        for name, tool in every.items():
            start = time.process_time()
            tool(text, "en")
            seconds[name].append(time.process_time() - start)
    running = {name: sum(one for one in each if one < 0.05) for name, each in seconds.items()}
    for name, own in running.items():
        share, loading = running["SymSpell"] / own, sum(seconds[name]) - own
        print(f"{name}: {share:.2f} of SymSpell's speed, {loading:.1f} s loading")


def simulated(texts: list[str], edit: str) -> Iterator[rows.Disguised]:
    # The lowest rate edits one word of each sentence.
    for copy in inure.perturb(texts, edit, rate=1e-6):
        if copy["edits"]:
            yield copy["adversarial"], rows.words_of(copy["edits"][0]["original"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds de/, en/, es/ and fr/")
    parser.add_argument("--part", choices=["train", "dev"], default="dev")
    parser.add_argument("--earlier", type=Path, help="a checkout: compare time and memory alone")
    arguments = parser.parse_args()
    if arguments.earlier:
        return restorer_speed.compare(arguments.data, arguments.earlier)
    every, rng = tools(), Random(0)
    data, file = arguments.data, f"{arguments.part}.jsonl.gz"

    def texts_of(path: str, count: int = 1000) -> list[str]:
        return [row["text"] for row in read_rows(data / path)[:count]]

    show_speed(texts_of("en/offensive/train.jsonl.gz", 8000)[-4000:], every)
    obscene = data / "en/obscenity-variants" / file
    show_back("obscenities, respellings", "en", rows.obscenities(obscene), every, inside=True)
    plain = [(row["text"], [row["clean"].replace(" ", "")]) for row in read_rows(obscene)]
    show_back("obscenities, all", "en", plain, every, inside=True)
    for code in WITH_DATA:
        path = data / code / "hatecheck" / file
        show_back(f"{code} HateCheck", code, rows.hatecheck(path), every)
        honest = [one["text"] for one in read_rows(path) if "spell" not in one["functionality"]]
        show_changed(f"{code} HateCheck", code, honest, every)
    for code in WITHOUT_DATA:
        drawn = rows.drawn_rows(code, 500, rng)
        show_back(f"{code} simulated", code, rows.like_hatecheck(drawn[:300], rng), every)
        show_changed(f"{code} drawn words", code, list(map(" ".join, drawn)), every)
    for task in ("sst2", "rte", "qnli", "offensive"):
        show_changed(task, "en", texts_of(f"en/{task}/{file}"), every)
    show_changed("GermEval", "de", texts_of(f"de/germeval2018/{file}"), every)
    show_changed("SMS", "en", texts_of("en/sms_spam/all.jsonl.gz", 6000)[-1000:], every)
    show_changed("identifiers, code and emoji", "en", list(rows.not_prose(2000, rng)), every)
    for edit in ("typo", "double-typo", "homoglyph", "leetspeak", "spacing", "mixture"):
        show_back(f"inure's {edit}", "en", simulated(texts_of(f"en/sst2/{file}", 400), edit), every)


if __name__ == "__main__":
    main()
