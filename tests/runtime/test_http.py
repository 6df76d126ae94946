"""Models behind HTTP, against mocks on loopback."""

import json
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from toys import write_rows

import inure
from inure.runtime.http.pacing import retry_after
from inure.runtime.victim import Outage

SPAM = [f"claim your prize {thing} today" for thing in ("money", "holiday", "voucher")]
HAM = [f"see you at the {place} later" for place in ("station", "office", "market")]
ROWS = [{"text": text, "label": "spam" if text in SPAM else "ham"} for text in SPAM + HAM]
KEY = "sk-not-a-real-key"


def score(text):
    """The service flags from 0.3, so the higher score is not its verdict."""
    return 0.4 if "prize" in text else 0.1


def label(text):
    return "spam" if score(text) >= 0.3 else "ham"


def as_inure(body):
    scores = ({"ham": 1 - score(text), "spam": score(text)} for text in body["texts"])
    pairs = zip(body["texts"], scores, strict=True)
    return {"results": [{"label": label(text), "scores": own} for text, own in pairs]}


def as_openai(body):
    def result(text):
        flagged = label(text) == "spam"
        return {
            "flagged": flagged,
            "categories": {"hate": False, "illicit": flagged, "self-harm": None},
            "category_scores": {"hate": 0.01, "illicit": score(text), "self-harm": None},
        }

    return {"id": "modr-1", "model": "mock", "results": list(map(result, body["input"]))}


def as_huggingface(body):
    def ranked(text):
        scores = {"spam": 2 * score(text), "ham": 1 - 2 * score(text)}
        return [{"label": k, "score": scores[k]} for k in sorted(scores, key=scores.get)[::-1]]

    inputs = body["inputs"]
    return ranked(inputs) if isinstance(inputs, str) else list(map(ranked, inputs))


def as_mlflow(body):
    return {"predictions": list(map(label, body["inputs"]))}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers, body, time.monotonic()))
        status, headers, reply = self.server.fault(body) or (200, {}, self.server.answer(body))
        with suppress(ConnectionError):  # The client has timed out.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr("inure.runtime.http.pacing._FIRST_WAIT", 1e-4)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answer, server.fault = [], as_inure, lambda body: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def audit(url, rows=ROWS, **options):
    return inure.audit(url, rows, **{"attacks": "leetspeak", "evade": "spam"} | options)


def outcomes(result):
    return [(line["outcome"], line["adversarial"]) for line in result.results]


@pytest.mark.parametrize(
    ("api", "answer", "path", "settings"),
    [
        (None, as_inure, "/v1/classify", {}),
        ("openai-moderation", as_openai, "/v1/moderations", {}),
        ("huggingface", as_huggingface, "/", {}),
        ("huggingface", as_huggingface, "/", {"http.batch_size": 1}),
        ("mlflow", as_mlflow, "/invocations", {}),
    ],
)
def test_each_shape_is_audited_by_the_services_own_verdict(mock, api, answer, path, settings):
    mock.answer = answer
    result = audit(mock.url, api=api, settings=settings)
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0.5)
    assert {seen[0] for seen in mock.seen} == {path}


def test_moderation_takes_a_column_for_each_category_or_one_of_any_names(mock):
    mock.answer, url = as_openai, f"{mock.url}/v1/moderations"
    marked = [{"text": row["text"], "hate": 0, "illicit": row["label"] == "spam"} for row in ROWS]
    result = audit(url, marked, labels=["hate", "illicit"], evade=None)
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0.5)
    for names in [("benign", "flagged"), (0, 1), ("fine", "illicit")]:
        rows = [row | {"label": names[row["label"] == "spam"]} for row in ROWS]
        result = audit(url, rows, evade=names[1])
        assert (result.clean_accuracy, result.robust_accuracy) == (1, 0.5)
    (line,) = inure.load(url).predict(SPAM[:1])
    assert (line["labels"], line["scores"]) == (["illicit"], {"hate": 0.01, "illicit": 0.4})


def test_a_file_describes_another_shape(mock, tmp_path):
    mock.answer = lambda body: {"out": [{"p": 2 * score(body["comment"]["text"])}]}
    file = tmp_path / "api.toml"
    file.write_text('request = {comment = {text = "$text"}}\nscores = {spam = "out.0.p"}')
    assert audit(mock.url, api=file).robust_accuracy == 0.5
    file.write_text('request = {comment = {text = "$text"}}\nscore = "missing"')
    with pytest.raises(inure.InputError, match="has no 'missing'"):
        audit(mock.url, api=file)


