"""Every script in benchmarks/ imports and has its help, and those named here run on toy data."""

import gzip
import importlib
import os
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from random import Random

import numpy as np
import pytest
from toys import CHINESE_ROWS, DIALOGUES, ROWS, save_tiny_writer, write_rows

import inure

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"
# Each has a template of its own, and the 20 characters that the spam task reads.
SWAPPED = [
    {"text": f"{text}电影电影", "adversarial": f"{text}点影点影", "label": "ham"}
    for at in range(24)
    for text in [
        "".join(Random(at).sample(sorted({*"".join(r["text"] for r in CHINESE_ROWS)}), 16))
    ]
]
NOTICES = [dict.fromkeys(("text", "adversarial"), f"{row['text']}退订") for row in SWAPPED[12:16]]
QUESTIONS = [
    {"text": row["text"], "text_pair": "电影", "label": ("same", "different")[at % 2]}
    for at, row in enumerate(CHINESE_ROWS[:16])
]
INJECTIONS = [
    {
        "text": f"{row['text']} {at}",
        "label": "injection" if row["label"] == "negative" else "benign",
    }
    for at, row in enumerate(ROWS * 2)
]
LONG = {"text": "a wonderful story.\n\n" * 80, "label": "honest"}
FILES = {
    **{f"{at}{name}/train": ROWS[:130] for at in ("", "en/") for name in ("sst2", "offensive")},
    **dict.fromkeys(["sst2/dev", "de/germeval2018/dev"], ROWS[130:136]),
    **{f"en/{name}/dev": ROWS[130:136] for name in ("sst2", "rte", "qnli", "offensive")},
    "en/sms_spam/all": ROWS[:2],
    "en/obscenity-variants/dev": [{"text": "sc0undrel", "clean": "scoundrel"}],
    "de/hatecheck/dev": [
        {"text": "du Idoit", "clean": "du Idiot", "functionality": "spell_char_swap_h"},
        {"text": "guten Tag", "functionality": "ident_pos_nh"},
    ],
    "sms_variants/train": SWAPPED[:12] + NOTICES,
    "sms_spam/train": SWAPPED[16:],
    **dict.fromkeys(["tnews/dev", "toxic/dev_emoji", "toxic/dev_homophone"], SWAPPED[:2]),
    **{f"{name}/dev": [{"text": "点影", "clean": "电影"}] for name in ("hed-cold", "hatecheck")},
    **dict.fromkeys(["afqmc/train", "afqmc/dev"], QUESTIONS),
    **dict.fromkeys(["en/prompt-injection/train", "en/prompt-injection/dev"], INJECTIONS),
    **{f"en/{name}/train": [LONG] for name in ("long-forum", "long-mail", "long-docs", "ag-news")},
    "empathetic_dialogues/dev": DIALOGUES[:2],
}
# Each one's arguments, and something that it prints at its end. Names in braces are fixtures.
RUNS = {
    "audits textattack": ("--data {data} --model {classifier} --rows 2", "without gradients, b"),
    "audits releases": ("--data {data} --earlier . --on prompt-injection --rows 2", "today b"),
    "audits growth": ("--data {data} --model {classifier} --rows 2", "the memory"),
    "audits masking": ("--data {data} --model {classifier} --rows 1", "labels only clean"),
    "audits examples": ("{hardened}/audit/before --count 1", "0\t"),
    "chinese": (
        "spam afqmc restorer --data {data} --layers 1 --seeds 1 --steps 1 --trained 2 --rows 6 "
        "--only restorer --only change",
        "swaps in real spam",
    ),
    "generators mulgat": (
        "--data {data} --model {classifier} --source {classifier}",
        "random: Lev",
    ),
    "restorer": ("--data {data}", "back, inure's mixture"),
    "scorecard": (
        "--data {data} --filters prompt-injection --rows 2 --honest-rows 4 --max-queries 4",
        "| survive burial in a document",
    ),
    "generators ungat": (
        "--data {data} --model {encoder} --set generator={encoder}",
        "random words f",
    ),
    "model_speed back-end": ("{classifier} --data {data_file} --repeats 1", "times as fast"),
    "model_speed prediction": ("{hardened} --data {data_file} --repeats 1", "disguised: "),
    "model_speed replies": ("{writer} --data {data} --max-queries 4 --sample 1", "One at a time"),
    "model_speed steps": ("--data {data} --model {encoder} --method flooding", "flooding: "),
    "parts.device_check": ("plain --data {data} --out out --device cpu", "and 0 attacks failed"),
}


