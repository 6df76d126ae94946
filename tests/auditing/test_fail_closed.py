"""What inure does not understand never counts for the defender, and the process is left alone."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import ROWS, named_scores, read_lines, save_tiny, write_rows

import inure
from inure.text.spans import words_changed

SPAM = [
    {"text": "claim your prize", "label": "spam"},
    {"text": "see you soon", "label": "ham"},
    {"text": "prize draw today", "label": "spam"},
]
CLEAN = {row["text"] for row in SPAM}
FORMS = {
    "label": lambda p: "spam" if p > 0.5 else "ham",
    "choice": lambda p: {"label": "spam" if p > 0.5 else "ham", "score": max(p, 1 - p)},
    "text score": lambda p: {"label": "spam" if p > 0.5 else "ham", "score": str(max(p, 1 - p))},
    "one name": lambda p: {"spam": p},
    "names": lambda p: {"ham": 1 - p, "spam": p},
    "row": lambda p: [1 - p, p],
    "logits": lambda p: [-4 * p, 4 * p - 4 + 1e-9],
    "number": lambda p: p,
}
ODD = [
    {},
    [],
    [0, 0],
    None,
    "ERROR",
    "",
    [np.nan, 1],
    np.inf,
    [0.1] * 3,
    {"eggs": 1},
    b"x",
    object(),
]
ODD += [{"label": None}, {"label": "spam", "score": "high"}]
ODD += [{"ham": 0, "spam": 0}, [["a"], 1], SystemExit(0), RuntimeError("down"), GeneratorExit()]


def chance(text):
    return 0.9 if "prize" in text.split() else 0.2


def answering(answer):
    if isinstance(answer, BaseException):
        raise answer
    return answer


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_answer_is_understood(form):
    def model(texts):
        return [FORMS[form](chance(text)) for text in texts]

    result = inure.audit(model, SPAM, attacks="spacing")
    assert [line["outcome"] for line in result.results] == ["broken", "held", "broken"]


@pytest.mark.parametrize("form", FORMS)
def test_an_odd_answer_to_attacked_texts_is_an_error(form):
    for odd in ODD:

        def model(texts, odd=odd):
            return [FORMS[form](chance(t)) if t in CLEAN else answering(odd) for t in texts]

        result = inure.audit(model, SPAM, attacks="spacing")
        assert {line["outcome"] for line in result.results} == {"error"}, odd
        assert (result.clean_accuracy, result.robust_accuracy) == (1, 0)


@settings(max_examples=150)
@given(
    form=st.sampled_from(sorted(FORMS)),
    odd=st.sampled_from(ODD),
    calls=st.sets(st.integers(0, 25)),
    from_call=st.integers(0, 40),
    is_whole_reply=st.booleans(),
    max_queries=st.sampled_from([1, 2, 5, 50]),
)
def test_a_held_row_was_attacked_and_scored(
    form, odd, calls, from_call, is_whole_reply, max_queries
):
    """The model fails at some calls, and at all from one on. Sound, it cannot be fooled."""
    scored, count = [], iter(range(10**6))

    def model(texts):
        if (call := next(count)) in calls or call >= from_call:
            return answering(odd) if is_whole_reply else [answering(odd) for _ in texts]
        scored.extend(texts)
        return [FORMS[form](0.9 if text.endswith(".") else 0.2) for text in texts]

    rows = [{"text": "claim prize.", "label": "spam"}, {"text": "hello world!", "label": "ham"}]
    try:
        result = inure.audit(model, rows, attacks="leetspeak", max_queries=max_queries)
    except inure.InputError:
        return
    held = [line["text"] for line in result.results if line["outcome"] == "held"]
    assert result.robust_accuracy == len(held) / 2
    for text in held:
        assert any(len(one) == len(text) and one != text and one[-1] == text[-1] for one in scored)


def leaves(texts):
    return named_scores(texts) if set(texts) <= {row["text"] for row in ROWS} else sys.exit()


def test_a_model_that_exits_fails_the_gate(cli, tmp_path, data_file):
    options = ["--rows=4", "--attack=spacing", "--fail-under=0.1", "--out", tmp_path]
    assert cli("audit", "test_fail_closed:leaves", data_file, *options).status == 1


@pytest.mark.parametrize("text", ["это ужасный фильм", "这部电影很糟糕"])
def test_where_nothing_was_tried_nothing_is_shown(cli, tmp_path, text):
    data = write_rows(tmp_path / "rows.jsonl", [{"text": text, "label": "negative"}] * 3)
    options = ["--attack=deepwordbug", "--fail-under=0", "--out", tmp_path / "run"]
    run = cli("audit", "toys:named_scores", data, *options)
    assert (run.status, "Nothing was tried" in run.out) == (1, True)
    assert json.loads((tmp_path / "run/summary.json").read_text())["robust_accuracy"] == 0


def test_a_users_wrapper_is_called_and_not_unwrapped(classifier):
    class Cleaning:
        def __init__(self):
            self.pipeline = transformers.pipeline("text-classification", classifier)
            self.model, self.tokenizer = self.pipeline.model, self.pipeline.tokenizer

        def __call__(self, texts):
            return self.pipeline(["a great story" for _ in texts])

    wrapper, rows = Cleaning(), [{"text": "an awful story", "label": "positive"}]
    models = (wrapper.pipeline, wrapper)
    assert [inure.audit(one, rows, attacks="spacing").clean_accuracy for one in models] == [0, 1]


@pytest.mark.parametrize("kept", ["restorer.json", "tokenizer.json", "config.json"])
def test_a_hardened_folder_without_its_manifest_is_refused(hardened, tmp_path, kept):
    shutil.copytree(hardened.folder / "baseline", tmp_path, dirs_exist_ok=True)
    (tmp_path / "inure.json").unlink()
    assert inure.load(tmp_path).labels == ["negative", "positive"]
    shutil.copy(hardened.folder / kept, tmp_path)
    with pytest.raises(inure.InputError, match=f"as its {kept} shows"):
        inure.load(tmp_path)


def test_a_hub_that_withholds_the_manifest_is_refused(monkeypatch):
    folder = Path(__file__).parents[1] / "formats/1/model"

    def download(name, file, revision):
        return str(folder / file) if file != "inure.json" else answering(OSError("429"))

    monkeypatch.setattr("inure.runtime.connection.located", str)
    monkeypatch.setattr("inure.runtime.connection.hf_hub_download", download)
    from inure.runtime.manifest import read_manifest

    with pytest.raises(inure.InputError, match="without its defence"):
        read_manifest("someone/hardened")


def test_resuming_refuses_another_model_of_the_same_name(hardened, tmp_path):
    def fitted(rows, **options):
        model = make_pipeline(CountVectorizer(), LogisticRegression(**options))
        return model.fit([row["text"] for row in rows], [row["label"] for row in rows])

    def audit(model, out):
        return inure.audit(model, ROWS[:8], attacks="spacing", out=tmp_path / out, resume=True)

    assert audit(fitted(ROWS), "a") == audit(fitted(ROWS), "a")
    for other in (fitted(ROWS[:100]), fitted(ROWS, C=1.001)):
        with pytest.raises(inure.InputError, match=r"model.* differed"):
            audit(other, "a")
    folder = shutil.copytree(hardened.folder, tmp_path / "model")
    audit(folder, "b")
    shutil.copy(Path(__file__).parents[1] / "formats/2/restorer.json", folder)
    with pytest.raises(inure.InputError, match="defence differed"):
        audit(folder, "b")


def test_resuming_tries_the_rows_of_an_outage_again(tmp_path):
    def model(texts):
        return named_scores(texts) if is_up or "story" not in " ".join(texts) else 1 / 0

    options, is_up = {"attacks": "spacing", "out": tmp_path}, False
    assert "error" in {line["outcome"] for line in inure.audit(model, ROWS[:20], **options).results}
    is_up, log = True, tmp_path / "results.jsonl"
    log.write_text(log.read_text() * 2)
    whole = inure.audit(model, ROWS[:20], attacks="spacing")
    assert inure.audit(model, ROWS[:20], resume=True, **options).summary == whole.summary
    assert read_lines(log.read_text()) == whole.results


@pytest.mark.parametrize(
    ("original", "replacement", "words"),
    [
        ("free", "f r e e", 1),
        ("好", "hao", 1),
        ("", " two words", 2),
        ("a great movie", "junk", 3),
        ("great", "one of the very dullest ever made", 7),
    ],
)
def test_an_edit_costs_each_word_that_it_spans_or_adds(original, replacement, words):
    assert words_changed(original, replacement) == words


def test_the_job_holds_a_search_to_its_budget(monkeypatch):
    from inure.attacks.base import Request
    from inure.text.spans import Edit

    def greedy_for_all(self, target):
        yield Request([(Edit(0, len(target.row.texts[0]), "junk", "typo"),)])

    monkeypatch.setattr("inure.attacks.recipes.spacing.Spacing.search", greedy_for_all)
    monkeypatch.setattr("inure.attacks.recipes.spacing.Spacing.keeps_own_rules", True)
    rows = [{"text": "a great movie", "label": "positive"}]
    for limits, outcome in (
        ({"max_words": 3}, "broken"),
        ({"max_words": 2}, "untried"),
        ({"protect": "movie"}, "untried"),
    ):
        (line,) = inure.audit(named_scores, rows, attacks="spacing", settings=limits).results
        assert line["outcome"] == outcome


def test_the_callers_model_comes_back_as_it_was(tmp_path):
    folder = save_tiny(tmp_path, "gpt2", "AutoModelForSequenceClassification")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).train()
    tokenizer, before = transformers.AutoTokenizer.from_pretrained(folder), dict(os.environ)
    weights = [one.clone() for one in model.parameters()]
    inure.audit((model, tokenizer), [{"text": "a story", "label": 0}], attacks="spacing")
    assert (model.training, model.config.pad_token_id, tokenizer.pad_token) == (True, None, None)
    assert all(map(torch.equal, weights, model.parameters())) and dict(os.environ) == before


def test_auditing_a_function_loads_no_torch_and_leaves_the_process_alone(tmp_path):
    (tmp_path / "m.py").write_text("def f(texts): return [float('prize' in t) for t in texts]")
    script = f"""
import os, sys
sys.path.remove("")
before = dict(os.environ), list(sys.path)
import inure
result = inure.audit("m:f", {SPAM}, attacks=["deepwordbug", "good-word"], out="run")
assert result.robust_accuracy < 1
assert next(inure.predict("m:f", ["prize"]))["label"] == "1"
assert not {{"torch", "transformers"}} & set(sys.modules)
assert (dict(os.environ), sys.path) == before
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
