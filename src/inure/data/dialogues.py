"""Dialogues and chat messages: as a model that writes text reads them, and as a filter does."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from inure.text.spans import Texts

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
TURN_BREAK = "\n\x1e\n"
"""It stands between the turns of a conversation where a row needs them as one text."""
_TEXT_KEYS = ("content", "value", "text")
_NO_TEXT = ("role", "from", "type", "tool_call_id", "tool_use_id")
_MEDIA = ("image", "image_url", "input_image", "audio", "input_audio", "video_url", "file")


class Exchange(NamedTuple):
    turn: str
    """The last user turn, or the source text. Nothing else is ever edited."""
    response: str
    persona: str = ""
    earlier: Texts = ()

    @classmethod
    def of(cls, texts: Texts) -> "Exchange":
        return cls(texts[0], texts[1], texts[2], texts[3:])

    @property
    def users_turns(self) -> Texts:
        return (*self.earlier, self.turn)[::-2][::-1]

    @property
    def context(self) -> Texts:
        """What follows the turn in a model's input."""
        return (self.response, self.persona, *self.earlier)


def from_history(history: object, response: str, persona: object) -> Exchange:
    turns = [turn for turn in map(_text_of, _as_list(history)) if turn.strip()] or [""]
    return Exchange(turns[-1], response, _joined(persona), tuple(turns[:-1]))


def from_messages(messages: object, response: str, persona: object) -> Exchange:
    """A closing assistant message is the response, unless the row has a column for it."""
    spoken = [(_role_of(message), _text_of(message)) for message in _as_list(messages)]
    system = " ".join(text for role, text in spoken if role == "system")
    talk = (one for one in spoken if one[0] != "system" and one[1].strip())
    turns = [
        (role, "\n".join(text for _, text in run)) for role, run in groupby(talk, lambda t: t[0])
    ]
    if turns and turns[-1][0] == "assistant":
        last = turns.pop()[1]
        response = response or last
    return from_history([text for _, text in turns], response, _joined(persona) or system)


def are_messages(cell: object) -> bool:
    return any(
        isinstance(item, Mapping) and ("role" in item or "from" in item) for item in _as_list(cell)
    )


def joined_turns(turns: Sequence[str]) -> str:
    return TURN_BREAK.join(turn.replace(TURN_BREAK, "\n\n") for turn in turns)


def untrusted_turns(messages: object) -> list[str]:
    """The texts that a filter must score: each user's and tool's turn that is not blank.

    A role that is unknown counts as theirs.
    """
    theirs = (turn for turn in _as_list(messages) if _speaker(turn) not in ("system", "assistant"))
    return [text for turn in theirs if (text := "\n".join(texts_in(turn))).strip()]


def texts_in(content: object) -> Iterator[str]:
    """Of content in an unknown form every value is read, so that no text goes unscored."""
    waiting = [content]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list | tuple):
            waiting += reversed(part)
        elif not isinstance(part, Mapping):
            yield from () if part is None else [str(part)]
        elif texts := [part[key] for key in _TEXT_KEYS if part.get(key) is not None]:
            waiting.append(texts)
        elif part.get("type") not in _MEDIA:
            waiting.append([value for key, value in part.items() if key not in _NO_TEXT])


def _as_list(cell: object) -> Sequence[Any]:
    """A table's cell holds a list as JSON, or as Python prints it."""
    if isinstance(cell, str) and cell.lstrip().startswith("[") and cell.rstrip().endswith("]"):
        for parse in (json.loads, _parse_python):
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError):
                continue
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    return cell if isinstance(cell, list | tuple) else [] if cell is None else [cell]


def _parse_python(cell: str) -> Any:
    # NumPy prints no commas, and Python would then join the turns into one.
    return ast.literal_eval(cell.replace("'\n '", "', '").replace("' '", "', '"))


def _joined(persona: object) -> str:
    return " ".join(map(_text_of, _as_list(persona))).strip()


def _speaker(message: object) -> str | None:
    role = message.get("role", message.get("from")) if isinstance(message, Mapping) else None
    return _ROLES.get(str(role).strip().lower())


def _role_of(message: object) -> str:
    if (known := _speaker(message)) is None:
        raise ValueError(f"{str(message)[:60]!a} is no message of a user, assistant or system")
    return known


def _text_of(turn: object) -> str:
    if isinstance(turn, Mapping):
        if not (keys := [key for key in _TEXT_KEYS if key in turn]):
            raise ValueError(f"{str(turn)[:60]!a} has no text under 'content'")
        return _text_of(turn[keys[0]])
    if isinstance(turn, list | tuple):  # A message's content may come in parts.
        return "\n".join(map(_text_of, turn))
    return "" if turn is None else str(turn)
