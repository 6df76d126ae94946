"""Rejecting examples, and what then is and is not known."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from toys import named_scores, read_lines, write_rows

import inure
from inure.attacks.suites import SUITES, Suite

FORMATS = Path(__file__).parents[1] / "formats"
REVIEWS = [{"text": f"{word} film", "label": "positive"} for word in ("great", "lovely")]
REVIEWS += [{"text": "awful film", "label": "negative"}]


def shout(word, rng):
    return [word.upper(), word.title()] if word == "lovely" else word.upper()


def whisper(word, rng):
    return f"({word})" if word == "lovely" else []


def audited(out, attacks=shout, **options):
    return inure.audit(named_scores, REVIEWS, attacks=attacks, evade="positive", out=out, **options)


def ids(result):
    return [line["id"] for line in result.results if line["outcome"] == "broken"]


def outcomes(result):
    return [line["outcome"] for line in result.results]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rejected_example_leaves_a_range_and_the_original_alone(tmp_path):
    first = audited(tmp_path / "run")
    before, (great, _) = files(tmp_path / "run"), ids(first)
    assert f'<code class="id">{great}</code>' in before["report.html"].decode()
    second = inure.rescore(tmp_path / "run", reject=great, out=tmp_path / "new")
    assert files(tmp_path / "run") == before
    assert outcomes(second) == ["rejected", "broken", "held"]
    assert second.summary["rescoring"] == {
        "rejected": [great],
        "undecided_rows": 1,
        "robust_accuracy_at_most": 2 / 3,
        "robust_recall_at_most": 0.5,
    }
    assert (second.robust_accuracy, second.summary["filter"]["robust_recall"]) == (1 / 3, 0)
    assert second.summary["attacks"]["test_rescoring:shout"]["success_rate"] == 0.5
    assert "and 0–50% under" in str(second)
    assert "GREAT" not in (tmp_path / "new/report.html").read_text()


def test_a_row_stays_broken_while_another_example_stands(tmp_path):
    first = audited(tmp_path / "run", [shout, whisper])
    _, shouted, whispered = ids(first)
    second = inure.rescore(tmp_path / "run", reject=[shouted], out=tmp_path / "second")
    assert second.summary["rescoring"]["undecided_rows"] == 0
    third = inure.rescore(second.folder, reject=whispered, out=tmp_path / "third")
    assert third.summary["rescoring"]["rejected"] == [shouted, whispered]
    assert third.summary["rescoring"]["undecided_rows"] == 1


def test_the_printed_command_attacks_those_rows_again(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = write_rows(Path("reviews.jsonl"), REVIEWS)
    cli("audit", "toys:named_scores", data, "--attack=test_rescoring:shout", "--out=run")
    first = [line["id"] for line in read_lines(Path("run/results.jsonl").read_text())[:2]]
    Path("ids.txt").write_text(f"# unreadable\r\n{first[0]}  # why\r\n\r\n", encoding="utf-8-sig")
    out = cli("rescore", "run", "--reject=ids.txt", "--reject", first[1], "--out=new").out
    command = next(line for line in out.splitlines() if line.startswith("  inure"))
    summary = json.loads(cli(*shlex.split(command)[1:], "--json").out)
    great, lovely, _ = read_lines(Path("new/results.jsonl").read_text())
    assert (great["outcome"], lovely["outcome"]) == ("held", "broken")
    assert lovely["id"] not in first and "lovely" not in lovely["adversarial"]
    assert (summary["robust_accuracy"], summary["rescoring"]["undecided_rows"]) == (2 / 3, 0)


def test_lines_that_were_carried_over_fall_with_their_example(tmp_path, monkeypatch):
    monkeypatch.setitem(SUITES, "two", Suite(2, ("homoglyph", "spacing"), cascades=True))
    first = audited(tmp_path / "run", None, suite="two")
    assert first.results[1]["broken_by"] == "homoglyph"
    second = inure.rescore(first.folder, reject=ids(first)[0], out=tmp_path / "new")
    assert outcomes(second)[:4] == ["rejected", "rejected", "broken", "broken"]
    assert second.summary["attacks"]["spacing"]["success_rate"] == 0.5
    again = audited(second.folder, None, suite="two", resume=True)
    assert outcomes(again)[1] == "broken" and ids(first)[0] not in ids(again)
    assert again.results[2:] == first.results[2:]


@pytest.mark.parametrize(
    ("reject", "out", "cause"),
    [
        ("0-00000", "new", "no example with the id '0-00000'"),
        ("nowhere.txt", "new", "nowhere.txt is neither"),
        ("run/setup.json", "new", "setup.json, line 1"),
        ("", "new", "names no example"),
        ("0-00000", "run", "holds other work"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(tmp_path, monkeypatch, reject, out, cause):
    monkeypatch.chdir(tmp_path)
    audited("run")
    with pytest.raises(inure.InputError, match=cause):
        inure.rescore("run", reject=reject, out=out)
    assert not Path("new").exists()


def test_stored_runs_can_be_rescored_and_resumed(tmp_path):
    page = inure.report(FORMATS / "1/run", out=tmp_path / "page.html").read_text(encoding="utf-8")
    example = page.partition('<code class="id">')[2].partition("<")[0]
    result = inure.rescore(FORMATS / "1/run", reject=example, out=tmp_path / "old")
    assert "on 25–50% under homoglyph" in str(result)
    with pytest.raises(inure.InputError, match="audits replies"):
        inure.rescore(FORMATS / "2/run", reject=example, out=tmp_path / "replies")
    folder = shutil.copytree(FORMATS / "3/rescored", tmp_path / "rescored")
    assert "0–50% under" in inure.report(folder, out=tmp_path / "page.html").read_text("utf-8")
    assert outcomes(audited(folder, resume=True)) == ["held", "broken", "held"]
