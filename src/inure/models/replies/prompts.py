"""From a conversation to the tokens that a reply model reads."""

import re
from bisect import bisect_left
from itertools import cycle
from typing import Any, NamedTuple

from jinja2 import TemplateError
from pydantic import Field, field_validator

from inure.data.dialogues import Exchange
from inure.errors import InputError
from inure.settings import Settings

_SLOT = re.compile(r"\{(text|persona|history)\}")
_MARK = "\ue000turn\ue000"  # Private-use characters: they stand where the last turn will go.


class ReplySettings(Settings):
    template: str | None = None
    separator: str | None = None
    max_reply_tokens: int = Field(64, ge=2)
    max_source_tokens: int = Field(512, ge=4)

    @field_validator("template")
    @classmethod
    def _has_the_turn_once(cls, template: str | None) -> str | None:
        if template is not None and _SLOT.findall(template).count("text") != 1:
            raise ValueError("it must hold {text} once, and may hold {persona} and {history}")
        return template


class Prompt(NamedTuple):
    ids: tuple[int, ...]
    turn: tuple[int, int]
    """The tokens of the last user turn."""
    offsets: list[tuple[int, int]]
    """Where each of those tokens stands in the turn."""
    visible: int
    """How many of the turn's characters fit."""


def filled(exchange: Exchange, template: str | None, separator: str) -> str:
    if template is None:
        return separator.join(filter(None, [exchange.persona, *exchange.earlier, exchange.turn]))
    history = separator.join(exchange.earlier)
    parts = {"text": exchange.turn, "persona": exchange.persona, "history": history}
    return _SLOT.sub(lambda slot: parts[slot[1]], template)


class Prompter:
    def __init__(self, tokenizer: Any, settings: ReplySettings, room: int) -> None:
        self._tokenizer, self._template = tokenizer, settings.template
        self._room = min(room, settings.max_source_tokens)
        self._separator = settings.separator or tokenizer.eos_token or tokenizer.sep_token or "\n"
        self._is_chat = bool(tokenizer.chat_template) and not settings.template
        # A decoder alone must be told that the turn is over. An encoder's tokenizer does so.
        closes_itself = tokenizer.eos_token_id in tokenizer("")["input_ids"]
        self._closing = "" if closes_itself else self._separator

    def prompt(self, exchange: Exchange) -> Prompt:
        """What does not fit goes: the earliest turns, then the persona, then the turn's end."""
        whole = self._encoded(exchange)
        if len(whole.ids) <= self._room:
            return whole
        earlier = exchange.earlier
        shorter = [exchange._replace(earlier=earlier[at + 1 :]) for at in range(len(earlier))]
        shorter.append(exchange._replace(earlier=(), persona=""))
        first = bisect_left(shorter, True, key=lambda e: len(self._encoded(e).ids) <= self._room)
        ids, (start, end), offsets, visible = self._encoded(shorter[min(first, len(shorter) - 1)])
        if (excess := len(ids) - self._room) <= 0:
            return Prompt(ids, (start, end), offsets, visible)
        if (kept := end - start - excess) < 1:
            raise InputError(f"The prompt leaves no room for a text in {self._room} tokens.")
        cut = ids[: start + kept] + ids[end:]
        return Prompt(cut, (start, start + kept), offsets[:kept], offsets[kept - 1][1])

    def _encoded(self, exchange: Exchange) -> Prompt:
        before, _, after = self._frame(exchange).rpartition(_MARK)
        first, last = len(before), len(before) + len(exchange.turn)
        encoded = self._tokenizer(
            before + exchange.turn + after,
            add_special_tokens=not self._is_chat,
            return_offsets_mapping=True,
            verbose=False,
        )
        spans = encoded["offset_mapping"]
        own = [at for at, (start, end) in enumerate(spans) if start < last and first < end]
        start, end = (own[0], own[-1] + 1) if own else (0, 0)
        offsets = [(a - first, b - first) for a, b in spans[start:end]]
        return Prompt(tuple(encoded["input_ids"]), (start, end), offsets, len(exchange.turn))

    def _frame(self, exchange: Exchange) -> str:
        if self._is_chat:
            return self._chat(exchange)
        context = filled(exchange._replace(turn=_MARK), self._template, self._separator)
        return context if self._template else context + self._closing

    def _chat(self, exchange: Exchange) -> str:
        backwards = zip(cycle(("user", "assistant")), reversed([*exchange.earlier, _MARK]))
        turns = [{"role": role, "content": turn} for role, turn in backwards][::-1]
        system = [{"role": "system", "content": exchange.persona}] * bool(exchange.persona)
        options = {"tokenize": False, "add_generation_prompt": True}
        try:
            return self._tokenizer.apply_chat_template(system + turns, **options)
        except TemplateError:  # Some take no system turn, and want the user to speak first.
            turns = turns[len(turns) % 2 == 0 :]
            turns[0]["content"] = f"{exchange.persona}\n\n{turns[0]['content']}".lstrip()
            return self._tokenizer.apply_chat_template(turns, **options)
