"""Learn the Chinese reader's swaps and fit its weights, and write both into the package.

It reads the training rows of HED-COLD and HateCheck, whose licences allow that. They show few kinds
of disguise and few names, so the other examples are made from their clean texts.
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from random import Random
from string import ascii_letters

import fitting
import regex
from rapidfuzz.distance import Indel
from wordfreq import top_n_list

from inure.languages.chinese.edits import draw_edge
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.pairs import Pair, swap_weights
from inure.languages.chinese.script import in_simplified_set, in_traditional_set, is_han
from inure.languages.chinese.vocabulary import SURNAMES, Vocabulary, abbreviations
from inure.languages.chinese.words import find_words, word_frequencies
from inure.reading.chinese import ChineseReader
from inure.reading.chinese.channel import EMOJI_FILE, HEAVY, SWAPS_FILE, WEIGHTS_FILE, shipped
from inure.reading.chinese.tokens import scan

START_FILE = Path(__file__).with_name("chinese_reader_start.json")
ROWS_LEFT_FOR_TUNING, LONGEST_TEXT = 500, 60
RECORDED, MADE, HONEST = 700, 1100, 1200
WEIGHT_OF_HONEST, MOST_BEHIND, PENALTY = 2.0, 1.8, 2.0
FILLERS = (*"  **..--__//~·丶|'`#+^&=。，♥★🔹😀\u200b\n018x", "  ", "..", "**", "66")
ASIDES = (*"😂😭👍🙏❤🎉🐶🌹😅🔥 /·-+~", "3", "5", "2018", "10%", "5G")
A_LETTER_IN_NO_TABLE = "ሯ"

Example = list[tuple[str, str]]
"""A text in pieces, each as written and as meant."""


def read_pairs(data: Path) -> list[Pair]:
    pairs = []
    for name, skipped in (("hed-cold", ROWS_LEFT_FOR_TUNING), ("hatecheck", 0)):
        with gzip.open(data / "zh" / name / "train.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows = list(map(json.loads, lines))[skipped:]
        pairs += [
            (row.get("clean") or row["text"], row["text"])
            for row in rows
            if row.get("clean") or not row.get("functionality", "").startswith("spell")
        ]
    return pairs


def learn_swaps(pairs: list[Pair], graph: Graph) -> dict[str, dict[str, float]]:
    """Those that sound or look alike, or that many rows show. The rest are rewordings."""
    often = swap_weights(pairs, 10)
    swaps = {
        written: {
            meant: weight
            for meant, weight in weights.items()
            if weight > 0.05
            and (meant in graph.candidates(written) or meant in often.get(written, ()))
        }
        for written, weights in swap_weights(pairs, 2).items()
    }
    return {written: weights for written, weights in swaps.items() if is_han(written) and weights}


def aligned(clean: str, disguised: str) -> Example:
    """Changes of punctuation and wording count as meant."""
    example: Example = []
    clean_at = disguised_at = 0
    for block in Indel.opcodes(clean, disguised).as_matching_blocks():
        meant, written = clean[clean_at : block.a], disguised[disguised_at : block.b]
        if len(meant) == len(written):
            example += [(a, b if is_han(b) else a) for a, b in zip(written, meant, strict=True)]
        elif written:
            example += [(written, meant)] if is_han(meant) else [(one, one) for one in written]
        clean_at, disguised_at = block.a + block.size, block.b + block.size
        example += [(one, one) for one in clean[block.a : clean_at]]
    return example


class Writer:
    """Makes honest and disguised examples from clean texts."""

    def __init__(self, graph: Graph, rng: Random) -> None:
        self.graph, self.rng, self.watched = graph, rng, Vocabulary({}, None).watched
        self.rare = [word for word, zipf in word_frequencies().items() if zipf < 3.5]
        self.characters = [one for one, zipf in graph.stored.frequencies.items() if zipf > 3.5]
        self.traditional = {
            graph.simplified(one): one
            for one in graph.stored.edges["variant"]
            if in_traditional_set(one) and not in_simplified_set(one)
        }
        self.emoji = defaultdict(list)
        for emoji, names in shipped(EMOJI_FILE).items():
            for name in names.split():
                for key in (name, self.syllable(name)) if len(name) == 1 else (name,):
                    self.emoji[key].append(emoji)

    def syllable(self, character: str) -> str:
        return next(iter(self.graph.readings(character)), "")[:-1]

    def words(self, text: str) -> list[str]:
        """Some writers part clauses by spaces, and spam has words that these texts lack."""
        text = regex.sub("[，。、]", " ", text) if self.rng.random() < 0.3 else text
        cuts = sorted({0, len(text), *(at for word in find_words((text,)) for at in word[1:3])})
        words = [text[start:end] for start, end in pairwise(cuts)]
        if self.rng.random() < 0.5:
            listed = self.rng.choice([self.watched] * 3 + [abbreviations().values()])
            words.insert(self.rng.randint(0, len(words)), self.rng.choice(list(listed)))
        return words

    def honest(self, text: str) -> Example:
        """With what news and chat have more of: names, rare words, numbers, signs and emoji."""
        rng, words = self.rng, self.words(text)
        for _ in range(rng.choice((0, 1, 2, 3, 4))):
            name = "".join(rng.choices(self.characters, k=rng.choice((1, 2, 2))))
            code = "".join(rng.choices(ascii_letters, k=rng.randint(1, 4)))
            address = "".join(rng.choices("aeiomuwx17./", k=rng.randint(3, 10)))
            latin = rng.choice((code, code.upper(), address, rng.choice(top_n_list("en", 5000))))
            added = (rng.choice(sorted(SURNAMES)) + name, name, rng.choice(self.rare), latin)
            words.insert(rng.randint(0, len(words)), rng.choice((*added, rng.choice(ASIDES))))
        text = "".join(words)
        if rng.random() < 0.05:
            text = "".join(self.traditional.get(one, one) for one in text)
        return [(one, one) for one in text]

    def disguised(self, text: str) -> Example:
        """One or two kinds, on a few words or on many. Watched words are the likeliest."""
        rng, example = self.rng, []
        kinds = [self.edge] * 3 + [self.homophone] * 2 + [self.filled] * 2
        kinds += [
            self.spelt,
            self.spelt,
            self.pictured,
            self.shortened,
            self.split,
            self.in_old_forms,
        ]
        kinds, share = rng.sample(kinds, rng.choice((1, 1, 2))), rng.choice((0.06, 0.06, 0.3, 0.7))
        for word in self.words(text):
            pieces = [(one, one) for one in word]
            chance = share * (8 if word in self.watched else 1 if len(word) > 1 else 0.5)
            if is_han(word[0]) and rng.random() < chance:
                for kind in sorted(kinds, key=lambda kind: kind == self.filled):
                    pieces = kind(pieces)
            example += pieces
        return example

    def swapped(self, word: Example, write: Callable[[str], str | None], share: float) -> Example:
        first = self.rng.randrange(len(word))
        return [
            (((at == first or self.rng.random() < share) and write(meant)) or written, meant)
            for at, (written, meant) in enumerate(word)
        ]

    def edge(self, word: Example) -> Example:
        def write(meant: str) -> str | None:
            edge = draw_edge(meant, self.graph, self.rng)
            return edge and edge.written

        return self.swapped(word, write, 0.15)

    def homophone(self, word: Example) -> Example:
        def write(meant: str) -> str | None:
            others = self.graph.syllables.get(self.syllable(meant))
            weights = [3 ** self.graph.frequency(one) for one in others or ()]
            return others and self.rng.choices(others, weights)[0]

        return self.swapped(word, write, 0.25)

    def split(self, word: Example) -> Example:
        def write(meant: str) -> str | None:
            edges = self.graph.edges_to(meant)
            return next((edge.written for edge in edges if edge.type == "split"), None)

        return self.swapped(word, write, 0.3)

    def in_old_forms(self, word: Example) -> Example:
        return self.swapped(word, self.traditional.get, 1)

    def spelt(self, word: Example) -> Example:
        def write(meant: str) -> str:
            letters = list(self.syllable(meant))
            if letters and self.rng.random() < 0.3:
                at = self.rng.randrange(len(letters))
                styled = chr(ord(letters[at]) - ord("a") + ord("ａ"))
                letters[at] = self.rng.choice((styled, A_LETTER_IN_NO_TABLE))
            return "".join(letters)

        return self.swapped(word, write, 0.5)

    def pictured(self, word: Example) -> Example:
        def write(meant: str) -> str | None:
            shown = self.emoji.get(meant) or self.emoji.get(self.syllable(meant))
            return shown and self.rng.choice(shown)

        whole = "".join(meant for _, meant in word)
        return [(write(whole), whole)] if whole in self.emoji else self.swapped(word, write, 0.3)

    def shortened(self, word: Example) -> Example:
        whole = "".join(meant for _, meant in word)
        if short := [short for short, long in abbreviations().items() if long == whole]:
            return [(self.rng.choice(short), whole)]
        if whole not in self.watched or len(word) == 1:
            return word
        mask = self.rng.choice((None, None, "*", "😀"))
        return self.swapped(word, lambda meant: mask or self.syllable(meant)[:1], 0)

    def filled(self, word: Example) -> Example:
        count = self.rng.choice((1, 1, 1, 1, 1, 2, 3))
        filler = "".join(self.rng.choices(FILLERS, k=count)), ""
        pieces = [piece for one in word for piece in (one, filler)]
        return pieces[:-1] if len(word) > 1 else [filler, *pieces]


def examples(pairs: list[Pair], graph: Graph) -> Iterator[tuple[Example, float]]:
    rng = Random(0)
    writer = Writer(graph, rng)
    # In these clean texts, lower-case and invisible characters are mostly disguises too.
    pairs = [pair for pair in pairs if not regex.search(r"[a-z\p{M}\p{Cf}]", pair[0])]
    for pair in rng.sample([pair for pair in pairs if pair[0] != pair[1]], RECORDED):
        yield aligned(*pair)[:LONGEST_TEXT], 1.0
    texts = sorted({clean[:LONGEST_TEXT] for clean, _ in pairs if len(clean) > 15})
    yield from ((writer.disguised(text), 1.0) for text in rng.sample(texts, MADE))
    yield from ((writer.honest(text), WEIGHT_OF_HONEST) for text in rng.sample(texts, HONEST))


def lattice_of(
    example: Example, reader: ChineseReader, names: Mapping[str, float]
) -> list[fitting.Arc]:
    """It is empty if no path is right.

    A character that no arc undoes counts as meant. Over any other such disguise all arcs are right.
    """
    text = "".join(written for written, _ in example)
    meant = [one for written, own in example for one in (own, *[""] * (len(written) - 1))]
    tokens, offsets = scan(text)
    arcs = reader.search.arcs(tokens, MOST_BEHIND)

    def is_right(arc) -> bool:
        start, end = offsets[arc.start], offsets[arc.end]
        return "".join(meant[start:end]) == (arc.word if arc.swaps else text[start:end])

    undone = {
        at for arc in filter(is_right, arcs) for at in range(offsets[arc.start], offsets[arc.end])
    }
    meant = [
        text[at] if is_han(text[at]) and at not in undone else one for at, one in enumerate(meant)
    ]
    lost = {at for at, one in enumerate(text) if at not in undone and not is_han(one)}
    found, reached = [], {0}
    for start, end, _, arc in reader.lattice(tokens, arcs):
        features: dict[str, float] = defaultdict(float)
        for name, value in (feature for score in arc.scores for feature in score.features):
            for own in (name, HEAVY + name)[: 1 + start % 2]:
                if value and own in names:
                    features[own] += value
        is_free = not lost.isdisjoint(range(offsets[arc.start], offsets[arc.end]))
        found.append(fitting.Arc(start, end, features, is_free or is_right(arc)))
        if start in reached and found[-1].is_right:
            reached.add(end)
    return found if 2 * len(tokens) + 1 in reached else []


def write(path: Path, table: Mapping[str, object]) -> None:
    lines = (json.dumps({key: table[key]}, ensure_ascii=False)[1:-1] for key in sorted(table))
    path.write_text("{" + ",\n".join(lines) + "}\n", encoding="utf-8")


def main(data: Path) -> None:
    graph, pairs, start = load_graph(), read_pairs(data), json.loads(START_FILE.read_bytes())
    write(SWAPS_FILE, learn_swaps(pairs, graph))
    reader = ChineseReader(graph, {}, {}, weights=start)
    lattices = [
        fitting.Lattice(arcs, weight)
        for example, weight in examples(pairs, graph)
        if (arcs := lattice_of(example, reader, start))
    ]
    print(f"{len(lattices)} Chinese lattices, {sum(len(one.arcs) for one in lattices)} arcs")
    write(WEIGHTS_FILE, fitting.fit(lattices, start, PENALTY))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds zh/")
    main(parser.parse_args().data)
