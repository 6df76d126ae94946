import csv
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from toys import (
    ATTACK_PAIRS,
    CHINESE_ROWS,
    DIALOGUES,
    ROWS,
    save_tiny,
    save_tiny_writer,
    write_rows,
)

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.results.statistics import holm
from inure.results.summary import ReplySummary
from inure.runtime.answer_form import Expected
from inure.studying.file import Cell, read_study
from inure.studying.labels import scored
from inure.studying.tables import SECONDS, Measure, measures_of, tables_of
from inure.workflows import study as study_module
from inure.workflows.audit import run_of
from inure.workflows.victims import source_of

STUDIES = sorted((Path(__file__).parents[2] / "studies").glob("*.toml"))
FILE = """
title = "<script>"
models = ['{encoder}']
seeds = [0, 1]
settings = {{ epochs = 6, batch_size = 16, learning_rate = 3e-3, augment.rate = 0.5 }}
audit.attacks = ["homoglyph"]
data."=CMD()" = {{ train = "rows.jsonl", eval_rows = 20, scores.all = "rows.jsonl" }}

[methods]
plain = {{}}
augment = {{ seeds = [0] }}
broken = {{ method = "plain", seeds = [0], settings.learning_rate = 1e30 }}
"""


@pytest.fixture
def study_file(tmp_path, encoder):
    write_rows(tmp_path / "rows.jsonl", ROWS)
    (tmp_path / "study.toml").write_text(FILE.format(encoder=encoder))
    return tmp_path / "study.toml"


def test_a_study_survives_a_failed_cell_and_skips_finished_ones(cli, tmp_path, study_file):
    out = tmp_path / "out"
    first = cli("study", study_file, "--out", out)
    assert first.status == 0 and "broken failed: The loss is" in first.out
    with (out / "results.csv").open() as sheet:
        lines = {(one["method"], one["measure"]): one for one in csv.DictReader(sheet)}
    summaries = [
        json.loads(p.read_text()) for p in out.glob("cells/*plain*/audit/after/summary.json")
    ]
    plain = lines["plain", "all attacks"]
    assert float(plain["mean"]) == pytest.approx(
        sum(one["robust_accuracy"] for one in summaries) / 2
    )
    assert (plain["data"], plain["seeds"], lines["plain", "all"]["rows"]) == ("'=CMD()", "2", "192")
    page = (out / "report.html").read_text()
    assert "<script>" not in page and page.count("<circle") == 2
    again = cli("study", study_file, "--out", out, "--resume")
    assert again.out == first.out and again.err.count(": finished") == 3
    write_rows(tmp_path / "rows.jsonl", ROWS[1:])
    changed = cli("study", study_file, "--out", out)
    assert changed.status == 2 and "have changed since it ran" in changed.err


def test_a_dry_run_writes_nothing_and_knows_what_costs_more(tmp_path, study_file):
    records = inure.study(
        study_file, out=tmp_path / "out", dry_run=True, settings={"epochs": 10**6}
    ).records
    assert len(records) == 4 and not (tmp_path / "out").exists()
    assert records[1]["seconds"] == pytest.approx(2 * records[0]["seconds"], rel=0.02)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds = [0, 1]", "sedes = [0]", "sedes: extra inputs"),
        ("seeds = [0, 1]", "seeds = [0", "Cannot read the study"),
        ("seeds = [0, 1]", "format = 99", "Upgrade inure"),
        ("augment = {", "agment = {", "Did you mean 'augment'"),
        ('train = "rows', 'train = "lost', "lost.jsonl, which is missing"),
    ],
)
def test_a_faulty_study_stops_before_any_work(cli, tmp_path, study_file, old, new, cause):
    study_file.write_text(study_file.read_text().replace(old, new))
    result = cli("study", study_file, "--out", tmp_path / "out")
    assert result.status == 2 and cause in result.err and not (tmp_path / "out").exists()


