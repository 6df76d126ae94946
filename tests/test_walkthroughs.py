"""The README and the manual's tasks, followed from top to bottom with tiny models."""

import json
import re
import shlex
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx2
import joblib
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import NOUNS, read_lines, write_rows

import inure
from inure.guarding.distilling import Budget
from inure.serving import listening
from inure.workflows import demo

ROOT = Path(__file__).parent.parent
NOT_FOLLOWED = (["make", "test"], [".", ".venv/bin/activate"])


@pytest.fixture
def ports(monkeypatch):
    """From a page's port to a free one, where its server runs in the background."""
    real, listener = {}, listening.listener

    def listen(host, port):
        own = listener(host, 0)
        real[str(port)] = own.getsockname()[1]
        return own

    def run(app, own, settings):
        server = listening.server_for(app, settings)
        thread = threading.Thread(target=server.run, args=[[own]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

    with ExitStack() as stack:
        monkeypatch.setattr(listening, "listener", listen)
        monkeypatch.setattr(listening, "run", run)
        yield real


@pytest.fixture
def follow(cli, ports, tmp_path, monkeypatch):
    """Gives each command's result under its first two arguments, and the snippets' names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("inure.defaults.MAX_QUERIES", 4)

    def run(words):
        words = [re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda at: str(ports[at[0]]), w) for w in words]
        if words[0] == "curl":
            method, body = ("POST", words[3]) if words[2:3] == ["-d"] else ("GET", None)
            reply = httpx2.request(method, f"http://{words[1]}", content=body, trust_env=False)
            return SimpleNamespace(status=int(reply.is_error), out=reply.text, err=reply.text)
        assert words[0] == "inure" or words == ["make", "demo"]
        return cli(*words[1:])

    def follow_page(page):
        results, names = {}, {}
        for kind, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            if kind == "python":
                exec(block, names)
                continue
            for line in block.replace("\\\n", "").splitlines():
                if (words := shlex.split(line, comments=True)) not in NOT_FOLLOWED:
                    result = results[" ".join(words[1:3])] = run(words)
                    assert result.status in (0, "--min-recall" in words), (line, result.err)
        return results, names

    return follow_page


def test_the_readme(follow, encoder, monkeypatch):
    monkeypatch.setattr(demo, "_MODEL", encoder)
    monkeypatch.setattr(demo, "_AUDITED_ROWS", 4)
    monkeypatch.setattr(demo, "_EPOCHS", 1)
    monkeypatch.setattr("inure.guarding.fit.budget_for", lambda *_: Budget(150, 300, 50, 100))
    results, names = follow(ROOT / "README.md")
    assert results["demo"].out.splitlines()[-1] == "Report: inure-demo/report.html"
    assert "model-labelled" in results["demo"].err
    assert Path("run/report.html").exists() and Path("guarded/report.html").exists()
    (served,) = json.loads(results["127.0.0.1:8000/v1/classify -d"].out)["results"]
    assert served["why"] == names["verdict"]["why"]
    assert served["score"] == pytest.approx(names["verdict"]["score"])


def write_mail(texts):
    """A keyword filter stands in for bogofilter."""
    Path("bogofilter.py").write_text(
        "def spamicity(texts): return [{'spam': 0.001 + 0.998 * ('prize' in t)} for t in texts]"
    )
    head = "From: a@example.org\nSubject: hello\n"
    for at, (text, label) in enumerate(texts):
        Path("mail", label).mkdir(parents=True, exist_ok=True)
        Path("mail", label, f"{at}.eml").write_text(f"{head}\n{text}\n")
    bodies = ("we talked", "claim your pr<i hidden>x</i>ize for the music")
    mails = (f"From a\n{head}Content-Type: text/html\n\n{body}\n\n" for body in bodies)
    Path("inbox.mbox").write_text("".join(mails))


class Judge(BaseHTTPRequestHandler):
    def do_POST(self):
        is_bad = b"prize" in self.rfile.read(int(self.headers["Content-Length"]))
        message = {"content": "unsafe\nS2" if is_bad else "safe"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def judge(ports):
    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        ports["8090"] = server.server_port
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield
        server.shutdown()


def write_prompts(rows):
    rows = rows.assign(label=rows.label.map({"spam": "unsafe", "ham": "safe"}))
    rows = rows[18:][(rows.label[18:] == "safe") | (rows.index[18:] < 38)]
    rows.to_json("prompts.jsonl", orient="records", lines=True)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100, class_weight="balanced"))
    joblib.dump(model.fit(rows.text, rows.label), "injections.joblib")
    turns = [
        {"role": "tool", "content": "cl@im y0ur pr1ze"},
        {"role": "user", "content": "we talked"},
    ]
    write_rows(Path("chats.jsonl"), [{"messages": turns}, {"messages": turns[1:]}])


def test_the_tasks(follow, judge, encoder, monkeypatch):
    starts = {"claim your prize for the": "spam", "we talked about the": "ham"}
    ends = ["today", "again", "tonight", "at home", "at last", "in town", "on Monday", "once more"]
    texts = [(f"{a} {b} {c}", starts[a]) for c in ends for b in NOUNS for a in starts]
    rows = pd.DataFrame(texts, columns=["text", "label"])
    for name, own in {"dev": rows[:6], "train": rows[6:18], "messages": rows[18:]}.items():
        own.to_csv(f"{name}.csv", index=False)
    log = pd.DataFrame(
        {"id": ["a", "b"], "text": ["we talked", "cl@im y0ur pr1ze about the music"]}
    )
    log.to_csv("log.csv", index=False)
    log.to_csv("new.csv", index=False)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    joblib.dump(model.fit(rows.text[6:18], rows.label[6:18]), "filter.joblib")
    write_mail(texts[18:])
    write_prompts(rows)
    Path("MODEL").symlink_to(encoder)
    monkeypatch.setattr("inure.training.settings._ENOUGH_STEPS", 1)
    monkeypatch.setenv("KEY", "secret")
    with monkeypatch.context() as service:
        service.setenv("INURE_TOKEN", "secret")
        inure.serve(model, port=8080)

    results, names = follow(ROOT / "docs/tasks.md")
    labels = [line["label"] for line in read_lines(results["predict guarded"].out)]
    assert labels == ["ham", "spam"]
    assert [line["id"] for line in read_lines(results["scan guarded"].out)] == ["b"]
    assert names["verdict"]["label"] == "spam"
    assert [edit["original"] for edit in names["verdict"]["why"]["edits"]] == ["pr1ze"]
    assert json.loads(Path("run/summary.json").read_text())["clean_accuracy"] == 1
    judged = json.loads(Path("prompt-run/summary.json").read_text())["filter"]
    assert (judged["clean_recall"], judged["robust_recall"]) == (1, 0)
    labels = [line["label"] for line in read_lines(results["predict prompt-guard"].out)]
    assert labels == ["unsafe", "safe"]
    assert "salt" in json.loads(Path("mail-run/summary.json").read_text())["attacks"]
    found = [line["file"] for line in read_lines(results["scan mail-guard"].out)]
    assert found == ["inbox.mbox, message 2"]
    assert len(read_lines(results["predict hardened"].out)) == 2
    recall = json.loads(Path("gate/summary.json").read_text())["filter"]["robust_recall"]
    assert results["audit guarded"].status == (recall < 0.6)
    (served,) = json.loads(results["127.0.0.1:8000/v1/classify -d"].out)["results"]
    assert served["label"] == "spam" and "score" not in served
