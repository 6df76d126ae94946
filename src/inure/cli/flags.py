"""How flags join a command, and reach it as the library's keywords."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

import inure
from inure.cli.options import FLAGS, Flag
from inure.errors import InputError

Command = Callable[..., None]

TEXT_FLAGS = ("rows", "text", "text_pair", "encoding")
"""Every command that reads texts from a table has these."""
_NO_TABLES = ("out", "settings")


def with_flags(*names: str, **reworded: str) -> Callable[[Command], Command]:
    """Add these flags to a command's own parameters, and --sheet if it reads a table.

    `reworded` holds more flags, each with a help of the command's own.
    """
    wanted = {*names, *reworded, *["sheet"] * ("encoding" in names)}
    flags = {name: FLAGS[name] for name in sorted(wanted, key=list(FLAGS).index)}
    flags |= {name: FLAGS[name]._replace(help=own) for name, own in reworded.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(sheet: str | None = None, **given: Any) -> None:
            given = given if sheet is None else _with_sheet(given, sheet)
            parsed = {name: flag.parse(given[name]) for name, flag in flags.items() if flag.parse}
            command(**given | parsed)

        own = signature(command).parameters
        parameters = [
            *(one for one in own.values() if one.name not in (*flags, "keywords")),
            *map(_parameter, flags, flags.values()),
        ]
        parameters.sort(key=lambda one: one.name == "as_json")
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        kind = Parameter.KEYWORD_ONLY
        vars(run)["__signature__"] = Signature([one.replace(kind=kind) for one in parameters])
        return run

    return decorate


def _parameter(name: str, flag: Flag) -> Parameter:
    def names(incomplete: str) -> list[str]:
        return [one for one in inure.list()[flag.choices] if one.startswith(incomplete)]

    spelling, _, metavar = flag.usage.partition(" ")
    option = Option(
        spelling,
        metavar=metavar or None,
        help=flag.help,
        min=0 if flag.is_share else None,
        max=1 if flag.is_share else None,
        autocompletion=names if flag.choices else None,
    )
    annotation: object = Annotated[flag.kind, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=flag.default, annotation=annotation)


def _with_sheet(given: dict[str, Any], sheet: str) -> dict[str, Any]:
    """The library takes a sheet as `book.xlsx#NAME`."""

    def on_sheet(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(on_sheet, value))
        is_workbook = isinstance(value, str) and value.lower().endswith(".xlsx")
        return f"{value}#{sheet}" if is_workbook else value

    named = {key: value if key in _NO_TABLES else on_sheet(value) for key, value in given.items()}
    if named == given:
        raise InputError("--sheet is for an .xlsx file, and none is given. Leave it out.")
    return named