@pytest.mark.parametrize("fault", [503, 500, 429, 401, 400, 200])
def test_an_outage_stops_the_run_and_resuming_finishes_it(mock, tmp_path, fault):
    whole, requests = audit(mock.url), len(mock.seen)
    mock.fault = lambda body: len(mock.seen) >= 2 * requests - 1 and (fault, {}, "<html>")
    with pytest.raises(Outage, match="--resume"):
        audit(mock.url, out=tmp_path)
    assert '"error"' not in (tmp_path / "results.jsonl").read_text()
    mock.fault = lambda body: None
    assert outcomes(audit(mock.url, out=tmp_path, resume=True)) == outcomes(whole)


@pytest.mark.parametrize("status", [500, 502])
def test_passing_faults_change_no_result(mock, status):
    whole = audit(mock.url)
    mock.fault = lambda body: len(mock.seen) % 2 and (status, {}, "")
    assert outcomes(audit(mock.url)) == outcomes(whole)


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_text_that_is_always_refused_is_its_rows_error(mock, status):
    mock.fault = lambda body: SPAM[1] in body["texts"] and (status, {}, "")
    results = audit(mock.url, settings={"http.batch_size": 1, "http.concurrency": 1}).results
    assert [line["outcome"] for line in results[:3]] == ["broken", "error", "broken"]


def test_retry_after_and_the_rate_limit_space_the_requests(mock):
    mock.fault = lambda body: len(mock.seen) == 1 and (429, {"Retry-After": "0.3"}, "")
    model = inure.load(mock.url, settings={"http.requests_per_second": 20, "http.batch_size": 7})
    model.predict(SPAM[:1])
    assert mock.seen[1][3] - mock.seen[0][3] >= 0.3
    started = time.monotonic()
    assert [line["label"] for line in model.predict((SPAM + HAM) * 5)] == [
        row["label"] for row in ROWS * 5
    ]
    assert time.monotonic() - started >= 4 / 20
    assert max(len(seen[2]["texts"]) for seen in mock.seen) == 7
    assert 80 < retry_after(format_datetime(datetime.now(UTC) + timedelta(seconds=90))) <= 90


def test_a_slow_service_times_out(mock):
    mock.fault = lambda body: time.sleep(0.2)
    with pytest.raises(Outage, match=r"http\.timeout"):
        audit(mock.url, settings={"http.timeout": 0.02, "http.retries": 0})


def test_the_cap_is_stated_and_kept(mock, capfd):
    with pytest.raises(Outage, match="cap of 65"):
        audit(mock.url, settings={"http.max_total_queries": 65})
    assert capfd.readouterr().err.startswith("At most 65 queries")
    assert 0 < sum(len(seen[2]["texts"]) for seen in mock.seen) <= 65


def test_credentials_are_sent_and_never_stored_or_shown(mock, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    data, url = write_rows(tmp_path / "data.jsonl", ROWS), f"{mock.url}/v1/classify?key={KEY}2"
    mock.fault = lambda body: SPAM[1] in body["texts"] and (400, {}, f"not for {KEY}")
    options = ["--attack", "leetspeak", "--header", "X-Key: Bearer $KEY", "--out", tmp_path / "run"]
    run = cli("audit", url.replace("//", f"//me:{KEY}3@"), data, *options)
    assert run.status == 0
    assert (mock.seen[0][0], mock.seen[0][1]["X-Key"]) == (url[len(mock.url) :], f"Bearer {KEY}")
    written = "".join(path.read_text("utf-8") for path in (tmp_path / "run").iterdir())
    assert "not for ***" in written
    assert KEY not in written + run.out + run.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"headers": ["X-Key: $INURE_UNSET"]}, "INURE_UNSET, which is not set"),
        ({"headers": [f"Bearer {KEY}"]}, "a name, a colon and a value"),
        ({"headers": {"X-Key": f"{KEY}\nHost: x"}}, "line break"),
        ({"api": "openai"}, "openai-moderation"),
        ({"settings": {"http.retries": -1}}, "retries cannot be"),
    ],
)
def test_bad_options_are_refused_before_any_request(mock, options, message):
    with pytest.raises(inure.InputError, match=message) as refused:
        audit(mock.url, **options)
    assert KEY not in str(refused.value)
    assert not mock.seen
