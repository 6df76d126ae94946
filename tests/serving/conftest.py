import threading
from contextlib import ExitStack

import httpx2
import pytest
from serving_tools import Keywords

import inure
from inure.serving import listening
from inure.serving.app import Server
from inure.serving.settings import ServerSettings
from inure.workflows.serve import answering_with


@pytest.fixture
def model():
    return Keywords()


@pytest.fixture
def run_app(model):
    """Runs an app in a thread, and gives a client of it."""
    servers = []

    def start(app, settings=None):
        server, own = listening.server_for(app, settings), listening.listener("127.0.0.1", 0)
        url = listening.url_of(own)
        servers.append(server)
        threading.Thread(target=server.run, args=[[own]]).start()
        return clients.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=20))

    with ExitStack() as clients:
        yield start
    model.go.set()
    for server in servers:
        server.should_exit = True


@pytest.fixture
def serve(model, run_app):
    def start(loaded=None, token=None, evade=None, hide_scores=False, shadow=False, **limits):
        answering = answering_with(loaded or inure.load(model), evade, hide_scores, shadow)
        model.calls.clear()
        settings = ServerSettings(**limits)
        return run_app(Server(answering, settings, token).app(), settings)

    return start
