"""Running an app on a socket until it is told to stop."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn

from inure.errors import InputError

_BACKLOG = 2048


def listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        own = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from None
    # Connections inherit it. Without it, each reply waits 40 ms between its head and its body.
    own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return own


def url_of(own: socket.socket) -> str:
    host, port = own.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: Any) -> uvicorn.Server:
    """It keeps no log of requests, whose paths callers write."""
    options: dict[str, Any] = {"log_level": "error", "access_log": False, "server_header": False}
    return uvicorn.Server(uvicorn.Config(app, http="h11", ws="none", log_config=None, **options))


def run(app: Any, own: socket.socket) -> None:
    """On SIGTERM or Ctrl-C it takes no new request, answers those that it has, and returns."""
    server = server_for(app)
    with own, _stopping(server):
        server.run([own])


@contextmanager
def _stopping(server: uvicorn.Server) -> Iterator[None]:
    """uvicorn raises its signal again when it has stopped, which would count as a crash."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if is_main else ()
    before = {number: signal.signal(number, server.handle_exit) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
