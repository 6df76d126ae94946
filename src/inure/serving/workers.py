"""Several processes on one port, each with a model of its own, under uvicorn's supervisor."""

import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from prometheus_client.multiprocess import mark_process_dead
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from inure.environment import variables
from inure.errors import InputError
from inure.packages import naming_the_install
from inure.progress import note
from inure.serving.listening import config_for, handling, shorten_pauses
from inure.serving.metrics import SHARED_FOLDER
from inure.serving.settings import ServerSettings

_SECONDS_FOR_A_PING = 60
"""A worker that imports a library, or reads a model, may keep the GIL for long."""


def supervise(
    make_app: Callable[[], Any],
    own: socket.socket,
    settings: ServerSettings,
    workers: int,
    on_ready: Callable[[], None],
) -> None:
    """`make_app` is pickled, and called in each worker. One that dies is replaced."""
    config = config_for(
        partial(_app, make_app),
        settings,
        factory=True,
        workers=workers,
        timeout_worker_healthcheck=_SECONDS_FOR_A_PING,
    )
    shared: Any = own
    if sys.platform == "linux":
        shared = _SharedPort(own.family, own.getsockname())
        own.close()
    with (
        own,
        TemporaryDirectory(prefix="inure-metrics-") as folder,
        variables({SHARED_FOLDER: folder}),
        handling(SIGNALS, signal.SIG_IGN),  # The supervisor would leave its handlers behind.
    ):
        supervisor = _Supervisor(config, [shared])
        supervisor.on_ready = on_ready
        supervisor.run()
    if supervisor.has_failed:
        raise InputError("A worker could not load the model, for the cause above.")


class _SharedPort(NamedTuple):
    """Each worker unpickles it as a socket of its own, and Linux deals out the connections.

    On one socket the first worker to wake accepts a client's whole pool of connections.
    """

    family: socket.AddressFamily
    address: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return _bound, (self.family, self.address)


def _bound(family: socket.AddressFamily, address: Any) -> socket.socket:
    """It listens only once its worker has a model, so that no request waits for that."""
    own = socket.socket(family)
    for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
        own.setsockopt(socket.SOL_SOCKET, option, 1)
    if family == socket.AF_INET6:
        own.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    own.bind(address)
    return own


def _app(make_app: Callable[[], Any]) -> Any:
    try:
        with naming_the_install():
            app = make_app()
    except Exception as error:  # The supervisor would start it again without end.
        note(f"Error: {error}")
        sys.exit(STARTUP_FAILURE)
    shorten_pauses()
    return app


class _Supervisor(Multiprocess):
    on_ready: Callable[[], None] | None = None
    has_failed = False

    def keep_subprocess_alive(self) -> None:
        before = list(self.processes)
        for process in before:
            process.child_conn.close()  # Else a ping waits in vain for a worker that has just died.
        super().keep_subprocess_alive()
        for process in before:
            if process.exitcode is not None:
                mark_process_dead(process.pid)
                # One that crashes while the server starts would crash again.
                self.has_failed |= process.exitcode == STARTUP_FAILURE or bool(self.on_ready)
        if self.has_failed:
            self.should_exit.set()
        elif self.on_ready and all(process.is_ready() for process in self.processes):
            self.on_ready()
            self.on_ready = None
