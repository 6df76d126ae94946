"""The server, on loopback."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx2
import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families

import inure
from inure.serving import listening
from inure.serving.app import Server
from inure.serving.settings import ServerSettings
from inure.workflows.serve import answering_with

FORMATS = Path(__file__).parents[1] / "formats"
ROWS = [
    {"text": f"{start} {thing} today", "label": label}
    for start, label in (("claim your prize", "spam"), ("we talked about the", "ham"))
    for thing in ("money", "holiday", "voucher")
]


class Keywords:
    """While `go` is clear, a call waits."""

    def __init__(self):
        self.calls, self.go = [], threading.Event()
        self.go.set()

    def __call__(self, texts):
        self.calls.append(texts)
        self.go.wait(20)
        if "poison" in texts:
            raise ValueError("cannot read poison")
        spam = [0.9 if "prize" in text else len(text) % 100 / 1000 + 0.01 for text in texts]
        return [{"ham": 1 - score, "spam": score} for score in spam]


@pytest.fixture
def model():
    return Keywords()


@pytest.fixture
def serve(model):
    with ExitStack() as stack:

        def start(loaded=None, token=None, hide_scores=False, **limits):
            answering = answering_with(loaded or inure.load(model), None, hide_scores)
            app = Server(answering, ServerSettings(**limits), token).app()
            server, own = listening.server_for(app), listening.listener("127.0.0.1", 0)
            url = listening.url_of(own)
            thread = threading.Thread(target=server.run, args=[[own]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            stack.callback(model.go.set)
            model.calls.clear()
            return stack.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=20))

        yield start


def classify(client, *texts):
    return client.post("/v1/classify", content=json.dumps({"texts": texts}))


def counts(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(one.name, *one.labels.values()): one.value for f in families for one in f.samples}


def wait_until(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def wait_for_open(client, count):
    wait_until(lambda: counts(client)["inure_open_requests",] == count)


def wait_for_waiting(client, count):
    """A request is open before its body has been read, and only then joins the queue."""
    wait_until(lambda: counts(client)["inure_waiting_requests",] == count)


def sent(client, body, length=None):
    own = socket.create_connection(("127.0.0.1", client.base_url.port), 20)
    head = f"POST /v1/classify HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n\r\n"
    own.sendall((head + body).encode())
    return own


def test_results_are_the_lines_of_predict_with_scores(serve, model):
    texts = ["a prize", "", "half an emoji \ud83d"]
    results = classify(client := serve(), *texts).json()["results"]
    assert results[0].pop("scores") == pytest.approx({"ham": 0.1, "spam": 0.9})
    assert results[0] == next(inure.predict(model, texts[:1]))
    assert [one["text"] for one in results[1:]] == ["", "half an emoji \ufffd"]
    assert classify(client).json() == {"results": []}
    assert "/v1/moderations" in client.get("/openapi.json").json()["paths"]
    assert "POST /v1/classify" in client.get("/docs").text


def test_waiting_requests_share_a_batch_and_a_bad_text_fails_alone(serve, model, capfd):
    client, texts = serve(), ["x" * length for length in range(1, 9)]
    model.go.clear()
    with ThreadPoolExecutor(10) as pool:
        pool.submit(classify, client, "first")
        wait_until(lambda: model.calls)
        asked = [pool.submit(classify, client, text) for text in ["poison", *texts]]
        wait_for_waiting(client, 9)
        model.go.set()
    assert sorted(model.calls[1]) == ["poison", *texts]
    assert asked[0].result().status_code == 422
    scores = [one.result().json()["results"][0]["scores"]["spam"] for one in asked[1:]]
    assert scores == pytest.approx([0.01 + length / 1000 for length in range(1, 9)])
    log = capfd.readouterr().err
    assert "ValueError" in log and "poison" not in log


def test_a_full_queue_refuses_and_an_abandoned_request_frees_its_place(serve, model):
    client = serve(max_requests=2)
    model.go.clear()
    with sent(client, '{"texts": ["first"]}'):
        wait_until(lambda: model.calls)
        with sent(client, '{"texts": ["abandoned"]}'):
            wait_for_waiting(client, 1)
            refused = classify(client, "third")
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
            assert client.get("/healthz").status_code == 200
        wait_for_waiting(client, 0)
        wait_for_open(client, 1)
        model.go.set()
        assert classify(client, "last").status_code == 200
    assert model.calls == [["first"], ["last"]]


def test_bad_requests_get_their_status_and_never_reach_the_model(serve, model):
    client = serve(max_bytes=5000, max_texts=3, max_characters=20, read_timeout=0.1)
    bodies = {
        400: [b"", b"{", b'{"texts": ["\xff"]}', b"[" * 4000],
        422: [b"null", b'{"texts": "a"}', b'{"texts": [1]}', b'{"texts": [["a", "b", "c"]]}'],
        413: [b" " * 5001, iter([b" " * 3000] * 2), json.dumps({"texts": ["a" * 21]})],
    }
    for status, own in bodies.items():
        assert {client.post("/v1/classify", content=one).status_code for one in own} == {status}
    assert "3 texts" in classify(client, *"abcd").json()["error"]["message"]
    with sent(client, "{", length=99) as slow:
        assert slow.recv(12).endswith(b"408")
    assert not model.calls


def test_the_openai_client_works_and_needs_the_token(serve):
    client = serve(token="a-test-token")
    url = str(client.base_url.join("/v1"))
    own = openai.OpenAI(base_url=url, api_key="a-test-token", max_retries=0)
    results = own.moderations.create(input=["a prize", "hi"], model="omni-moderation").results
    assert [one.flagged for one in results] == [True, False]
    assert (results[0].categories.spam, results[0].category_scores.spam) == (True, 0.9)
    assert own.moderations.create(input=[{"type": "text", "text": "prize"}]).results[0].flagged
    with pytest.raises(openai.AuthenticationError):
        own.with_options(api_key="another").moderations.create(input="hi")
    assert [client.get(path).status_code for path in ("/metrics", "/healthz")] == [401, 200]


@pytest.mark.parametrize("hide_scores", [False, True])
@pytest.mark.parametrize("path", ["/v1/classify", "/v1/moderations"])
def test_an_audit_of_the_server_finds_what_one_of_its_model_does(serve, model, path, hide_scores):
    client = serve(inure.load(model, evade="spam", threshold=0.1), hide_scores=hide_scores)
    assert (
        "0.9" in client.post(path, json={"texts": ["prize"], "input": "prize"}).text
    ) != hide_scores
    result = inure.audit(str(client.base_url.join(path)), ROWS, evade="spam", attacks="leetspeak")
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0.5)


def test_in_front_of_a_url_a_guard_is_a_proxy_that_counts_what_it_changed(serve, model, tmp_path):
    url = str(serve().base_url.join("/v1/moderations"))
    rows = [row | {"text": f"{row['text']} at {hour}"} for row in ROWS for hour in range(25)]
    inure.guard(
        url,
        rows,
        evade="spam",
        out=tmp_path,
        attacks="leetspeak",
        eval_rows=4,
        settings={"words": 100},
    )
    proxy = serve(inure.load(tmp_path, model=url, settings={"http.retries": 0}))
    results = classify(proxy, "claim your pr1ze", "we talked today").json()["results"]
    assert [one["label"] for one in results] == ["spam", "ham"]
    found, (edit,) = counts(proxy), results[0]["why"]["edits"]
    assert found["inure_verdicts_total", "spam"] == found["inure_verdicts_total", "ham"] == 1
    assert found["inure_changed_verdicts_total", "restored"] == 1
    assert found["inure_restored_texts_total", edit["kind"]] == 1


def test_a_proxy_gives_no_verdict_while_its_service_is_out(serve, model):
    service = serve()
    proxy = serve(
        inure.load(str(service.base_url), settings={"http.retries": 0, "http.timeout": 0.5})
    )
    model.go.clear()
    assert classify(proxy, "a prize").status_code == 503


def test_a_reply_model_is_served(serve):
    client = serve(inure.load(FORMATS / "2" / "replies"))
    assert classify(client, "a great movie").json()["results"][0]["reply"] == "what a lovely story"
    assert client.post("/v1/moderations", json={"input": "a"}).status_code == 404


def test_sigterm_lets_open_requests_finish(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\n"
        "def model(texts):\n"
        "    while 'wait' in texts and not pathlib.Path('go').exists(): time.sleep(0.01)\n"
        "    return ['ham'] * len(texts)\n"
    )
    command = [sys.executable, "-m", "inure", "serve", "slow:model", "--port", "0"]
    with (
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server,
        ThreadPoolExecutor(3) as pool,
    ):
        try:
            client = httpx2.Client(base_url=server.stdout.readline().split()[-1], timeout=20)
            assert client.base_url.host == "127.0.0.1"
            asked = [pool.submit(classify, client, "wait") for _ in range(3)]
            wait_for_open(client, 3)
        finally:
            server.send_signal(signal.SIGTERM)
            time.sleep(0.3)
            (tmp_path / "go").touch()
    assert [one.result().status_code for one in asked] == [200] * 3
    assert server.returncode == 0


def test_a_taken_port_and_an_empty_token_are_refused(model, monkeypatch):
    taken = listening.listener("127.0.0.1", 0)
    with taken, pytest.raises(inure.InputError, match="another --port"):
        inure.serve(model, port=taken.getsockname()[1])
    monkeypatch.setenv("INURE_TOKEN", "")
    with pytest.raises(inure.InputError, match="empty"):
        inure.serve(model, port=0)
