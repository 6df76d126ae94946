"""No request holds up another, and /healthz tells the truth."""

import asyncio
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving_tools import (
    classify,
    counts,
    sent,
    wait_for_open,
    wait_for_waiting,
    wait_until,
)

import inure
from inure.runtime.threads import model_threads
from inure.serving.metrics import Metrics
from inure.serving.scheduler import Lane
from inure.serving.settings import ServerSettings
from inure.yielding import yield_point


def slow_to_read(model):
    """As a guard does, it reads a text that starts with x for long, while the model is free."""
    loaded = inure.load(model)
    verdicts, loaded.reading, loaded.done = loaded._verdicts, threading.Event(), threading.Event()

    def read(inputs):
        while inputs[0][0].startswith("x") and not loaded.done.is_set():
            loaded.reading.set()
            yield_point()
        return verdicts(inputs)

    loaded._verdicts = read
    return loaded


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


def test_long_texts_take_neither_the_thread_nor_the_places_of_short_ones(serve, model):
    loaded = slow_to_read(model)
    client = serve(loaded, max_requests=1)
    with ThreadPoolExecutor(1) as pool, sent(client, "{", length=99):
        long = pool.submit(classify, client, "x" * 90_000)
        assert loaded.reading.wait(20)
        assert classify(client, "y" * 90_000).status_code == 503
        assert classify(client, "a prize").json()["results"][0]["label"] == "spam"
        assert not long.done()
        loaded.done.set()
    assert long.result().status_code == 200


def test_a_short_text_that_proves_slow_holds_up_no_other(serve, model):
    loaded = slow_to_read(model)
    with sent(client := serve(loaded), '{"texts": ["x"]}'):
        assert loaded.reading.wait(20)
        assert classify(client, "a prize").status_code == 200


def test_reading_stops_at_the_deadline(serve, model):
    client = serve(slow_to_read(model), deadline=0.3)
    assert classify(client, "x" * 90_000).status_code == 504
    assert classify(client, "y" * 90_000).status_code == 200
    assert client.get("/healthz").status_code == 200


def test_a_small_request_overtakes_a_large_one_whose_results_keep_their_order(serve, model):
    client, many = serve(batch_size=2), ["a" * length for length in range(1, 8)]
    model.go.clear()
    with ThreadPoolExecutor(2) as pool:
        large = pool.submit(classify, client, *many)
        wait_until(lambda: model.calls)
        pool.submit(classify, client, "late")
        wait_for_waiting(client, 2)
        model.go.set()
    assert model.calls[:2] == [["a", "aa"], ["late", "aaa"]]
    scores = [one["scores"]["spam"] for one in large.result().json()["results"]]
    assert scores == pytest.approx([0.01 + length / 1000 for length in range(1, 8)])


def test_equal_requests_finish_one_by_one_and_small_ones_starve_no_large_one():
    async def order():
        seen = []
        settings = ServerSettings(batch_size=1)
        lane = Lane(lambda inputs: seen.extend(inputs) or inputs, settings, Metrics())
        large = asyncio.gather(lane.submit([("a",)] * 5), lane.submit([("b",)] * 5))

        async def without_pause():
            while not large.done() and len(seen) < 100:
                await lane.submit([("c",)])

        await asyncio.gather(without_pause(), without_pause(), large)
        lane.close()
        return "".join(text for (text,) in seen)

    seen = asyncio.run(order())
    assert seen.replace("c", "") == "aaaaabbbbb"
    assert "c" in seen[: seen.rindex("a")] and len(seen) < 40


def test_the_rest_of_a_request_is_dropped_when_its_caller_leaves(serve, model):
    client = serve(batch_size=1)
    model.go.clear()
    with sent(client, '{"texts": ["begun", "never", "read"]}'):
        wait_until(lambda: model.calls)
    wait_for_open(client, 0)
    model.go.set()
    classify(client, "last")
    assert model.calls == [["begun"], ["last"]]


def test_a_stuck_model_costs_a_caller_the_deadline_and_the_server_its_health(serve, model):
    client = serve(deadline=0.1, batch_size=1)
    model.go.clear()
    assert classify(client, "stuck", "never read").status_code == 504
    wait_until(lambda: client.get("/healthz").status_code == 503)
    model.go.set()
    wait_until(lambda: client.get("/healthz").status_code == 200)
    assert model.calls == [["stuck"]]


def test_a_broken_model_is_not_ready_but_a_bad_text_changes_nothing(serve, model, monkeypatch):
    monkeypatch.setattr("inure.serving.readiness._SECONDS_BETWEEN_PROBES", 0)
    broken = []
    client = serve(inure.load(lambda texts: model(broken or texts)))
    assert classify(client, "poison").status_code == 422
    assert client.get("/healthz").status_code == 200
    broken.append("poison")
    assert classify(client, "hello").status_code == 422
    wait_until(lambda: client.get("/healthz").status_code == 503)
    broken.clear()
    wait_until(lambda: client.get("/healthz").status_code == 200)
    assert not any(name == "inure_verdicts_total" for name, *_ in counts(client))


@pytest.mark.parametrize("before", [b"", b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"])
def test_a_half_sent_head_times_out_although_bytes_keep_coming(serve, before):
    client = serve(read_timeout=0.1, keep_alive=1 if before else 60)
    with socket.create_connection(("127.0.0.1", client.base_url.port), 20) as own:
        own.sendall(before + b"POST /v1/classify HTTP/1.1\r\nX-Slow: ")
        with pytest.raises(ConnectionError):
            for _ in range(500):
                own.sendall(b"a")
                time.sleep(0.02)


def test_an_idle_connection_is_closed_after_the_keep_alive(serve):
    with sent(serve(keep_alive=0), '{"texts": []}') as own:
        own.settimeout(4)
        assert own.makefile("rb").read().endswith(b'{"results": []}')


def test_workers_share_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 4)
    assert [model_threads(workers) for workers in (1, 2, 8)] == [4, 2, 1]