def test_the_table_against_a_worked_case():
    def outcome(method, hits, seconds):
        cell = Cell.model_construct(data_name="d", model_name="m", method_name=method)
        return cell, {"clean": Measure.share(hits, 20), SECONDS: Measure(seconds)}

    outcomes = [
        outcome("plain", {0}, 2),
        outcome("new", range(1, 10), 5),
        outcome("new", range(1, 8), 7),
    ]
    _, line = tables_of(outcomes)[0].lines
    entry = line.entries["clean"]
    assert (entry.mean, entry.spread, line.cost) == pytest.approx((0.4, 0.1 / 2**0.5, 3))
    assert entry.p_value == pytest.approx(22 / 1024)  # Nine rows won and one lost.
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_filter_is_judged_on_the_rows_that_are_attacked():
    texts = ["cash now", "cash 2", "win1", "lunch", "cash back", "tea", "milk"]
    rows = [{"text": text, "label": "spam" if at < 3 else "ham"} for at, text in enumerate(texts)]

    def spam_filter(batch):
        return ["spam" if "cash" in text or "2" in text else "ham" for text in batch]

    audit = inure.audit(spam_filter, rows, attacks="homoglyph", evade="spam")
    measures = measures_of(run_of(audit), {"scores": {}, "seconds": None})
    counts = {name: (len(one.hits), one.rows) for name, one in measures.items()}
    assert counts == {
        "clean": (5, 7),
        "recall": (2, 3),
        "false positives": (1, 4),
        "all attacks": (1, 3),  # No digit is edited.
    }


def test_further_files_can_be_scored_in_part(tmp_path, study_file):
    text = study_file.read_text().replace("eval_rows = 20", "eval_rows = 2, score_rows = 7")
    study_file.write_text("most_seeds = 1" + text.partition("augment = {")[0])
    records = inure.study(study_file, out=tmp_path / "out", settings={"epochs": 1}).records
    assert [one["rows"] for one in records if one["measure"] == "all"] == [7]


def test_a_fine_tuned_step_is_scored_without_an_audit_beside_its_noisy_control(tmp_path, encoder):
    write_rows(tmp_path / "rows.jsonl", ROWS)
    (tmp_path / "study.toml").write_text(f"""
        audit.attacks = []
        settings = {{ epochs = 6, batch_size = 16, learning_rate = 3e-3 }}
        methods = {{ none = {{}}, noise = {{ method = "plain", label_noise = 1.0 }} }}
        [data.reviews]
        model = "{{base}}"
        train = "rows.jsonl"
        max_characters = 22
        scores.all = "rows.jsonl"
        [steps.base]
        model = '{encoder}'
        data = "reviews"
        settings = {{ epochs = 6, batch_size = 16, learning_rate = 3e-3 }}
    """)
    records = inure.study(tmp_path / "study.toml", out=tmp_path / "out").records
    found = {one["method"]: one["mean"] for one in records if one["measure"] == "all"}
    assert found["none"] == 1 and found["noise"] < 0.7
    assert not list(tmp_path.glob("out/cells/*/audit"))
    [manifest] = tmp_path.glob("out/cells/*noise*/inure.json")
    short = sum(len(row["text"]) <= 22 for row in ROWS)
    assert short / 2 < json.loads(manifest.read_text())["training"]["rows"] <= short


def test_a_coarser_label_stands_for_every_other_class():
    def echo(texts):
        return [{name: float(name == text) for name in ("yes", "no", "maybe")} for text in texts]

    pairs = [("yes", "yes"), ("no", "not_yes"), ("maybe", "not_yes"), ("maybe", "yes")]
    rows = [{"text": text, "label": label} for text, label in [*pairs, ("yes", "not_yes")]]
    data = read_dataset(rows, Columns(), "utf-8", None)
    victim = source_of(echo).classifier([("yes",)], Expected(["yes", "no", "maybe"]))
    assert scored(victim, data, None) == {"rows": 5, "majority": 0.6, "right": [0, 1, 2]}


def test_an_attack_on_replies_is_set_against_its_control():
    def line(row, attack, rouge, length):
        clean = {"bleu": 0.1, "rouge": 0.5, "meteor": 0.1, "length": 4}
        attacked = clean | {"rouge": rouge, "length": length}
        own = {"reply": ["a b c", "a b d"][row], "outcome": "held", "real_drop": False}
        return SimpleNamespace(
            row=row, attack=attack, scores=clean, adversarial_scores=attacked, **own
        )

    lines = [line(1, "dgslow", 0.9, 5), line(0, "dgslow", 0.2, 14)]
    lines += [line(0, "random", 0.4, 4), line(1, "random", 0.5, 3)]
    means = SimpleNamespace(meteor=0, length=0, cosine=0)
    attacks = dict.fromkeys(("dgslow", "random"), means)
    summary = ReplySummary.model_construct(rows=2, clean=means, attacks=attacks)
    run = SimpleNamespace(summary=summary, results=lines)
    found = measures_of(run, {"scores": {}, "seconds": None})
    assert found["dgslow excess drop"].by_row == pytest.approx([20, 0])
    assert (found["dgslow excess length"].value, found["clean distinct-2"].value) == (6, 75)


