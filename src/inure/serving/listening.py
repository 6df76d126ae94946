"""Running an app on a socket until it is told to stop."""

import asyncio
import gc
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from inure.errors import InputError
from inure.serving.settings import ServerSettings

_SWITCH_INTERVAL = 0.0002


def listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from None


def url_of(own: socket.socket) -> str:
    host, port = own.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Protocol(H11Protocol):
    """uvicorn would wait for ever for the rest of a head, or for a caller to read its reply."""

    def __init__(self, read_timeout: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._read_timeout = read_timeout

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Without it, each reply waits 40 ms between its head and its body.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._timer = self.loop.call_later(self._read_timeout, self._drop_unless_answering)

    def on_response_complete(self) -> None:
        self._timer.cancel()
        seconds = self.timeout_keep_alive + self._read_timeout
        self._timer = self.loop.call_later(seconds, self._drop_unless_answering)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _drop_unless_answering(self) -> None:
        is_answering = self.cycle is not None and not self.cycle.response_complete
        if not is_answering or self.transport.get_write_buffer_size():
            self.transport.abort()


def config_for(app: Any, settings: ServerSettings, **options: Any) -> uvicorn.Config:
    """It keeps no log of requests, whose paths callers write."""
    protocol: Any = partial(_Protocol, settings.read_timeout)
    return uvicorn.Config(
        app,
        http=protocol,
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=settings.keep_alive,
        timeout_graceful_shutdown=int(settings.deadline) + 2,
        **options,
    )


def server_for(app: Any, settings: ServerSettings | None = None) -> uvicorn.Server:
    return uvicorn.Server(config_for(app, settings or ServerSettings()))


def run(app: Any, own: socket.socket, settings: ServerSettings) -> None:
    """On SIGTERM or Ctrl-C it takes no new request, answers those that it has, and returns."""
    server, before = server_for(app, settings), sys.getswitchinterval()
    shorten_pauses()
    try:
        # uvicorn raises its signal again when it has stopped, which would count as a crash.
        with own, handling((signal.SIGTERM, signal.SIGINT), server.handle_exit):
            server.run([own])
    finally:
        sys.setswitchinterval(before)
        gc.unfreeze()


def shorten_pauses() -> None:
    """Call it once the model has loaded, whose word lists each full collection would walk."""
    gc.freeze()
    # By default a long text's thread keeps the GIL for 5 ms, each time that a short one needs it.
    sys.setswitchinterval(_SWITCH_INTERVAL)


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int, Any], None] | int) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
