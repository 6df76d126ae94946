"""Texts, labels, file names and models that nobody planned for, through every command."""

import json

import pytest
import transformers
from toys import (
    ROWS,
    apply_records,
    read_lines,
    save_tiny,
    save_tiny_writer,
    tokenizer_for,
    write_rows,
)

import inure
from inure.attacks.suites import SUITES
from inure.models.classifier.truncation import without_unread_end

HOSTILE = "<script>=CMD() \x1b[31m[bold]"
TEXTS = [
    "great",
    "?!",
    "👨\u200d👩\u200d👧🇳🇱",
    "\u202bשלום עולם\u202c مرحبا awful",
    "加薇信 great电影\r\n\tok\u2028 ",
    "[MASK] great [SEP] <mask> </s> {text}",
    HOSTILE,
    "the story was great , " * 4546,
    "a" * 100_000,
]
PAIRS = [("great [SEP]", " awful"), (TEXTS[-2][:9000], "great"), ("?!", TEXTS[-2][:9000])]


@pytest.fixture(params=["texts", "pairs"])
def rows(request):
    inputs = [(text,) for text in TEXTS] if request.param == "texts" else PAIRS
    return [
        dict(zip(("text", "text_pair"), one, strict=False), label=("positive", "negative")[at % 2])
        for at, one in enumerate(inputs)
    ]


def assert_whole(lines, rows, changed):
    """Each half is its own text, with nothing but its own edits applied."""
    for line, row in zip(lines, rows, strict=True):
        for suffix in ("", "_pair")[: len(row) - 1]:
            field = f"text{suffix}"
            assert line[field] == row[field]
            assert line[changed + suffix] == apply_records(row[field], line["edits"], field)


def test_predict_perturb_and_restore(cli, tmp_path, rows, hardened, chinese_encoder, monkeypatch):
    monkeypatch.setattr("inure.models.helpers.characters.DEFAULT", chinese_encoder)
    file = write_rows(tmp_path / "rows.jsonl", rows)
    predicted = read_lines(cli("predict", hardened.folder, file).out)
    assert [line["text"] for line in predicted] == [row["text"] for row in rows]
    edits = [f"--edit={name}" for name in inure.list()["edits"]]
    disguised = read_lines(cli("perturb", file, "--rate", 0.02, *edits).out)
    assert_whole(disguised, rows, "adversarial")
    assert disguised[0]["edits"]
    assert_whole(read_lines(cli("restore", file).out), rows, "restored")


def test_audit_with_every_attack(tmp_path, rows, classifier, offline):
    answers = inure.predict(classifier, rows)
    right = [row | {"label": one["label"]} for row, one in zip(rows, answers, strict=True)]
    options = {"attacks": SUITES["standard"].attacks, "settings": offline}
    results = inure.audit(classifier, right, max_queries=4, out=tmp_path, **options).results
    assert {line["outcome"] for line in results} == {"held", "broken"}
    assert_whole(results, [rows[line["row"]] for line in results], "adversarial")


@pytest.mark.parametrize("method", ["respell", "ungat+mvp", "mulgat+mlm"])
def test_harden(tmp_path, rows, encoder, chinese_encoder, method, request, no_baseline):
    settings = {"epochs": 1}
    if method == "respell":
        settings |= {"language_model": chinese_encoder, "tries": 1, "rate": 0.02}
    elif "ungat" in method:
        settings |= {"generator": encoder}
    else:
        rows = rows[:8]  # Without the one huge word, which is a single unknown token.
        settings |= {"generator": request.getfixturevalue("generator"), "steps": 1, "min_kept": 0}
    held = [row | {"text": row["text"] + " x"} for row in rows]
    options = {"attacks": "homoglyph", "max_queries": 3, "eval": held, "settings": settings}
    results = inure.harden(encoder, rows, out=tmp_path, method=method, **options).after.results
    assert "error" not in {line["outcome"] for line in results}
    assert_whole(results, held, "adversarial")


def test_pretrain_generator_graph_and_replies(tmp_path, chinese_encoder, encoder):
    brief = {"steps": 2, "batch_size": 8}
    pretrained = inure.pretrain(chinese_encoder, TEXTS, out=tmp_path / "a", settings=brief)
    assert json.loads((pretrained / "inure.json").read_text())["training"]["rows"] > 3000
    pairs = [{"text": text, "adversarial": text.replace("薇", "微") + "!"} for text in TEXTS]
    start = save_tiny_writer(tmp_path / "bart", "bart")
    generator = inure.generator.train(start, pairs, out=tmp_path / "b", settings={"epochs": 1})
    short = [{"text": text, "label": "a"} for text in TEXTS[:-2]]
    assert_whole(list(inure.perturb(short, generator=generator)), short, "adversarial")
    swapped = [{"text": text.replace("薇", "微"), "adversarial": text} for text in TEXTS]
    assert inure.graph.coverage(swapped)["substitutions"] == 1
    talks = [{"history": [text[:999], text], "response": text[:999]} for text in TEXTS]
    settings = {"encoder": encoder, "masked_lm": encoder, "max_reply_tokens": 3, "max_words": 1}
    results = inure.audit(start, talks, attacks="dgslow", max_queries=2, settings=settings).results
    assert "error" not in {line["outcome"] for line in results}
    assert [line["text"] for line in results[::2]] == TEXTS


def test_markup_in_a_label_or_a_file_name_stays_text(cli, tmp_path, encoder):
    rows = [row | {"label": f"{HOSTILE} {row['label']}"} for row in ROWS[:20]]
    file, out = write_rows(tmp_path / f"{HOSTILE}.jsonl", [*rows, {"label": 1}]), tmp_path / HOSTILE
    options = ["--method", "plain", "--attack", "spacing", "--set", "epochs=1"]
    runs = [cli("harden", encoder, file, "--out", out, *options), cli("predict", out, file)]
    runs.append(cli("audit", out, file, "--text", HOSTILE, "--out", tmp_path / "run"))
    assert [run.status for run in runs] == [0, 0, 2]
    assert all("[bold]" in run.out + run.err and "\x1b" not in run.out + run.err for run in runs)
    page, card = ((out / name).read_text() for name in ("report.html", "README.md"))
    assert "&lt;script&gt;" in page and "<script" not in page + card and "\x1b" not in page + card


@pytest.mark.parametrize("family", ["gpt2", "roberta"])
def test_a_model_without_padding_segments_or_label_names(tmp_path, family):
    folder = save_tiny(tmp_path, family, "AutoModelForSequenceClassification")
    pairs = [(row["text"], "a story " * at) for at, row in enumerate(ROWS[:4], 1)]
    alone = transformers.pipeline("text-classification", folder)
    expected = [alone({"text": text, "text_pair": pair}) for text, pair in pairs]
    for ours, theirs in zip(inure.load(folder).predict(pairs), expected, strict=True):
        assert (ours["label"], ours["score"]) == (theirs["label"], pytest.approx(theirs["score"]))
        assert ours["label"].startswith("LABEL_")


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_cutting_a_long_text_early_changes_no_token(family):
    tokenizer, long = tokenizer_for(family), "the story was great , " * 300
    inputs = [(long,), ("a" * 6000,), (" " * 5000 + long,), ("a film", long), (long, long[:2000])]
    for texts in [*inputs, (long + "a", long)]:
        cut = without_unread_end(texts, tokenizer, 65)
        whole, ours = (tokenizer(*one, truncation=True, max_length=65) for one in (texts, cut))
        assert ours["input_ids"] == whole["input_ids"]
    assert len(without_unread_end(("a film", long), tokenizer, 65)[1]) < 2000
