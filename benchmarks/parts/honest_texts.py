"""Honest texts of many kinds, by band of length, which owe nothing to those that inure bundles.

`tune` and `dev` share no source: they take other files of the data, or every other file.
"""

import gettext
import random
import re
import sysconfig
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from string import ascii_letters, ascii_lowercase

from parts.rows import read_rows

BANDS = ((1, 49), (50, 199), (200, 799), (800, 3199))
"""In words."""
LANGUAGES = "ar bg cs de el es fa fi fr he hi hu id ja ko pl ru th tr vi".split()
_SYSTEM = Path("/usr/share")
_FONTS = ("BOLD", "SANS-SERIF ITALIC", "BOLD SCRIPT", "BOLD FRAKTUR", "MONOSPACE")
_LETTER_NAMES = (
    *(f"MATHEMATICAL {font} {{}} {{}}" for font in _FONTS),
    *("FULLWIDTH LATIN {} LETTER {}", "CIRCLED LATIN {} LETTER {}"),
)
_SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ"
_WORD = re.compile(r"[\u0e00-\u0e7f]{1,5}|[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]{1,20}")
_NAME = re.compile(r"\b[a-z]{3,} ([A-Z][a-z]+ [A-Z][a-z]+)(?=,? [a-z]{3})")
Bands = dict[tuple[int, int], list[str]]


def length(text: str) -> int:
    """In words, which are estimated for scripts and markup without spaces."""
    return len(_WORD.findall(text))


def by_band(texts: Iterable[str], count: int) -> Bands:
    """Each band gets half as many texts as the one before it, since they take longer."""
    sized = [(length(text), text) for text in texts]
    return {
        (low, high): [text for words, text in sized if low <= words <= high][: count >> at]
        for at, (low, high) in enumerate(BANDS)
    }


def runs(sources: list[list[str]], joint: str, count: int) -> Bands:
    """Runs of neighbouring pieces, from the sources in turn, joined to each band's length."""
    rng, sources = random.Random(0), [pieces for pieces in sources if pieces]
    texts = []
    for at, (low, high) in enumerate(BANDS if sources else ()):
        for turn in range(2 * (count >> at)):
            pieces, wanted = sources[turn % len(sources)], rng.randint(low, (2 * low + high) // 3)
            run, start = [], rng.randrange(len(pieces))
            for piece in islice(pieces, start, None):
                if wanted > 0:
                    run.append(piece)
                    wanted -= length(piece)
            texts += [joint.join(run)] * (wanted <= 0)
    return by_band(dict.fromkeys(texts), count)


def styled(text: str, turn: int) -> str:
    """In one of eight alphabets that people use for decoration."""
    return text.translate(_alphabets()[turn % len(_alphabets())])


@cache
def _alphabets() -> list[dict[int, int]]:
    def letter(name: str, plain: str) -> str:
        case = "CAPITAL" if plain.isupper() else "SMALL"
        return unicodedata.lookup(name.format(case, plain.upper()))

    written = ["".join(letter(name, plain) for plain in ascii_letters) for name in _LETTER_NAMES]
    small = str.maketrans(ascii_lowercase, _SMALL_CAPITALS)
    return [small, *(str.maketrans(ascii_letters, letters) for letters in written)]


@cache
def kinds(data: Path, split: str, count: int) -> dict[str, Bands]:
    """HTML, places and other languages come from the system's manuals and translations."""

    def texts(name: str) -> list[str]:
        rows = read_rows(data / "en" / name / f"{'dev' if split == 'dev' else 'train'}.jsonl.gz")
        return [row["text"] for row in random.Random(0).sample(rows, len(rows))]

    def half(paths: Iterable[Path]) -> list[Path]:
        own = sorted(paths)[split == "dev" :: 2]
        return random.Random(0).sample(own, len(own))

    def lines(paths: Iterable[Path]) -> list[list[str]]:
        files = (path for path in half(paths) if path.is_file())
        return [path.read_text(errors="replace").splitlines() for path in islice(files, count)]

    def messages(language: str) -> list[str]:
        files = half(_SYSTEM.glob(f"locale/{language}/LC_MESSAGES/[!i]*.mo"))[:6]
        found = (text for file in files for _, text in _translations(file))
        return [text for text in found if len(text) > 20]

    people = _NAME.findall(" ".join(texts("ag-news")))
    regions = _SYSTEM.glob("locale/fr/LC_MESSAGES/iso_3166-2.mo")
    places = [name for file in regions for name, _ in _translations(file)][split == "dev" :: 2]
    return {
        **{name: by_band(texts(name), count) for name in ("long-forum", "long-mail", "long-docs")},
        "code": runs(lines(Path(sysconfig.get_path("stdlib")).glob("*.py")), "\n", count),
        "HTML": runs(lines(_SYSTEM.glob("doc/**/*.html")), "\n", count),
        "names": runs([list(dict.fromkeys(people)), places], ", ", count),
        "other languages": runs(list(map(messages, LANGUAGES)), " ", count),
    }


def _translations(file: Path) -> Iterator[tuple[str, str]]:
    with file.open("rb") as stream:
        catalogue = gettext.GNUTranslations(stream)._catalog
    return ((key, text) for key, text in catalogue.items() if key and isinstance(key, str))
