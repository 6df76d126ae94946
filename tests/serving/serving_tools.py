"""What the server's tests share."""

import json
import socket
import threading
import time

from prometheus_client.parser import text_string_to_metric_families

LITELLM = "/beta/litellm_basic_guardrail_api"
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