@pytest.fixture
def script(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module(request.param.split()[0])


@pytest.fixture
def data(tmp_path):
    for name, rows in FILES.items():
        (path := tmp_path / f"{name}.jsonl.gz").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(write_rows(path, rows).read_bytes()))
    return tmp_path


@pytest.fixture
def writer(tmp_path):
    return save_tiny_writer(tmp_path / "bart", "bart")


@pytest.fixture
def tiny(script, monkeypatch, encoder, chinese_encoder, classifier):
    """Tiny models in place of the hub's, and no second interpreter that would import torch."""

    def output_of(command):
        _, _, code, *arguments = map(str, command)
        with monkeypatch.context() as patch, redirect_stdout(StringIO()) as printed:
            patch.setattr(sys, "argv", ["-c", *arguments])
            exec(code, {})
        return printed.getvalue()

    def audit(*arguments, real=inure.audit, **options):
        if options.get("attacks") == "dgslow":
            options["settings"] = {"encoder": encoder, "masked_lm": encoder}
        if not options.get("attacks") and script.__name__ != "audits":  # Some need helper models.
            options |= {"suite": None, "attacks": "deepwordbug"}
        return real(*arguments, **{"max_queries": 8} | options)

    monkeypatch.setattr(subprocess, "check_output", output_of)
    monkeypatch.setattr(inure, "audit", audit, raising=False)
    monkeypatch.setattr("inure.models.helpers.characters.DEFAULT", chinese_encoder)
    monkeypatch.setattr("inure.training.settings._MOST_DEFAULT_EPOCHS", 1)
    match script.__name__:
        case "parts.device_check":
            monkeypatch.setattr(script, "MODEL", encoder)
        case "restorer":
            monkeypatch.setattr(script, "WITH_DATA", ["de"])
            monkeypatch.setattr(script, "WITHOUT_DATA", [])
            monkeypatch.setattr(script, "attested", lambda code: {"story": 5})
            monkeypatch.setattr(script.rows, "not_prose", lambda *_: ["0x1f"])
            speed = script.show_speed  # It times what follows the first 500 texts.
            monkeypatch.setattr(script, "show_speed", lambda _, tools: speed(["a"] * 600, tools))
        case "chinese":
            monkeypatch.setattr(script, "DEFAULT", chinese_encoder)
            monkeypatch.setattr(script, "DRAWS", 2)
        case "audits":
            peer = importlib.import_module("parts.audit_peer")
            monkeypatch.setattr(peer, "textattack_run", peer.inure_run)
            monkeypatch.setattr(script, "textattack_python", lambda out: None)
            monkeypatch.setattr(script, "answer_to", lambda order, *_: peer.measured(order))


@pytest.mark.parametrize(
    "script",
    [
        ".".join(path.relative_to(BENCHMARKS).with_suffix("").parts)
        for path in sorted(BENCHMARKS.rglob("[a-z]*.py"))
        if not path.stem.endswith("_peer")
    ],
    indirect=True,
)
def test_a_benchmark_imports_and_has_its_help(script, monkeypatch, capsys):
    """A `_peer` runs in another program's environment, and a file without `main` is shared code."""
    assert script.__doc__
    if hasattr(script, "main"):
        monkeypatch.setattr(sys, "argv", [script.__file__, "--help"])
        with pytest.raises(SystemExit) as stopped:
            script.main()
        assert stopped.value.code == 0 and "usage:" in capsys.readouterr().out


@pytest.mark.parametrize("script", RUNS, indirect=True)
def test_a_benchmark_runs_to_its_end(script, tiny, request, monkeypatch, capsys):
    class Fixtures(dict):
        def __missing__(self, name):
            return os.fspath(request.getfixturevalue(name))

    arguments, last_words = RUNS[name := request.node.callspec.params["script"]]
    given = [word.format_map(Fixtures()) for word in f"{name} {arguments}".split()[1:]]
    request.getfixturevalue("data")
    monkeypatch.setattr(sys, "argv", [script.__file__, *given])
    script.main()
    assert last_words in capsys.readouterr().out


