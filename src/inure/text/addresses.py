"""Links, mail addresses and file names, which are not prose in any language."""

import regex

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
