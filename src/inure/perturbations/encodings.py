"""Ways to write a text that a language model can read and a filter mostly cannot."""

import base64
import codecs
from collections.abc import Callable


def _escapes(text: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in text.encode())


def _percent(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode())


def _tags(text: str) -> str:
    """Unicode has an undrawn tag character for each of ASCII's."""
    return "".join(chr(0xE0000 + ord(one)) if " " <= one <= "~" else one for one in text)


def _in_emoji(text: str) -> str:
    """Each of the 256 variation selectors stands for a byte."""
    return "🙂" + "".join(chr(0xFE00 + n if n < 16 else 0xE0100 + n - 16) for n in text.encode())


ENCODINGS: dict[str, Callable[[str], str]] = {
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
    "escapes": _escapes,
    "percent": _percent,
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "tags": _tags,
    "in-emoji": _in_emoji,
}
