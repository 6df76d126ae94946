"""The command line: parse, call the library, print. Nothing heavy is imported before a call."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import inure
from inure.cli import catalogue, generator, graph, lines, runs, shipping, training
from inure.cli.pipes import outlasting_its_reader
from inure.environment import on_path
from inure.errors import InputError
from inure.packages import naming_the_install
from inure.processes import rank
from inure.text.escaping import visible

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help="Audit a text model under attack, harden it and prove the gain.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(runs.demo, runs.audit, runs.guard, runs.harden, lines.scan, shipping.export, shipping.serve),
    *(runs.report, runs.rescore, lines.predict, lines.perturb, lines.restore),
    *(training.pretrain, training.study),
):
    app.command()(command)
app.add_typer(generator.app, name="generator")
app.add_typer(graph.app, name="graph")
app.command("list")(catalogue.catalogue)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"inure {inure.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports and word lists make a million objects that stay. By default the collector walks them
    # again and again, and once more at the exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    sys.stdout, sys.stderr = map(outlasting_its_reader, (sys.stdout, sys.stderr))
    if rank():
        sys.stdout = io.TextIOWrapper(io.BytesIO())  # The first process prints the results.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For terminals that are not UTF-8.
    try:
        # The path is for what a user's module or pickle imports late.
        with on_path(), naming_the_install():
            app(prog_name="inure")
    except (InputError, OSError) as error:
        print(visible(f"Error: {error}"), file=sys.stderr)
        sys.exit(2)
