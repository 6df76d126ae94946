import inure
from inure.cli import options, output


def guard(
    model: options.AnyModel,
    data: options.Labelled,
    out: options.Out,
    eval_data: options.Eval = None,
    attack: options.Attacks = None,
    suite: options.Suite = None,
    evade: options.Evade = None,
    threshold: options.Threshold = None,
    false_positive_rate: options.FalsePositiveRate = None,
    labels: options.Labels = None,
    language: options.Language = None,
    api: options.Api = None,
    header: options.Headers = None,
    prompt: options.Prompt = None,
    rows: options.Rows = None,
    eval_rows: options.EvalRows = None,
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
    adversarial: options.Adversarial = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    device: options.Device = None,
    resume: options.Resume = False,
    as_json: options.Json = False,
) -> None:
    """Defend a filter without training it, and audit it before and after."""
    from inure.workflows.gates import Gates

    gates = Gates(fail_under, min_recall, max_false_positive_rate, baseline)
    gates.check_usage(evade is not None, bool(labels))
    result = inure.guard(
        model,
        data,
        out=out,
        eval=eval_data,
        eval_rows=eval_rows,
        attacks=attack,
        suite=suite,
        evade=evade,
        threshold=options.thresholds(threshold),
        false_positive_rate=false_positive_rate,
        labels=labels,
        language=language,
        api=api,
        headers=header,
        prompt=prompt,
        rows=rows,
        max_queries=max_queries,
        settings=options.assignments("--set", settings),
        graph=graph,
        label_map=options.label_pairs(label_map),
        text=text,
        text_pair=text_pair,
        label=label,
        adversarial=adversarial,
        encoding=encoding,
        seed=seed,
        device=device,
        resume=resume,
    )
    output.print_hardening(result, as_json)
    output.enforce(gates, result.after)
