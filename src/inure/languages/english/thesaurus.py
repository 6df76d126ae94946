"""Synonyms and opposites, from WordNet or from a user's file with one group of words a line."""

from collections import defaultdict
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path

from lemminflect import getAllInflections, getAllLemmas

from inure.errors import InputError

_SHIPPED = resources.files("inure.languages.english") / "data"


class Thesaurus:
    def __init__(self, lines: str) -> None:
        self._groups: defaultdict[str, list[list[str]]] = defaultdict(list)
        for line in lines.splitlines():
            group = line.replace(",", " ").replace(";", " ").split()
            for word in group:
                self._groups[word.lower()].append(group)

    def related(self, word: str) -> list[str]:
        """The words listed with this one or with its base forms."""
        word = word.lower()
        forms = {word, *(lemma for lemmas in getAllLemmas(word).values() for lemma in lemmas)}
        found = {other for form in forms for other in self._listed_with(form)}
        return sorted(other for other in found if other.lower() != word)

    def inflected(self, word: str) -> list[str]:
        """Related words in this one's form: `films` gives `movies`."""
        word = word.lower()
        found = {other.lower() for other in self._listed_with(word)}
        for part, lemmas in getAllLemmas(word).items():
            for lemma in set(lemmas) - {word}:
                own = getAllInflections(lemma, part)
                tags = [tag for tag in own if word in own[tag]]
                for other in self._listed_with(lemma):
                    forms = getAllInflections(other.lower(), part)
                    found.update(forms[tag][0] for tag in tags if tag in forms)
        return sorted(found - {word})

    def _listed_with(self, word: str) -> set[str]:
        return {other for group in self._groups.get(word, ()) for other in group}


def synonyms(file: str | None = None) -> Thesaurus:
    if file is None:
        return _shipped("synonyms.txt")
    try:
        return Thesaurus(Path(file).expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"Cannot read the synonyms in {file}: {error}. Name a UTF-8 file with one group a line."
        ) from None


@lru_cache(maxsize=10_000)
def opposites(word: str) -> frozenset[str]:
    listed = _shipped("opposites.txt")
    return frozenset(listed.related(word) + listed.inflected(word))


@cache
def _shipped(name: str) -> Thesaurus:
    return Thesaurus((_SHIPPED / name).read_text(encoding="utf-8"))
