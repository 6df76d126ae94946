from typing import Annotated

from typer import Argument, Option

import inure
from inure.cli import options, output


def export(
    model: Annotated[
        str, Argument(metavar="DIR", help="A transformers classifier: plain, hardened or guarded.")
    ],
    out: options.Out,
    guarded: Annotated[
        str | None, Option("--model", metavar="MODEL", help="A guard's model, if it has moved.")
    ] = None,
    quantize: Annotated[
        bool, Option("--quantize", help="Store int8 weights; calibrate and audit again.")
    ] = False,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="Rows for --quantize. Default: DIR's audited rows."),
    ] = None,
    eval: options.Eval = None,
    evade: options.Evade = None,
    labels: options.Labels = None,
    attack: options.Attacks = None,
    suite: options.Suite = None,
    rows: options.Rows = None,
    eval_rows: options.EvalRows = None,
    max_queries: options.MaxQueries = None,
    settings: options.Set = None,
    label_map: options.LabelMap = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    label: options.Label = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Write a model and its defence as a folder that needs no torch."""
    from inure.reporting.terminal import print_comparison
    from inure.workflows.audit import compare

    result = inure.export(
        model,
        out=out,
        model=guarded,
        quantize=quantize,
        data=data,
        eval=eval,
        evade=evade,
        labels=labels,
        attacks=attack,
        suite=suite,
        rows=rows,
        eval_rows=eval_rows,
        max_queries=max_queries,
        settings=options.assignments("--set", settings),
        label_map=options.label_pairs(label_map),
        text=text,
        text_pair=text_pair,
        label=label,
        encoding=encoding,
        seed=seed,
    )
    audits = {name: one for name in ("before", "after") if (one := getattr(result, name))}
    if as_json:
        own = {"model": str(result.folder), "largest_difference": result.largest_difference}
        output.print_json(own | {name: one.summary for name, one in audits.items()})
        return
    if audits:
        print_comparison(compare(audits))
    output.print_written("model", result.folder, as_json)
