import json
import subprocess
import sys

import pytest
from toys import ROWS, read_lines, write_rows


def test_help_loads_nothing_heavy():
    probe = (
        "import sys; from inure.cli import app; app(['--help'], standalone_mode=False); "
        "print(sorted({'torch', 'transformers', 'numpy', 'pydantic'} & set(sys.modules)))"
    )
    out = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout
    assert "harden" in out and out.endswith("[]\n")


def test_list(cli):
    names = json.loads(cli("list", "--json").out)
    assert list(names) == ["methods", "attacks", "suites", "edits"]
    assert {"plain", "augment", "ungat", "respell"} <= set(names["methods"])
    assert "Gao et al." in cli("list").out


def test_audit_prints_its_summary_and_gates(cli, tmp_path, classifier, data_file):
    command = ["audit", classifier, data_file, "--rows", 20, "--attack", "homoglyph", "--json"]
    passed = cli(*command, "--out", tmp_path / "a", "--fail-under", 0)
    assert passed.status == 0
    assert json.loads(passed.out) == json.loads((tmp_path / "a" / "summary.json").read_text())
    assert len(read_lines((tmp_path / "a" / "results.jsonl").read_text())) == 20
    assert cli(*command, "--out", tmp_path / "b", "--fail-under", 0.99).status == 1
    compared = cli("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "both.html")
    assert compared.status == 0 and "From “a” to “b”" in compared.out


def test_harden_prints_only_json_when_asked(cli, tmp_path, encoder, data_file):
    options = ["--attack", "invisible", "--set", "epochs=1", "--eval-rows", 10, "--json"]
    result = cli("harden", encoder, data_file, "--out", tmp_path, *options)
    summary = json.loads(result.out)
    assert (result.status, summary["before"]["rows"], summary["restorer"]) == (0, 10, True)
    assert "Training (respell)" in result.err and " left" in result.err


def test_perturbed_rows_replay_against_a_function(cli, tmp_path, data_file):
    disguised = cli("perturb", data_file, "--edit", "leetspeak", "--rate", 1, "--rows", 40).out
    pairs = write_rows(tmp_path / "pairs.jsonl", read_lines(disguised))
    options = ["--attack", "replay", "--json", "--out", tmp_path / "run"]
    summary = json.loads(cli("audit", "toys:named_scores", pairs, *options).out)
    assert summary["robust_accuracy"] == sum(row["label"] == "negative" for row in ROWS[:40]) / 40


def test_predict_and_restore_read_standard_input(cli, hardened):
    text = "a w0nd3rful story\n\nthe music was a w f u l\n"
    predicted = read_lines(cli("predict", hardened.folder, "-", stdin=text).out)
    assert [line["label"] for line in predicted[::2]] == ["positive", "negative"]
    assert list(predicted[0]) == ["row", "text", "label", "score"]
    for options in ([], ["--model", hardened.folder]):
        restored = read_lines(cli("restore", "-", *options, stdin=text).out)
        assert [line["restored"] for line in restored] == [
            "a wonderful story",
            "",
            "the music was awful",
        ]


def test_terminal_escapes_are_printed_as_escapes(cli):
    text = "\x1b[2J \x9b \x7f \u202e \U000e0041 加"
    out = cli("restore", "-", stdin=text).out
    assert json.loads(out)["text"] == text
    assert out.replace("加", "").strip().isprintable() and "加" in out


@pytest.mark.parametrize("command", ["audit", "harden"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["MODEL", "nowhere.csv"], "nowhere.csv is missing"),
        (["MODEL", "DATA", "--text", "body"], "no column 'body'"),
        (["MODEL", "DATA", "--label-map", "positive=good"], "'positive' (mapped to 'good')"),
        (["MODEL", "DATA", "--label-map", "positive"], "NAME=VALUE"),
        (["./no/such/model", "DATA"], "Cannot load the model './no/such/model'"),
        (["MODEL", "DATA", "--attack", "homoglif"], "Did you mean 'homoglyph'"),
        (["MODEL", "DATA", "--suite", "all"], "no suite 'all'"),
        (
            ["MODEL", "DATA", "--set", "speed=1"],
            "disguise: max_words, max_word_share, max_distance",
        ),
        (["MODEL", "DATA", "--set", "max_distance=far"], "max_distance cannot be 'far'"),
        (["MODEL", "DATA", "--rows", "0"], "--rows must be 1 or more"),
        (["MODEL", "DATA", "--device", "abacus"], "--device abacus"),
        (["MODEL", "DATA", "--encoding", "runes"], "--encoding 'runes'"),
        (["MODEL", "DATA", "--encoding", "base64"], "--encoding 'base64'"),
    ],
)
def test_bad_input_exits_2_before_anything_is_written(
    cli, tmp_path, classifier, data_file, command, arguments, cause
):
    filled = [{"MODEL": classifier, "DATA": data_file}.get(word, word) for word in arguments]
    result = cli(command, *filled, "--out", tmp_path / "out")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["audit", "harden"])
@pytest.mark.parametrize("resume", [[], ["--resume"]])
def test_other_work_is_never_overwritten(cli, tmp_path, classifier, data_file, command, resume):
    (tmp_path / "summary.json").write_text("mine")
    result = cli(command, classifier, data_file, "--out", tmp_path, *resume)
    assert result.status == 2 and "holds other work" in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_bare_encoder_cannot_be_audited(cli, tmp_path, encoder, data_file):
    result = cli("audit", encoder, data_file, "--out", tmp_path)
    assert result.status == 2 and "not a trained classifier" in result.err
