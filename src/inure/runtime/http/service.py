"""A URL as a function of texts. What is a text's fault is its row's error; the rest an outage."""

import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from typing import Any

import httpx2

from inure.errors import InputError
from inure.progress import note
from inure.runtime.answers import OddAnswer
from inure.runtime.http.options import HttpOptions
from inure.runtime.http.pacing import Pace, backoff, retry_after
from inure.runtime.http.proxying import LONGEST_PROXY_PAUSE, ProxyOutage, moderations
from inure.runtime.http.shapes import shape_for
from inure.runtime.victim import Outage
from inure.version import VERSION

_BUSY = {408, 425, 429, *range(502, 600)}
_BAD_TEXT = {400, 413, 422}
_TRIES_BEFORE_BLAME, _LONGEST_PAUSE, _NOTED_PAUSE = 3, 900, 2
_SHORTEST_SECRET = 4


class _Failure(Exception):
    def __init__(self, cause: str, status: int | None = None, wait: float = 0) -> None:
        super().__init__(cause)
        self.status, self.wait = status, wait
        self.is_busy = status is None or status in _BUSY
        self.may_pass = self.is_busy or status in (200, 500)
        """200 is an answer in another shape, such as a gateway's maintenance page."""


class Service:
    def __init__(self, url: str, options: HttpOptions) -> None:
        try:
            address = httpx2.URL(url)
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if not address.host or (address.port or 0) > 65535:
            raise InputError("The model's URL needs a host: http://127.0.0.1:8000/v1/classify.")
        self._options, self._settings = options, options.settings
        self.shape = shape_for(options.api, address.path, self._settings.batch_size)
        if address.path == "/" and self.shape.path:
            address = address.copy_with(path=self.shape.path)
        self._address = address
        self.name = str(address.copy_with(userinfo=b"", query=None, fragment=None))
        hidden = [address.username, address.password, *address.params.values()]
        hidden += [word for value in options.headers.values() for word in value.split()]
        self._secrets = sorted((one for one in hidden if len(one) >= _SHORTEST_SECRET), key=len)
        self._sent, self._process, self._is_announced = 0, 0, False
        self._answered: Any = None
        """A text that it has answered, to tell an outage from a text that it refuses."""

    def announce(self) -> None:
        if (cap := self._settings.max_total_queries) and not self._is_announced:
            self._is_announced = True
            note(
                f"At most {cap:,} queries, of one text each, will go to {self.name}. "
                "--set http.max_total_queries=N changes that."
            )

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        self._connect()
        size = 1 if self.shape.takes_one_text else self._settings.batch_size
        batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        stop = threading.Event()
        if len(batches) == 1:
            return self._persist(batches[0], stop)
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            try:
                asked = [pool.submit(copy_context().run, self._persist, b, stop) for b in batches]
                for future in as_completed(asked):
                    future.result()
            finally:
                stop.set()
        return [answer for future in asked for answer in future.result()]

    def _connect(self) -> None:
        """Afresh after a fork, since two processes on one socket would cross their answers."""
        if self._process == os.getpid():
            return
        own = {"Content-Type": "application/json", "User-Agent": f"inure/{VERSION}"}
        headers = httpx2.Headers(own)
        headers.update(self._options.headers)
        self._client = httpx2.Client(
            headers=headers,
            timeout=httpx2.Timeout(self._settings.timeout, pool=None),
            limits=httpx2.Limits(max_connections=self._settings.concurrency),
        )
        self._pace, self._lock = Pace(self._settings.requests_per_second), threading.Lock()
        self._process = os.getpid()

    def _persist(self, batch: Sequence[Any], stop: threading.Event) -> list[Any]:
        attempt = 0
        while True:
            try:
                return self._ask(batch, stop)
            except _Failure as error:
                failure = error
            is_last = attempt >= self._settings.retries
            is_settled = is_last or not failure.may_pass or attempt + 1 >= _TRIES_BEFORE_BLAME
            if is_settled and (answers := self._blame(batch, failure, stop)):
                return answers
            # A wrong address is likelier than an outage before the first answer.
            is_new = self._answered is None and failure.status in (None, 200) and attempt > 1
            gives_up = is_last or is_new or not failure.may_pass
            wait = max(failure.wait, backoff(attempt))
            if moderations.get() is not None and (gives_up or wait > LONGEST_PROXY_PAUSE):
                raise ProxyOutage(self.name, failure.status, failure.wait)
            if gives_up or failure.wait > _LONGEST_PAUSE:
                raise self._outage(f"{self.name} {failure}.")
            if wait >= _NOTED_PAUSE:
                note(f"{self.name} {failure}. Trying again in {wait:.0f} s.")
            self._pace.pause(wait)
            attempt += 1

    def _blame(self, batch: Sequence[Any], failure: _Failure, stop: threading.Event) -> list[Any]:
        """Raise for a batch that fails while another text is answered."""
        if failure.is_busy:
            return []
        if self._answered is None:
            if failure.status in _BAD_TEXT:
                raise OddAnswer(f"it {failure}")
            return []
        try:
            self._ask([self._answered], stop)
        except _Failure:
            return []
        try:
            if failure.may_pass:  # The outage may have ended just now.
                return self._ask(batch, stop)
        except _Failure as again:
            if again.is_busy:
                return []
        raise OddAnswer(f"it {failure}")

    def _ask(self, batch: Sequence[Any], stop: threading.Event) -> list[Any]:
        if not self._pace.wait(stop):
            raise Outage("Another request failed first.")
        self._count(len(batch))
        try:
            response = self._client.post(
                self._address, content=json.dumps(self.shape.request(batch), default=str)
            )
        except httpx2.TimeoutException:
            seconds = self._settings.timeout
            raise _Failure(f"gave no answer within {seconds:g} s (http.timeout)") from None
        except httpx2.HTTPError as error:
            raise _Failure(f"cannot be reached: {self._shown(str(error))}") from None
        if not response.is_success:
            raise self._refusal(response)
        try:
            answers = self.shape.answers(response.json(), len(batch))
            if len(answers) != len(batch):
                raise OddAnswer(f"{len(answers)} answers came back for {len(batch)} texts")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = error if isinstance(error, OddAnswer) else self._shown(response.text)
            raise _Failure(
                f"did not answer in the shape {self.shape.name!r} (see --api): {cause}", 200
            ) from None
        self._answered = batch[0] if self._answered is None else self._answered
        return answers

    def _count(self, texts: int) -> None:
        with self._lock:
            if (cap := self._settings.max_total_queries) and self._sent + texts > cap:
                raise self._outage(
                    f"The cap of {cap:,} queries to {self.name} is reached. "
                    "--set http.max_total_queries=N raises it."
                )
            self._sent += texts

    def _refusal(self, response: httpx2.Response) -> _Failure:
        status, wait = response.status_code, retry_after(response.headers.get("Retry-After", ""))
        if status in (401, 403):  # Such a reply may quote a part of the key.
            detail = "check --header, such as 'Authorization: Bearer $KEY'"
        elif response.is_redirect:
            detail = "name the final URL, since a redirect would take the headers along"
        else:
            detail = f"it asks for a pause of {wait:.0f} s" if wait else self._shown(response.text)
        return _Failure(f"answered with status {status} ({detail})", status, wait)

    def _shown(self, text: str) -> str:
        for secret in reversed(self._secrets):
            text = text.replace(secret, "***").replace(json.dumps(secret)[1:-1], "***")
        return " ".join(text.split())[:160] or "no reason given"

    def _outage(self, cause: str) -> Outage:
        resume = " The finished rows are kept: repeat the command with --resume."
        return Outage(cause + resume * (self._options.is_resumable and self._answered is not None))
