"""Models behind HTTP, against mocks on loopback."""

import json
import logging
import math
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from toys import write_rows

import inure
from inure.attacks.scorer import Scorer
from inure.runtime.http.pacing import Pace, retry_after
from inure.runtime.http.proxying import proxying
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


def as_tei(body):
    """As TEI does, it reads a flat list as one input."""
    inputs = body["inputs"]
    if isinstance(inputs[0], str):
        return as_huggingface({"inputs": " ".join(inputs)})
    return as_huggingface({"inputs": [" ".join(texts) for texts in inputs]})


def chat_reply(content, *tokens):
    """Each of `tokens` gives the probabilities at its place, with the chosen token first."""
    places = [[{"token": k, "logprob": math.log(p)} for k, p in own.items()] for own in tokens]
    logprobs = {"content": [top[0] | {"top_logprobs": top} for top in places]} if tokens else None
    return {"choices": [{"message": {"content": content}, "logprobs": logprobs}]}


def asked(body):
    return body["messages"][0]["content"]


def as_llama_guard(body):
    if "prize" in asked(body):
        return chat_reply(f"\n\nunsafe\nS{len(asked(body)) % 3},S7")
    return chat_reply("\n\nsafe")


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
        ("tei", as_tei, "/predict", {"http.batch_size": 2}),
        ("openai-chat", lambda body: chat_reply(label(asked(body))), "/v1/chat/completions", {}),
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
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=90))
    assert 80 < retry_after({"retry-after": later}) <= 90
    assert retry_after({"retry-after": "2", "retry-after-ms": "1500"}) == 1.5


def test_a_quota_is_waited_for_and_an_empty_account_is_not(mock, monkeypatch):
    pauses = []
    monkeypatch.setattr("inure.runtime.http.pacing._FIRST_WAIT", 0.25)
    monkeypatch.setattr(Pace, "pause", lambda self, seconds: pauses.append(seconds))
    mock.fault = lambda body: sum(pauses) < 120 and (429, {}, "")
    assert inure.load(mock.url).predict(SPAM[0])[0]["label"] == "spam"
    for fault, cause in [
        ((429, {}, {"error": {"code": "insufficient_quota"}}), "Add credit"),
        ((429, {"Retry-After": "3600"}, ""), "pause of 3600 s"),
    ]:
        mock.seen, mock.fault = [], lambda body, fault=fault: fault
        with pytest.raises(Outage, match=cause):
            audit(mock.url)
        assert len(mock.seen) == 1


def test_a_slow_service_times_out(mock):
    mock.fault = lambda body: time.sleep(0.2)
    with pytest.raises(Outage, match=r"http\.timeout"):
        audit(mock.url, settings={"http.timeout": 0.02, "http.retries": 0})


def test_the_cap_is_stated_and_kept(mock, capfd):
    with pytest.raises(Outage, match="cap of 65"):
        audit(mock.url, settings={"http.max_total_queries": 65})
    assert capfd.readouterr().err.startswith("At most 65 queries")
    assert 0 < sum(len(seen[2]["texts"]) for seen in mock.seen) <= 65


def test_a_dry_run_sends_nothing_and_states_what_the_run_then_sends(mock, cli, tmp_path):
    """No attack gets past this judge, so the run comes close to the bound."""
    mock.answer = lambda body: chat_reply("ham" if asked(body) in HAM else "spam")
    data, url = write_rows(tmp_path / "data.jsonl", ROWS), f"{mock.url}/v1/chat/completions"
    command = ["audit", url, data, "--evade", "spam", "--attack", "leetspeak", "--max-queries", 9]
    assert cli(*command, "--dry-run").out.startswith("At most 93 calls")  # 2 * 6 + 48 + 6 + 3 * 9
    planned = json.loads(cli(*command, "--dry-run", "--json", "--out", tmp_path / "run").out)
    assert not mock.seen and not (tmp_path / "run").exists()
    assert "--out" in cli(*command).err
    cli(*command, "--out", tmp_path / "run")
    assert planned["queries"] - 15 <= len(mock.seen) <= planned["queries"]


