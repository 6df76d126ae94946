"""A URL as a function of texts. What is a text's fault is its row's error; the rest an outage."""

import ipaddress
import json
import os
import re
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
from inure.seeds import fingerprint
from inure.version import VERSION

_BUSY = {408, 425, 429, *range(502, 600)}
_TRIES_BEFORE_BLAME, _LONGEST_PAUSE, _NOTED_PAUSE = 3, 900, 2
_SHORTEST_SECRET = 4
_OWN_TEXT = "Hello."
"""A reply may repeat what was sent, so only a reply to this text is ever quoted."""
_NO_CREDIT = re.compile(r'"(?:code|type)"\s*:\s*"insufficient_quota"')


class _Failure(Exception):
    def __init__(self, cause: str, status: int | None = None, wait: float = 0) -> None:
        super().__init__(cause)
        self.status, self.wait = status, wait
        self.is_busy = status is None or status in _BUSY
        self.may_pass = self.is_busy or status in (200, 500)
        """200 is an answer in another shape, such as a gateway's maintenance page."""


class _UnloggedUrl(httpx2.URL):
    """httpx2 logs each request's URL, whose password and query may hold a key."""

    def __str__(self) -> str:
        return str(self.copy_with(userinfo=b"", query=None, fragment=None))


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


class Service:
    def __init__(self, url: str, options: HttpOptions) -> None:
        try:
            address = httpx2.URL(url)
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if not address.host or (address.port or 0) > 65535:
            raise InputError("The model's URL needs a host: http://127.0.0.1:8000/v1/classify.")
        self._options, self._settings = options, options.settings
        self.shape = shape_for(options.api, address.path, self._settings)
        self.batch_size = 1 if self.shape.takes_one_text else self._settings.batch_size
        if self._settings.prompt and not self.shape.template:
            raise InputError("http.prompt is for a chat model. Add --api openai-chat.")
        model = self._settings.model
        self._extra_body = ({"model": model} if model else {}) | self._settings.body
        if address.path == "/" and self.shape.path:
            address = address.copy_with(path=self.shape.path)
        self._address = _UnloggedUrl(address)
        self.name = str(self._address)
        hidden = [address.username, address.password, *address.params.values()]
        hidden += [word for value in options.headers.values() for word in value.split()]
        self._secrets = sorted((one for one in hidden if len(one) >= _SHORTEST_SECRET), key=len)
        self._sent, self._process, self._is_announced = 0, 0, False
        self._answered: Any = None
        """A text that it has answered, to tell an outage from a text that it refuses."""

    def state(self) -> str | None:
        """A fingerprint of what is sent with each text."""
        sent = [self.shape.template, json.dumps(self._extra_body, sort_keys=True)]
        return fingerprint(sent) if self.shape.template or self._extra_body else None

    def announce(self) -> None:
        if (cap := self._settings.max_total_queries) and not self._is_announced:
            self._is_announced = True
            note(
                f"At most {cap:,} queries, of one text each, will go to {self.name}. "
                "--set http.max_total_queries=N changes that."
            )

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        return without_refusals(self.answers(inputs))

    def answers(self, inputs: Sequence[Any]) -> list[Any]:
        """A text that it refuses gets an `OddAnswer`, and the other texts keep their answers."""
        self._connect()
        size = self.batch_size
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
        limits = httpx2.Limits(max_connections=self._settings.concurrency)
        # A client that is given its transport takes no proxy from the environment.
        is_direct = _is_this_machine(self._address.host)
        self._client = httpx2.Client(
            headers=headers,
            timeout=httpx2.Timeout(self._settings.timeout, pool=None),
            limits=limits,
            transport=httpx2.HTTPTransport(limits=limits) if is_direct else None,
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
            if is_settled and not failure.is_busy:
                try:
                    return self._apart(batch, failure, stop)
                except _Failure as error:
                    failure = error
            # A wrong address is likelier than an outage before the first answer.
            is_new = self._answered is None and failure.status in (None, 200) and attempt > 1
            gives_up = is_last or is_new or not failure.may_pass
            wait = max(failure.wait, backoff(attempt, failure.status == 429 and not failure.wait))
            if moderations.get() is not None and (gives_up or wait > LONGEST_PROXY_PAUSE):
                raise ProxyOutage(self.name, failure.status, failure.wait)
            if gives_up or failure.wait > _LONGEST_PAUSE:
                raise self._outage(f"{self.name} {failure}.")
            if wait >= _NOTED_PAUSE:
                note(f"{self.name} {failure}. Trying again in {wait:.0f} s.")
            self._pace.pause(wait)
            attempt += 1

    def _apart(self, batch: Sequence[Any], failure: _Failure, stop: threading.Event) -> list[Any]:
        """Halving finds the texts at fault. It raises if a harmless text fails too."""
        own = _OWN_TEXT if isinstance(batch[0], str) else (_OWN_TEXT, _OWN_TEXT)
        self._ask([self._answered or own], stop, may_quote=not self._answered)
        try:
            if failure.may_pass:  # The outage may have ended just now.
                return self._ask(batch, stop)
        except _Failure as again:
            if again.is_busy:
                raise
        if len(batch) == 1:
            return [OddAnswer(f"it {failure}")]
        middle = len(batch) // 2
        return self._persist(batch[:middle], stop) + self._persist(batch[middle:], stop)

    def _ask(
        self, batch: Sequence[Any], stop: threading.Event, may_quote: bool = False
    ) -> list[Any]:
        if not self._pace.wait(stop):
            raise Outage("Another request failed first.")
        self._count(len(batch))
        response = self._post(self.shape.request(batch))
        quote = f": {self._shown(response.text)}" if may_quote else ""
        if not response.is_success:
            raise self._refusal(response, quote)
        try:
            answers = self.shape.answers(response.json(), len(batch))
            if len(answers) != len(batch):
                raise OddAnswer(f"{len(answers)} answers came back for {len(batch)} texts")
        except Outage:
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f": {error}" if isinstance(error, OddAnswer) else ""
            raise _Failure(
                f"did not answer in the shape {self.shape.name!r} (see --api){cause}{quote}", 200
            ) from None
        self._answered = batch[0] if self._answered is None else self._answered
        return answers

    def _post(self, body: Any) -> httpx2.Response:
        if isinstance(body, dict) and self._extra_body:
            body = {
                key: value for key, value in (body | self._extra_body).items() if value is not None
            }
        content = json.dumps(body, default=str)
        request = self._client.build_request("POST", self._address, content=content)
        request.url = self._address
        try:
            return self._client.send(request)
        except httpx2.TimeoutException:
            seconds = self._settings.timeout
            raise _Failure(f"gave no answer within {seconds:g} s (http.timeout)") from None
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            raise _Failure(f"cannot be reached: {self._shown(str(error))}") from None
        except httpx2.HTTPError as error:  # Its message may hold bytes of the reply.
            raise _Failure(f"cannot be reached: {type(error).__name__}") from None

    def _count(self, texts: int) -> None:
        with self._lock:
            if (cap := self._settings.max_total_queries) and self._sent + texts > cap:
                raise self._outage(
                    f"The cap of {cap:,} queries to {self.name} is reached. "
                    "--set http.max_total_queries=N raises it."
                )
            self._sent += texts

    def _refusal(self, response: httpx2.Response, quote: str) -> Exception:
        status, wait = response.status_code, retry_after(response.headers)
        if status == 429 and _NO_CREDIT.search(response.text):
            return self._outage(f"{self.name} says insufficient_quota. Add credit to the account.")
        if status in (401, 403):  # Such a reply may quote a part of the key.
            detail = " (check --header, such as 'Authorization: Bearer $KEY')"
        elif response.is_redirect:
            detail = " (name the final URL, since a redirect would take the headers along)"
        else:
            detail = f" (it asks for a pause of {wait:.0f} s)" if wait else quote
        return _Failure(f"answered with status {status}{detail}", status, wait)

    def _shown(self, text: str) -> str:
        for secret in reversed(self._secrets):
            text = text.replace(secret, "***").replace(json.dumps(secret)[1:-1], "***")
        return " ".join(text.split())[:160] or "no reason given"

    def _outage(self, cause: str) -> Outage:
        resume = " The finished rows are kept: repeat the command with --resume."
        return Outage(cause + resume * (self._options.is_resumable and self._answered is not None))


def without_refusals(answers: list[Any]) -> list[Any]:
    for answer in answers:
        if isinstance(answer, OddAnswer):
            raise answer
    return answers
