from pathlib import Path

import inure
from inure.cli import options, output


def audit(
    model: options.AnyModel,
    data: options.Labelled,
    out: options.Out,
    attack: options.Attacks = None,
    suite: options.Suite = None,
    target: options.Target = None,
    evade: options.Evade = None,
    threshold: options.Threshold = None,
    false_positive_rate: options.FalsePositiveRate = None,
    labels: options.Labels = None,
    prompt: options.Prompt = None,
    guarded: options.Guarded = None,
    api: options.Api = None,
    header: options.Headers = None,
    rows: options.Rows = None,
    max_queries: options.MaxQueries = None,
    fail_under: options.FailUnder = None,
    min_recall: options.MinRecall = None,
    max_false_positive_rate: options.MaxFalsePositiveRate = None,
    baseline: options.Baseline = None,
    settings: options.Set = None,
    graph: options.Graph = None,
    label_map: options.LabelMap = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    label: options.Label = None,
    response: options.Response = None,
    adversarial: options.Adversarial = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    device: options.Device = None,
    resume: options.Resume = False,
    as_json: options.Json = False,
) -> None:
    """Attack a model and report how it breaks."""
    from inure.results.run import REPORT
    from inure.workflows.audit import compare
    from inure.workflows.gates import Gates

    gates = Gates(fail_under, min_recall, max_false_positive_rate, baseline)
    gates.check_usage(evade is not None, bool(labels))
    result = inure.audit(
        model,
        data,
        out=out,
        attacks=attack,
        suite=suite,
        target=target,
        evade=evade,
        threshold=options.thresholds(threshold),
        false_positive_rate=false_positive_rate,
        labels=labels,
        prompt=prompt,
        guarded=guarded,
        api=api,
        headers=header,
        rows=rows,
        max_queries=max_queries,
        settings=options.assignments("--set", settings),
        graph=graph,
        label_map=options.label_pairs(label_map),
        text=text,
        text_pair=text_pair,
        label=label,
        response=response,
        adversarial=adversarial,
        encoding=encoding,
        seed=seed,
        device=device,
        resume=resume,
    )
    output.print_result(compare({"model": result}), result.summary, as_json, Path(out, REPORT))
    output.enforce(gates, result)