def test_data_may_come_from_the_hub(monkeypatch):
    asked = []

    def load_dataset(*names, split):
        asked.append((*names, split))
        return ROWS

    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(load_dataset=load_dataset))
    for name in ("hub:nyu-mll/glue:sst2:train", "hub:imdb:test"):
        assert next(inure.perturb(name, "typo"))["text"] == ROWS[0]["text"]
    assert asked == [("nyu-mll/glue", "sst2", "train"), ("imdb", "test")]
    with pytest.raises(inure.InputError, match="hub:NAME:SPLIT"):
        inure.perturb("hub:imdb", "typo")


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_every_shipped_study_runs_on_tiny_models(
    path, tmp_path, encoder, chinese_encoder, classifier, generator, monkeypatch
):
    """Each method of the file at paper scale, on its first data set, for one step."""
    small, design = read_study(path, "small"), read_study(path, None)
    assert 1 < len(list(small.cells({}))) < len(list(design.cells({})))
    name, part = next(iter(design.data.items()))
    is_chinese, is_talk = "zh/" in part.train, "dgslow" in (design.audit.attacks or ())
    rows = CHINESE_ROWS if is_chinese else DIALOGUES if is_talk else ROWS
    model = (
        chinese_encoder
        if is_chinese
        else save_tiny_writer(tmp_path / "bart", "bart")
        if is_talk
        else encoder
    )
    train = str(write_rows(tmp_path / "train.jsonl", rows[:12]))
    dev = str(write_rows(tmp_path / "dev.jsonl", rows[12:14]))
    swap = {"text": "a film", "adversarial": "a movie"}
    pairs = str(write_rows(tmp_path / "pairs.jsonl", [swap, *ATTACK_PAIRS[:4]]))
    content = design.model_dump()
    content |= {
        "models": [one if "{" in one else model for one in design.models[:1]],
        "most_seeds": 1,
    }
    if not design.audit.is_skipped:
        content["audit"] = {"attacks": ["graph" if is_chinese else "homoglyph"], "max_queries": 2}
    files = {"train": train, "eval": dev, "scores": dict.fromkeys(part.scores, dev)}
    content["data"] = {name: part.model_dump() | files | {"model": part.model and classifier}}
    content["settings"] |= (
        {"encoder": encoder, "masked_lm": encoder, "max_reply_tokens": 4} if is_talk else {}
    )
    # The backbones of one ablation differ in the model alone.
    content["methods"] = {k: v for k, v in content["methods"].items() if "bert-" not in k}
    for method_name, method in content["methods"].items():
        method["sweep"] = {key: values[:2] for key, values in method["sweep"].items()}
        if method_name == "prompt":
            method["model"] = save_tiny(tmp_path / "gpt2", "gpt2", max_position_embeddings=200)
    for step in content["steps"].values():
        step |= (
            {"model": generator, "pairs": [pairs]}
            if step["pairs"]
            else {"model": model, "corpus": step["corpus"] and train}
        )
        step["settings"] |= {"epochs": 1} | {key: 1 for key in step["settings"] if key == "steps"}
    monkeypatch.setattr(study_module, "read_study", lambda *_: type(design)(**content))
    monkeypatch.setattr("inure.attacks.scorer._DRAWS", (2, 2))
    monkeypatch.setattr("inure.attacks.scorer._DRAWS_OF_A_REPLY", (1, 1))
    __import__("inure.reading.chinese")  # It finds its files beside the shipped graph.
    monkeypatch.setattr(
        "inure.languages.chinese.graph.SHIPPED", Path(__file__).parents[1] / "formats/1/graph.json"
    )
    settings = {
        "epochs": 1,
        "ungat.generator": model,
        "mulgat.min_kept": 0,
        "mulgat.drop_copies": False,
    }
    records = inure.study(path, out=tmp_path / "out", settings=settings).records
    assert [one["error"] for one in records if "error" in one] == []
    assert {one["method"].split()[0] for one in records} == {
        k.split()[0] for k in content["methods"]
    }


def test_a_given_generator_replaces_the_step_under_either_key():
    design = read_study(Path(__file__).parents[2] / "studies/gat-table-2.toml", "small")
    *_, cell = design.cells({"mulgat.generator": "mine"})
    assert {key: value for key, value in cell.settings.items() if "generator" in key} == {
        "mulgat.generator": "mine"
    }