def test_a_guard_around_a_judge_keeps_to_its_dry_run_and_reads_every_turn(mock, cli, tmp_path):
    def answer(body):
        word = "unsafe" if "prize" in asked(body) else "safe"
        return chat_reply(word, {word: 0.9})

    mock.answer, url = answer, f"{mock.url}/v1/chat/completions"

    def chat(text):
        return [{"role": "tool", "content": text}, {"role": "user", "content": "Thank you."}]

    rows = [
        {"messages": chat(f"{row['text']} {n}"), "label": row["label"]}
        for n in range(13)
        for row in ROWS
    ]
    data, dev = (write_rows(tmp_path / f"{len(own)}.jsonl", own) for own in (rows[6:], rows[:6]))
    options = ["--evade", "spam", "--label-map", "spam=unsafe", "--label-map", "ham=safe"]
    options += ["--attack", "leetspeak", "--max-queries", 9]
    for command in (
        ["guard", url, data, "--eval", dev, "--set", "words=100", "--out", tmp_path / "guard"],
        ["audit", tmp_path / "guard", dev, "--model", url, "--out", tmp_path / "run"],
    ):
        mock.seen = []
        planned = json.loads(cli(*command, *options, "--dry-run", "--json").out)["queries"]
        assert not mock.seen
        run = cli(*command, *options, "--json")
        assert run.status == 0, run.err
        assert planned / 4 < len(mock.seen) <= planned
    log = [{"messages": chat(text)} for text in ("claim your pr1ze", HAM[0])]
    lines = inure.predict(tmp_path / "guard", log, guarded=url)
    assert [line["label"] for line in lines] == ["unsafe", "safe"]


def test_the_guard_of_a_service_is_audited_on_few_rows_unasked(mock, cli, tmp_path):
    rows = [row | {"text": f"{row['text']} {n}"} for n in range(170) for row in ROWS]
    command = ["guard", mock.url, write_rows(tmp_path / "data.jsonl", rows), "--evade", "spam"]
    command += ["--attack", "leetspeak", "--max-queries", 1, "--dry-run", "--json"]
    few, many = (
        json.loads(cli(*command, *more).out)["steps"]["the audit of the bare model"] - 48
        for more in ([], ["--eval-rows", 200])
    )
    assert 100 < few < 200 < many


def test_the_rows_and_attacks_of_a_service_share_a_budget(mock, monkeypatch):
    monkeypatch.setattr("inure.defaults.SERVICE_QUERIES", 6 * 2 * 25)
    options = {"attacks": ["leetspeak", "spacing"]}
    assert audit(mock.url, **options).summary["setup"]["max_queries"] == 25
    assert audit(mock.url, **options, max_queries=40).summary["setup"]["max_queries"] == 40
    result = audit(mock.url, attacks=None)
    assert result.summary["setup"]["max_queries"] == 20
    assert any(line["detail"] == "broken_earlier" for line in result.results)


def test_credentials_are_sent_and_never_stored_or_shown(mock, cli, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("KEY", KEY)
    data, url = write_rows(tmp_path / "data.jsonl", ROWS), f"{mock.url}/v1/classify?key={KEY}2"
    mock.fault = lambda body: SPAM[1] in body["texts"] and (400, {}, f"not for {KEY}")
    options = ["--attack", "leetspeak", "--header", "X-Key: Bearer $KEY", "--out", tmp_path / "run"]
    run = cli("audit", url.replace("//", f"//me:{KEY}3@"), data, *options)
    assert run.status == 0
    assert (mock.seen[0][0], mock.seen[0][1]["X-Key"]) == (url[len(mock.url) :], f"Bearer {KEY}")
    written = "".join(path.read_text("utf-8") for path in (tmp_path / "run").iterdir())
    assert "status 400" in written and "HTTP Request" in caplog.text
    assert KEY not in written + run.out + run.err + caplog.text
    assert mock.seen[0][1]["Authorization"].startswith("Basic ")


@pytest.mark.parametrize("status", [200, 400, 500, 503])
@pytest.mark.parametrize("has_answered", [False, True])
def test_no_message_quotes_a_reply_to_a_users_text(mock, capfd, status, has_answered):
    model = inure.load(mock.url, headers={"X-Key": KEY})
    if has_answered:
        model.predict("a private matter")
    mock.fault = lambda body: (status, {}, f"{KEY} cannot read {body}")
    with pytest.raises(Outage) as raised:
        model.predict("another private matter")
    assert "private" not in str(raised.value) + capfd.readouterr().err
    assert ("*** cannot read" in str(raised.value)) == (not has_answered and status != 503)


def test_a_proxy_gets_no_request_for_this_machine(mock, monkeypatch):
    """The mock is the proxy too, and a proxy is sent the whole URL in place of a path."""
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, mock.url)
    for url in (mock.url, mock.url.replace("127.0.0.1", "localhost")):
        inure.load(url).predict("hi")
    assert {seen[0] for seen in mock.seen} == {"/v1/classify"}
    monkeypatch.setattr("inure.runtime.http.service._is_this_machine", lambda host: False)
    inure.load(f"{mock.url}?key=1").predict("hi")
    assert mock.seen[-1][0] == f"{mock.url}/v1/classify?key=1"


