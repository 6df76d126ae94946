"""Links, mail addresses and file names, which are not prose in any language."""

from typing import Any

import regex

from inure.text.spans import Texts, Word

ADDRESS = regex.compile(
    r"""
    (?<![\w.+-]) (?:
        (?:[a-z][a-z0-9+]{1,15}://|www\.)\S+
      | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}
      | (?:[\w-]{1,63}\.){1,8}
        (?:com|org|net|edu|gov|info|biz|io|co|uk|de|cn|ru|ly|tv|ai|app|dev|xyz|example
          |txt|csv|json|pdf|html|py|exe|jpg|png)\b(?:/\S*)?
    )
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
HANDLE = regex.compile(r"(?<=(?<!\w)[@#])\w+")
"""The name of a user or a hashtag, without its sign."""


def words_outside_addresses(word: Any, texts: Texts) -> list[Word]:
    """The matches of the pattern `word`, which must match no digit."""
    words = []
    for segment, text in enumerate(texts):
        if "." in text or "://" in text:  # Every address has one, and the search is slow.
            text = ADDRESS.sub(lambda match: "0" * len(match[0]), text)
        words += [
            Word(match[0], match.start(), match.end(), segment) for match in word.finditer(text)
        ]
    return words
