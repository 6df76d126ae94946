import inure
from inure.cli import options, output


def catalogue(as_json: options.Json = False) -> None:
    """Name the methods, attacks, suites and edits."""
    from inure.workflows.list import descriptions

    if as_json:
        output.print_json(inure.list())
        return
    for kind, described in descriptions().items():
        print(f"{kind}:")
        width = max(map(len, described), default=0)
        for name, description in described.items():
            print(f"  {name:<{width}}  {description}")
