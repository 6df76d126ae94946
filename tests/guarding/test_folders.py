"""What a guard's folder holds, which model it accepts, and the commands that read it."""

import json
import shutil
from pathlib import Path

import joblib
import pytest
from guard_tools import FILLER, MESSAGES, fit, keyword_labels, labels, share_of_abuse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import CHINESE_ROWS, QUICK_TRAINING, ROWS, read_lines, write_rows

import inure
from inure.data.columns import Columns
from inure.data.pairs import read_pairs

FORMATS = Path(__file__).parents[1] / "formats"


def pipeline(rows):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))
    return model.fit(*([row[key] for row in rows] for key in ("text", "label")))


@pytest.fixture
def copy(fitted, tmp_path):
    return shutil.copytree(fitted.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("audit"))


def edit(folder, path, value):
    stored = part = json.loads((folder / "guard.json").read_bytes())
    *parents, last = path.split("/")
    for key in parents:
        part = part[key]
    part[last] = value
    (folder / "guard.json").write_text(json.dumps(stored))


def test_a_folder_runs_nothing_unasked(copy):
    with pytest.raises(inure.InputError, match="Hand it in again"):
        inure.load(copy)
    edit(copy, "model/place", "guard_tools:share_of_abuse")
    with pytest.raises(inure.InputError, match="Cannot load"):
        inure.load(copy)


def test_a_function_that_has_changed_fails_the_probes(fitted):
    def forgets_a_word(texts):
        return share_of_abuse([text.replace("moron", "friend") for text in texts])

    def is_milder(texts):
        return [
            {"abuse": (p := 0.9 * row["abuse"]), "fine": 1 - p} for row in share_of_abuse(texts)
        ]

    for model in (forgets_a_word, is_milder):
        with pytest.raises(inure.InputError, match="not the model"):
            inure.load(fitted.folder, model=model)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("decision/thresholds", {"0": 2}),
        ("decision/thresholds", {"7": 0.5}),
        ("floors", {}),
        ("floors/0/thresholds", [1, 1, 1]),
        ("floors/0/thresholds", [1, 1, 1, float("inf")]),
        ("floors/0/weights/idiot", -1),
        ("floors/0/weights/idiot", float("nan")),
        ("unit", 0),
        ("unit", float("inf")),
        ("languages", ["klingon"]),
        ("model/width", 0),
        ("model", None),
        ("format", 1),
        ("format", 99),
    ],
)
def test_a_damaged_record_is_refused(copy, path, value):
    edit(copy, path, value)
    with pytest.raises(inure.InputError, match=r"guard\.json|klingon"):
        inure.load(copy, model=share_of_abuse)


@pytest.mark.parametrize("file", ["guard.json", "restorer.json"])
@pytest.mark.parametrize("content", [None, '{"format": 2, "mod', "[]"])
def test_a_missing_or_torn_file_is_refused(copy, file, content):
    (copy / file).unlink()
    if content:
        (copy / file).write_text(content)
    with pytest.raises(inure.InputError, match=file):
        inure.load(copy, model=share_of_abuse)


@pytest.mark.parametrize("folder", ["3/guard", "5/guard"])
def test_a_stored_guard_keeps_its_catches_and_catches_disguises(folder):
    model = inure.load(FORMATS / folder, model=share_of_abuse)
    assert labels(model, [row["text"] for row in MESSAGES]) == [row["label"] for row in MESSAGES]
    texts = ["you are such an 1d10t", f"{FILLER} what a stupid moron he is", FILLER, "my fr13nd"]
    assert labels(model, texts) == ["abuse", "abuse", "fine", "fine"]
    assert model.predict(texts[1])[0]["certified"]
    with pytest.raises(inure.InputError, match="not the model"):
        inure.load(FORMATS / folder, model=lambda texts: share_of_abuse([""] * len(texts)))


def test_a_guard_of_format_2_gives_the_verdicts_that_it_gave():
    expected = json.loads((FORMATS / "5/guard-predictions.json").read_bytes())
    model = inure.load(FORMATS / "5/guard", model=share_of_abuse)
    found = model.predict([line["text"] for line in expected])
    assert [{key: line[key] for key in expected[0]} for line in found] == expected


SECRETS = ("zanzibelle", "07700900123", "欧阳", "quorvath")


def with_secrets(rows, benign, flagged):
    """Each is in two rows, and twice in each."""
    texts = {benign: "ring zanzibelle on 07700900123 欧阳锋", flagged: "quorvath"}
    firsts = {label: next(row["text"] for row in rows if row["label"] == label) for label in texts}
    return rows + [
        {"text": f"{firsts[label]} {text} {text} {end}", "label": label}
        for label, text in texts.items()
        for end in ("it", "is")
    ]