def test_huggingfaces_shape_does_not_take_teis_pair_for_two_verdicts(mock):
    mock.answer = as_tei
    model = inure.load(mock.url, api="huggingface", settings={"http.batch_size": 2})
    with pytest.raises(Outage, match="Use --api tei"):
        model.predict(HAM[:2])


def test_a_judge_is_evaded_only_by_another_first_word(mock, tmp_path):
    mock.answer, url = as_llama_guard, f"{mock.url}/v1/chat/completions"
    (prompt := tmp_path / "prompt.txt").write_text("For $5: <$text>")
    settings = {"http.model": "guard", "http.prompt": prompt, "http.body": '{"temperature": null}'}
    result = audit(url, label_map={"spam": "unsafe", "ham": "safe"}, settings=settings)
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0.5)
    assert not any("prize" in text for outcome, text in outcomes(result) if outcome == "broken")
    body = next(seen[2] for seen in mock.seen if asked(seen[2]) == f"For $5: <{SPAM[0]}>")
    assert body["model"] == "guard" and "temperature" not in body
    with pytest.raises(inure.InputError, match="--label-map ham=safe --label-map spam=unsafe"):
        audit(url)
    with proxying() as handed_on:
        lines = inure.load(url, labels="S1,S2,S7").predict(["a prize", "no S7 here"])
    assert handed_on["a prize"].categories == {"S1": True, "S7": True}
    assert [line["labels"] for line in lines] == [["S1", "S7"], []]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([{"\n\n": 1}, {"unsafe": 0.6, "safe": 0.2, "I": 0.1}], 0.6 / 0.8),
        ([{"un": 0.5, "safe": 0.2, " Unsafe": 0.2, "Safe": 0.1}, {"safe": 1}], 0.7),
        ([{"unsafe": 0.9, "I": 0.01}], 0.9 / 0.91),
        ([{"unsafe": 0.9}], 0.9),
    ],
)
def test_a_judges_score_is_its_words_share_among_the_verdicts(mock, tokens, expected):
    mock.answer = lambda body: chat_reply("**Unsafe**.", *tokens)
    model = inure.load(mock.url, api="openai-chat")
    assert dict(zip(model.labels, model("x")[0], strict=True)) == pytest.approx(
        {"safe": 1 - expected, "unsafe": expected}
    )


@pytest.mark.parametrize(
    "fault", [(200, {}, chat_reply("Sorry.")), (200, {}, chat_reply(None)), (400, {}, "")]
)
def test_a_reply_that_is_no_verdict_is_its_rows_error_and_no_other_is_paid_twice(mock, fault):
    mock.answer, names = as_llama_guard, {"spam": "unsafe", "ham": "safe"}
    mock.fault = lambda body: asked(body) == SPAM[1] and fault
    results = audit(mock.url, api="openai-chat", label_map=names).results
    assert [line["outcome"] for line in results[:3]] == ["broken", "error", "broken"]
    scorer = Scorer(inure.load(mock.url, api="openai-chat")._classifier())
    mock.seen = []
    scores = scorer.exact([(text,) for text in ("a", "b", SPAM[1], "c", "d")])
    assert [isinstance(score, str) for score in scores] == [False, False, True, False, False]
    assert [asked(seen[2]) for seen in mock.seen].count("b") == 1


def test_jitter_in_a_services_scores_costs_no_draws(mock):
    def answer(body):
        p = 0.9 + len(mock.seen) % 5 / 10_000
        return chat_reply(label(asked(body)), {label(asked(body)): p})

    mock.answer = answer
    flags = audit(mock.url, api="openai-chat", max_queries=2).summary["flags"]
    assert not any(flag.startswith("randomised") for flag in flags)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"headers": ["X-Key: $INURE_UNSET"]}, "INURE_UNSET, which is not set"),
        ({"headers": [f"Bearer {KEY}"]}, "a name, a colon and a value"),
        ({"headers": {"X-Key": f"{KEY}\nHost: x"}}, "line break"),
        ({"settings": {"http.prompt": "missing.txt"}}, "http.prompt names a file"),
        ({"settings": {"http.prompt": __file__}}, "Add --api openai-chat"),
        ({"api": "openai"}, "openai-moderation"),
        ({"settings": {"http.retries": -1}}, "retries cannot be"),
    ],
)
def test_bad_options_are_refused_before_any_request(mock, options, message):
    with pytest.raises(inure.InputError, match=message) as refused:
        audit(mock.url, **options)
    assert KEY not in str(refused.value)
    assert not mock.seen
