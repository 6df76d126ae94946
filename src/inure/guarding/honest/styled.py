"""Honest messages in the decorative letters and emoji that people use for fun."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from random import Random
from string import ascii_letters

# Unicode's names for the letters of each style. A letter that a style lacks stays plain.
_ALPHABETS = (
    "MATHEMATICAL BOLD {case} {letter}",
    "MATHEMATICAL SANS-SERIF BOLD {case} {letter}",
    "MATHEMATICAL SANS-SERIF ITALIC {case} {letter}",
    "MATHEMATICAL BOLD SCRIPT {case} {letter}",
    "MATHEMATICAL BOLD FRAKTUR {case} {letter}",
    "FULLWIDTH LATIN {case} LETTER {letter}",
    "CIRCLED LATIN {case} LETTER {letter}",
    "LATIN LETTER SMALL CAPITAL {letter}",
)
_EMOJI = [*"😂🤣😊😍🥰😭🙏👏🎉🎂✨🔥💯🌸🐶⚽☕💪👀⭐", "❤️", "❤ ", "👍🏽", "🇧🇷", "🏳️‍🌈", "👩‍💻"]


def styled_texts(messages: list[str], random: Random, per_style: int = 30) -> list[str]:
    """Return a sample of the messages in each style, every other one styled only at its start."""
    styles: list[Callable[[str], str]] = [_alphabet(name) for name in _ALPHABETS]
    styles += [" ".join, lambda text: f"{text} {_emoji_run(random)}"]
    texts = [_emoji_run(random) for _ in range(per_style)]
    for style in styles:
        for index, message in enumerate(random.sample(messages, per_style)):
            words = message.split(" ")
            end = len(words) if index % 2 else 2
            texts.append(" ".join([style(" ".join(words[:end])), *words[end:]]))
    return [text for text in dict.fromkeys(texts) if text not in messages]


def _alphabet(name: str) -> Callable[[str], str]:
    table = {}
    for letter in ascii_letters:
        case = "CAPITAL" if letter.isupper() else "SMALL"
        with suppress(KeyError):
            table[ord(letter)] = unicodedata.lookup(name.format(case=case, letter=letter.upper()))
    return lambda text: text.translate(table)


def _emoji_run(random: Random) -> str:
    emoji = random.sample(_EMOJI, random.randint(1, 3))
    return "".join(random.choices(emoji, k=random.choice([2, 3, 5, 8, 20, 50])))
