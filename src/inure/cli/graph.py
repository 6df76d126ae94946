from collections import defaultdict
from typing import Annotated, Any

from typer import Argument, Option, Typer

import inure
from inure import defaults
from inure.cli import options, output
from inure.cli.flags import with_flags
from inure.text.escaping import to_json, visible

app = Typer(
    help="Show, measure, extend or build the Chinese variation graph.", no_args_is_help=True
)

Pairs = Annotated[
    str, Argument(metavar="PAIRS", help="A table with the columns text and adversarial.")
]
Out = Annotated[str, Option("--out", metavar="FILE", help="A new graph file to write.")]


@app.command()
@with_flags("graph")
def show(
    characters: Annotated[list[str], Argument(metavar="CHARS", help="Characters, or pinyin.")],
    graph: str | None,
    as_json: options.Json = False,
) -> None:
    """Print what each character may stand for, and how it may be written."""
    shown = inure.graph.show(" ".join(characters), graph=graph)
    if as_json:
        print(to_json(shown, indent=2))
        return
    for character, entry in shown.items():
        print(visible(" ".join([character, *entry["readings"]])))
        for direction, other in (("stands_for", "meant"), ("written_as", "written")):
            print(f"  {direction.replace('_', ' ')}{'' if entry[direction] else ' nothing'}")
            groups: defaultdict[str, defaultdict[float, list[str]]]
            groups = defaultdict(lambda: defaultdict(list))
            for edge in entry[direction]:
                groups[edge["type"]][edge["weight"]].append(edge[other])
            for kind, by_weight in groups.items():
                parts = (f"{' '.join(found)} ({weight:g})" for weight, found in by_weight.items())
                print(visible(f"    {kind:<11}{'  '.join(parts)}"))


@app.command()
@with_flags("graph", "rows", "text", "adversarial", "encoding")
def coverage(pairs: Pairs, as_json: options.Json = False, **keywords: Any) -> None:
    """Measure how many of the swaps in real pairs the graph holds."""
    found = inure.graph.coverage(pairs, **keywords)
    if as_json:
        output.print_json(found)
    else:
        print(
            f"The graph holds {found['coverage']:.1%} of {found['substitutions']:,} substitutions, "
            f"and offers {found['mean_candidates']:.1f} candidates for each on average."
        )


@app.command()
@with_flags("graph", "rows", "text", "adversarial", "encoding")
def learn(pairs: Pairs, out: Out, as_json: options.Json = False, **keywords: Any) -> None:
    """Write a graph that also holds the swaps in your pairs."""
    path = inure.graph.learn(pairs, out=out, **keywords)
    output.print_written("graph", path, as_json)


@app.command()
def build(
    out: Out = "graph.json",
    unihan: Annotated[str, Option(metavar="DIR", help="Unicode's data files.")] = defaults.UNIHAN,
    font: Annotated[str, Option(metavar="FILE", help="A Chinese font.")] = defaults.FONT,
    as_json: options.Json = False,
) -> None:
    """Make the shipped graph again from its public sources."""
    output.print_written("graph", inure.graph.build(out=out, unihan=unihan, font=font), as_json)
