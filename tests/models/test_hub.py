"""Pinned and gated models, against a hub on this machine."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import close_session, constants

import inure
from inure.runtime import connection

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def hub(monkeypatch, tmp_path, hardened, classifier):
    """`me/filter` is hardened at the tag v1, and plain on main."""
    commits = {"v1": OLD, OLD: OLD, "main": NEW, NEW: NEW}
    folders = {OLD: hardened.folder, NEW: Path(classifier)}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            repository, _, rest = self.path.partition("?")[0].partition("/resolve/")
            revision, _, file = rest.partition("/")
            status, body, headers = 404, b"", {"X-Error-Code": "EntryNotFound"}
            if "me/gated" in repository:
                status, headers = 403, {"X-Error-Code": "GatedRepo"}
            elif file and revision not in commits:
                headers = {"X-Error-Code": "RevisionNotFound"}
            elif file and (path := folders[commits[revision]] / file).is_file():
                status, body = 200, path.read_bytes()
                digest = hashlib.sha256(body).hexdigest()
                headers = {"X-Repo-Commit": commits[revision], "ETag": digest}
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)  # Made anew.
        monkeypatch.setattr(connection, "_hub_answers", lambda _: True)
        resolve, strays = socket.getaddrinfo, []

        def only_here(host, *arguments, **options):
            if host != "127.0.0.1":
                strays.append(host)
                raise socket.gaierror
            return resolve(host, *arguments, **options)

        monkeypatch.setattr(socket, "getaddrinfo", only_here)
        close_session()
        yield
        server.shutdown()
    assert strays == []


def test_a_revision_pins_the_weights_and_the_defence(hub, monkeypatch, hardened, classifier):
    def scores(name):
        return inure.load(name)(["a wnoderful story"]).tolist()

    assert scores("me/filter") == scores(classifier) != scores(hardened.folder)
    assert scores("me/filter@v1") == scores(hardened.folder)
    monkeypatch.setattr(connection, "_hub_answers", lambda _: False)
    assert scores(f"me/filter@{OLD}") == scores(hardened.folder)


@pytest.mark.parametrize(
    ("name", "message"),
    [("me/gated", "is gated.*hf auth login"), ("me/filter@v2", "has no revision 'v2'")],
)
def test_a_refusal_of_the_hub_is_explained(hub, name, message):
    with pytest.raises(inure.InputError, match=message):
        inure.load(name)
