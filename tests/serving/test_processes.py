"""The command, in processes of its own."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from serving_tools import classify, counts, sent, wait_for_waiting, wait_until

import inure
from inure.serving import listening

MODEL = """
import os, pathlib, time

def model(texts):
    pathlib.Path(f"worker-{os.getpid()}").touch()
    while "stuck" in texts or ("wait" in texts and not pathlib.Path("go").exists()):
        pathlib.Path(texts[0]).touch()
        time.sleep(0.01)
    return [{"ham": 1 - os.getpid() / 1e9, "spam": os.getpid() / 1e9}] * len(texts)
"""


@contextmanager
def running(folder, *options):
    (folder / "slow.py").write_text(MODEL)
    command = [sys.executable, "-m", "inure", "serve", "slow:model", "--port", "0", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            closing = {"Connection": "close"}
            with httpx2.Client(
                base_url=url, headers=closing, trust_env=False, timeout=20
            ) as client:
                yield server, client
        finally:
            server.terminate()


def test_sigterm_lets_open_requests_finish_and_does_not_wait_for_a_stuck_model(tmp_path):
    with running(tmp_path) as (server, client), ThreadPoolExecutor(1) as pool:
        assert client.base_url.host == "127.0.0.1"
        asked = pool.submit(classify, client, "wait")
        wait_until((tmp_path / "wait").exists)
        with sent(client, '{"texts": ["stuck"]}'):
            wait_for_waiting(client, 1)
            server.send_signal(signal.SIGTERM)
            time.sleep(0.3)
            (tmp_path / "go").touch()
            assert asked.result().status_code == 200
            wait_until((tmp_path / "stuck").exists)
        assert server.wait(10) == 0


def test_workers_share_the_port_and_their_counts_add_up(tmp_path):
    with running(tmp_path, "--workers", "2") as (server, client):
        workers = {int(file.name.split("-")[1]) for file in tmp_path.glob("worker-*")}
        assert len(workers) == 2
        results = [classify(client, "hi").json()["results"][0] for _ in range(30)]
        if sys.platform == "linux":
            assert {round(one["scores"]["spam"] * 1e9) for one in results} == workers
        for _ in range(4):
            found = counts(client)
            assert found["inure_verdicts_total", "ham"] == found["inure_texts_total",] == 30
        server.terminate()
        assert server.wait(20) == 0


def test_workers_need_a_model_that_they_can_load(model):
    with pytest.raises(inure.InputError, match="module:function"):
        inure.serve(model, port=0, workers=2)


def test_a_taken_port_and_an_empty_token_are_refused(model, monkeypatch):
    taken = listening.listener("127.0.0.1", 0)
    with taken, pytest.raises(inure.InputError, match="another --port"):
        inure.serve(model, port=taken.getsockname()[1])
    monkeypatch.setenv("INURE_TOKEN", "")
    with pytest.raises(inure.InputError, match="empty"):
        inure.serve(model, port=0)
