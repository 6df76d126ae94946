"""Decorative alphabets, written down from what "fancy text" looks like.

They owe nothing to Unicode's names or its list of confusables, which the restorer reads.
"""

import string
from random import Random

from inure.languages.base import Language
from inure.languages.english.words import respelt
from inure.perturbations.disguises.withheld import WITHHELD, WITHHELD_FOR


def _from(first: int) -> str:
    return "".join(chr(first + at) for at in range(26))


def _table(alphabet: str) -> dict[str, str]:
    return dict(zip(string.ascii_lowercase, alphabet, strict=True))


_FLAGS = _from(0x1F1E6)
_COMMON = (
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ",
    "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖqʳˢᵗᵘᵛʷˣʸᶻ",
    "αв¢∂єƒgнιjкℓмησρqяѕтυνωχуz",
    "ДБCDЭFGНЇJКLМИФРQЯЅТЦVШЖЧZ",
    "ąƀƈđɇƒǥħɨɉƙłɱŋøƥɋɍşŧʉʋẅẋɏƶ",
    "ΛBCDΣFGHIJKLMПӨPQЯƧƬUVЩXYZ",
    *map(_from, (0x1F130, 0x1F150, 0x1F170, 0x249C, 0x1F1E6, 0x1D586)),
)
_RARE = (
    "₳฿₵ĐɆ₣₲ⱧIJ₭Ⱡ₥₦Ø₱QⱤ₴₮ɄV₩ӾɎⱫ",
    "ᗩᗷᑕᗪᗴᖴǤᕼIᒍKᒪᗰᑎOᑭᑫᖇᔕTᑌᐯᗯ᙭Yᘔ",
    "αႦƈԃҽϝɠԋιʝƙʅɱɳσρϙɾʂƚυʋɯxყȥ",
)
_OPEN_TABLES = [
    {letter: new for letter, new in _table(alphabet).items() if new not in WITHHELD}
    for alphabet in _COMMON + _RARE
]
_FLIPPED = _table("ɐqɔpǝɟƃɥᴉɾʞlɯuodbɹsʇnʌʍxʎz") | dict(
    zip("абвгдежзиклмнопрстухчшэя", "ɐƍʚɹɓǝжεиʞvwноudɔɯʎхҺmєʁ", strict=True)
)
_FOR_CYRILLIC = {
    **{"а": "aα", "б": "6δ", "в": "Bß", "г": "rΓ", "д": "gΔ", "е": "eε", "з": "3ʒ", "и": "uυ"},
    **{"к": "kκ", "л": "Λʌ", "м": "Mʍ", "н": "Hʜ", "о": "oσ", "п": "nπ", "р": "pρ", "с": "cς"},
    **{"т": "Tτ", "у": "yγ", "ф": "φȹ", "х": "xχ", "ч": "4ɥ", "ш": "wɯ", "ь": "bƄ", "я": "ᴙ"},
}
# The Cyrillic letters that are written as a Latin one, and so share its look-alikes.
_LATIN_TWIN = dict(zip("авекмнорстухш", "abekmhopctyxw", strict=True))


def alphabet(word: str, rng: Random, language: Language) -> list[str]:
    """Small capitals, boxed or flag letters, a Greek or Cyrillic "font", and the like."""
    found = [_written(word, table) for table in rng.sample(_OPEN_TABLES, 3)]
    return [*found, "".join(rng.choice(_FOR_CYRILLIC.get(one.lower(), one)) for one in word)]


def upside_down(word: str, rng: Random, language: Language) -> list[str]:
    """The word turned on its head."""
    is_turnable = len(word) > 3 and set(word.lower()) <= _FLIPPED.keys()
    return [_written(word[::-1], _FLIPPED)] if is_turnable else []


def withheld(word: str, rng: Random, language: Language) -> list[str]:
    """Look-alikes that no defence of inure's lists: for one letter, for half, and for all."""
    letters = [_LATIN_TWIN.get(letter.lower(), letter.lower()) for letter in word]
    places = [at for at, letter in enumerate(letters) if letter in WITHHELD_FOR]
    if len(word) < 3 or not places:
        return []
    found = [
        respelt(word, chosen, lambda old: rng.choice(WITHHELD_FOR[_LATIN_TWIN.get(old, old)]))
        for chosen in (rng.sample(places, count) for count in (1, (len(places) + 1) // 2))
    ]
    return [*found, _written("".join(letters), _table(rng.choice(_RARE)))]


def _written(word: str, table: dict[str, str]) -> str:
    letters = (table.get(letter.lower(), letter) for letter in word)
    # Two flag letters side by side would be drawn as a flag.
    return "".join(letter + "\u200b" * (letter in _FLAGS) for letter in letters)
