"""`--sheet`, added to every command that reads a table."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option, Typer

from inure.errors import InputError

_Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="The sheet to read, in an xlsx file.")
]
_NO_TABLES = ("out", "settings")


def add_sheet_option(app: Typer) -> None:
    for command in app.registered_commands:
        if command.callback and "encoding" in inspect.signature(command.callback).parameters:
            command.callback = _with_sheet(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            add_sheet_option(group.typer_instance)


def _with_sheet(command: Callable[..., Any]) -> Callable[..., Any]:
    """The library takes a sheet as `book.xlsx#NAME`."""

    @wraps(command)
    def run(sheet: str | None = None, **given: Any) -> Any:
        if sheet is None:
            return command(**given)
        named = {k: v if k in _NO_TABLES else _on_sheet(v, sheet) for k, v in given.items()}
        if named == given:
            raise InputError("--sheet is for an .xlsx file, and none is given. Leave it out.")
        return command(**named)

    signature = inspect.signature(command)
    own = list(signature.parameters.values())
    at = list(signature.parameters).index("encoding")
    own.insert(at, own[at].replace(name="sheet", annotation=_Sheet, default=None))
    vars(run)["__signature__"] = signature.replace(parameters=own)
    run.__annotations__ = command.__annotations__ | {"sheet": _Sheet}
    return run


def _on_sheet(value: Any, sheet: str) -> Any:
    if isinstance(value, list):
        return [_on_sheet(one, sheet) for one in value]
    is_workbook = isinstance(value, str) and value.lower().endswith(".xlsx")
    return f"{value}#{sheet}" if is_workbook else value
