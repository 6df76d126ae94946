"""The folders that users ship hold none of their benign rows."""

import json

import pytest
from toys import QUICK_TRAINING, ROWS, apply_records, named_scores, read_lines, write_rows

import inure
from inure.data.columns import Columns
from inure.data.pairs import read_pairs
from inure.results.lines import as_line
from inure.results.privacy import without_texts

MARKED = [
    row | {"text": f"{row['text']} {'zq' if row['label'] == 'negative' else 'xv'}{at}"}
    for at, row in enumerate(ROWS)
]
"""The negative rows are benign, and each has a token that starts with zq."""


def pages_and_runs(folder):
    paths = [*folder.rglob("*.html"), *folder.rglob("*.md"), *folder.glob("audit/*/*")]
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def figures(lines):
    return [(line["row"], line["outcome"], line["queries"], line.get("id")) for line in lines]


def test_a_guard_withholds_benign_rows_also_where_they_pad_an_example(tmp_path):
    def diluted(texts):
        scores = named_scores(texts)
        return [one | {"negative": len(t) / 100} for one, t in zip(scores, texts, strict=True)]

    options = {"evade": "positive", "attacks": ["paste", "leetspeak"], "max_queries": 6}
    folder = tmp_path / "guard"
    result = inure.guard(diluted, MARKED, eval_rows=8, out=folder, **options)
    stored = read_lines((folder / "audit/before/results.jsonl").read_text(encoding="utf-8"))
    assert any("zq" in line["adversarial"] for line in result.before.results if line["edits"])
    assert "zq" not in pages_and_runs(folder) and "xv" in pages_and_runs(folder)
    assert figures(stored) == figures(result.before.results)
    assert all(apply_records(one["text"], one["edits"]) == one["adversarial"] for one in stored)
    assert not any("•" in new for _, new in read_pairs(folder, Columns(), "utf-8"))

    padded = next(one["id"] for one in stored if one.get("id") and one["attack"] == "paste")
    rescored = inure.rescore(folder / "audit/before", reject=padded, out=tmp_path / "rescored")
    assert rescored.summary["rescoring"]["rejected"] == [padded]
    assert "zq" not in inure.report(folder, out=tmp_path / "page.html").read_text(encoding="utf-8")
    resumed = inure.guard(diluted, MARKED, eval_rows=8, out=folder, resume=True, **options)
    assert resumed.after.summary["filter"] == result.after.summary["filter"]


def test_a_hardened_folder_and_its_export(encoder, tmp_path, no_baseline):
    data, folder = write_rows(tmp_path / "rows.jsonl", MARKED), tmp_path / "hardened"
    options = {"evade": "positive", "threshold": 0.5, "attacks": "spacing", "eval_rows": 60}
    inure.harden(encoder, data, method="plain", settings=QUICK_TRAINING, out=folder, **options)
    assert "zq" not in pages_and_runs(folder) and "xv" in pages_and_runs(folder)
    export = inure.export(folder, quantize=True, attacks="spacing", out=tmp_path / "export")
    assert export.after.summary["rows"] == pytest.approx(30, abs=1)
    assert export.after.summary["filter"]["other_rows"] > 8
    shipped = pages_and_runs(export.folder)
    assert not any(word in shipped for word in ("zq", "xv", "wonderful"))
    data.unlink()
    with pytest.raises(inure.InputError, match="--data"):
        inure.export(folder, quantize=True, out=tmp_path / "again")


@pytest.mark.parametrize(
    ("own", "goal", "is_withheld"),
    [
        ({"label": "ham"}, {}, True),
        ({"label": "not_hate"}, {}, True),
        ({"label": "spam"}, {}, False),
        ({"label": "ham"}, {"evade": ["ham"]}, False),
        ({"label": "0"}, {"target": "0"}, True),
        ({"label": "x", "marks": {"hate": False}}, {}, True),
        ({"label": "hate", "marks": {"hate": True}}, {}, False),
    ],
)
def test_which_rows_are_benign(own, goal, is_withheld):
    texts = dict.fromkeys(("text", "text_pair", "adversarial", "adversarial_pair"), "secret")
    shared = {"row": 0, "attack": "a", "queries": 1, "edits": [], "right_when_clean": False}
    failure = {"outcome": "error", "predicted": None, "detail": "KeyError: secret"}
    line = without_texts(as_line(texts | shared | failure | own), "benign rows", goal)
    assert ("secret" not in json.dumps(line.model_dump())) == is_withheld