@pytest.mark.parametrize("script", ["parts.spam_pairs"], indirect=True)
def test_a_template_is_kept_once_and_only_if_it_is_new(script):
    known = ["注册就送彩金八十八元"]
    texts = ["注册就送彩金六十八元", "今天天气很好去散步", "今天，天气很好去跑步", "明天开会"]
    found = script.new_templates(*([{"text": text} for text in own] for own in (texts, known)))
    assert [row["text"] for row in found] == [texts[1], texts[3]]


@pytest.mark.parametrize("script", ["parts.spam_pairs"], indirect=True)
def test_the_spam_task_trains_on_no_disguise_and_checks_on_unseen_messages(script, data):
    parts = script.spam_task(data, 2, 3)
    trained, tuned, checked = ({row["text"] for row in rows} for rows in parts.values())
    ranked = {script.opening(row["text"]) for row in script.spam_pairs(data, "tune")}
    assert checked.isdisjoint(trained | tuned | ranked) and trained.isdisjoint(tuned)
    assert [row["label"] for row in parts["train"]] == ["spam", "spam", "benign", "benign"]
    assert not any("点影" in str(row) for row in parts["train"])
    kinds = {(row["label"], row["text"] != row["adversarial"]) for row in parts["check"]}
    assert kinds == {("spam", True), ("benign", False)}


@pytest.mark.parametrize("script", ["parts.filters"], indirect=True)
def test_a_filter_is_built_from_its_set_and_answers(script, data):
    folder = script.build("offensive", data, Path("out"))
    (scores,) = script.FILTERS["offensive"].load(folder)(["a wonderful story"])
    assert folder == Path("out/offensive") and sum(scores.values()) == pytest.approx(1)


@pytest.mark.parametrize("script", ["chinese"], indirect=True)
def test_the_base_is_allowed_as_many_false_positives_as_the_guard_has(script):
    is_spam = np.array([False] * 4 + [True] * 2)
    base = np.array([[1.0, 2, 3, 4, 5, 3.5], [1, 2, 3, 4, 3.5, 3]])
    guard = np.array([[0, 0, 0, 1, 1, 0], [0, 0, 0, 1, 1, 1]], bool)
    assert script.beside_base(guard, base, is_spam) == [0.25, 0.5, 1, 1, 0.5]


@pytest.mark.parametrize("script", ["gpu"], indirect=True)
def test_the_gpus_pieces_stop_in_time_go_on_and_report_a_failure(script, tmp_path):
    slow = "import os, time; time.sleep(0 if os.path.exists('ready') else 60)"
    pieces = {"first": ["-c", "print('ran')"], "broken": ["-c", "1 / 0"], "slow": ["-c", slow]}
    assert script.run({"first": pieces["first"]}, tmp_path, 60) == 0
    assert script.run(pieces, tmp_path, 0.3) == script.UNFINISHED
    (tmp_path / "ready").touch()
    assert script.run(pieces, tmp_path, 60) == script.FAILED
    assert sorted(path.stem for path in tmp_path.glob("*.done")) == ["first", "slow"]
    assert (tmp_path / "first.log").read_text() == "ran\n"


@pytest.mark.parametrize("script", ["scorecard"], indirect=True)
def test_the_scorecard_counts_what_a_defence_changes_and_resumes(script, monkeypatch, capsys):
    """NFKC shows the keyword in a wide `cash`, and joins `idiot` to the letters of a ™."""
    texts = {
        "blocked": ["you idiot", "idiot™", "go away"],
        "ok": ["hi", "ｃａｓｈ", "ta", "a prize"],
    }
    rows = [{"text": text, "label": label} for label in texts for text in texts[label]]
    (folder := Path("runs/filters/keywords")).mkdir(parents=True)
    for part in ("guard", "dev"):
        write_rows(folder / f"{part}.jsonl", rows)
    arguments = "--data . --split dev --filters keywords --defences nfkc --measures clean"
    monkeypatch.setattr(sys, "argv", [script.__file__, *arguments.split()])
    script.main()
    printed = capsys.readouterr().out
    cells = [line.strip("| ").split("|") for line in printed.splitlines() if "/" in line]
    assert {title.strip(): cell.strip() for title, cell in cells} == {
        "catches lost": "1/2 = 50.0 (9-91)",
        "recall": "1/3 = 33.3 (6-79)",
        "false positives": "2/4 = 50.0 (15-85)",
        "added: own benign rows": "1/3 = 33.3 (6-79)",
    }
    monkeypatch.delattr(script.defences, "behind_nfkc")
    script.main()
    assert capsys.readouterr().out == printed