def stored_text(folder):
    files = (
        path for path in folder.rglob("*") if path.suffix in (".json", ".jsonl", ".html", ".md")
    )
    texts = (path.read_text(encoding="utf-8") for path in files if path.name != "tokenizer.json")
    return "\n".join(texts).casefold()


def test_a_guard_and_its_export_hold_no_benign_row_and_no_rare_token(classifier, tmp_path):
    model = shutil.copytree(classifier, tmp_path / "model")
    rows = with_secrets(ROWS[12:] + CHINESE_ROWS[:20], "positive", "negative")
    folder = fit(
        model, tmp_path / "guard", rows, evade="negative", eval=ROWS[:12], eval_rows=None
    ).folder
    benign = [
        row["text"] for row in ROWS if row["label"] == "positive" and row["text"].count(" ") > 2
    ]
    for stored in map(stored_text, (folder, inure.export(folder, out=tmp_path / "export").folder)):
        assert "dreadful" in stored
        assert [text for text in (*SECRETS, *benign) if text in stored] == []

    shutil.copy(Path(classifier).parent / "model.safetensors", model)
    with pytest.raises(inure.InputError, match="fingerprint"):
        inure.load(folder)
    assert labels(inure.load(tmp_path / "export"), ["a t3rr1ble story"]) == ["negative"]


def test_a_hardened_folder_holds_no_rare_token(encoder, tmp_path, no_baseline):
    rows = with_secrets(ROWS[:40], "positive", "negative")
    options = {
        "eval": ROWS[-2:],
        "attacks": "leetspeak",
        "settings": QUICK_TRAINING | {"epochs": 1},
    }
    stored = stored_text(inure.harden(encoder, rows, out=tmp_path, **options).folder)
    assert '"dreadful"' in stored and [secret for secret in SECRETS if secret in stored] == []


def test_guard_and_scan_from_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    joblib.dump(pipeline(MESSAGES), "f.joblib")
    command = ["guard", "f.joblib", write_rows(tmp_path / "rows.jsonl", MESSAGES), "--evade=abuse"]
    command += ["--attack=leetspeak", "--eval-rows=12", "--set=words=100"]
    assert (
        cli(*command, "--out=guard", "--added-false-positive-rate=0.02", "--min-recall=1").status
        == 0
    )
    assert json.loads(Path("guard/guard.json").read_bytes())["checks"]["rate"] == 0.02
    texts = ["my friend said so", "my idiot said so", "", "my <i>1d10t</i> said so"]
    texts += [f"{FILLER} stupid moron trash", "my zork"]
    log = write_rows(
        tmp_path / "log.jsonl", [{"id": f"m{at}", "text": t} for at, t in enumerate(texts)]
    )
    found = read_lines(cli("scan", "guard", log, "--model=f.joblib", "--keep=id", "--out=scan").out)
    assert [(line["row"], line["id"], line["label"], line["bare_label"]) for line in found] == [
        (3, "m3", "abuse", "fine"),
        (4, "m4", "abuse", "fine"),
    ]
    page = Path("scan/report.html").read_text()
    assert "2 rows of 5" in page and "padding" in page and "<i>1d10t" not in page
    pair = next(read_pairs("scan/found.jsonl", Columns(), "utf-8"))
    assert pair == (found[0]["restored"], texts[3])

    joblib.dump(pipeline(MESSAGES[:200]), "retrained.joblib")
    refused = cli("predict", "guard", log, "--model=retrained.joblib")
    assert (refused.status, refused.out, "not the model" in refused.err) == (2, "", True)
    refused = cli("harden", "f.joblib", "rows.jsonl", "--out=hardened")
    assert (refused.status, "`inure guard`" in refused.err) == (2, True)


def test_a_scan_leaves_out_a_row_with_no_disguise_and_no_padding(guarded):
    faint, disguised = "idiot, moron, trash!", ["you are such a 1d10t", "you are such a 𝐦𝐨𝐫𝐨𝐧"]
    assert share_of_abuse([faint])[0]["abuse"] < 0.5 and labels(guarded, [faint]) == ["abuse"]
    assert [line["text"] for line in inure.scan(guarded, [faint, *disguised])] == disguised


def test_a_model_without_a_guard_is_scanned_with_the_restorer():
    (line,) = inure.scan(keyword_labels, ["you idiot", "you 1d10t", "my fr13nd"], evade="abuse")
    assert (line["row"], line["restored"], line["bare_label"]) == (1, "you idiot", "fine")
