"""The routes, and the limits on what callers may ask."""

import asyncio
import hmac
import json
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from inure.progress import note
from inure.runtime.verdicts import Verdict
from inure.runtime.victim import Outage
from inure.serving.answering import Answering
from inure.serving.batcher import Batcher
from inure.serving.metrics import Metrics
from inure.serving.openapi import description, page
from inure.serving.settings import ServerSettings
from inure.serving.shapes import Asking, Classify, Moderate, Refusal, parsed
from inure.text.spans import Texts

_CALLER_LEFT = 499
_HEADERS_OF = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Server:
    def __init__(
        self, answering: Answering, settings: ServerSettings, token: str | None, threads: int = 1
    ) -> None:
        self._answering, self._settings, self._token = answering, settings, token
        self._batcher = Batcher(self._judged, settings.batch_size, threads)
        self._metrics, self._open = Metrics(), 0
        self._metrics.open.set_function(lambda: self._open)
        self._metrics.waiting.set_function(self._batcher.count_waiting)

    def app(self) -> Starlette:
        async def described(request: Request) -> Response:
            own = description(self._settings, self._token is not None)
            return _json(own) if request.url.path.endswith(".json") else HTMLResponse(page(own))

        async def health(request: Request) -> Response:
            return _json({"status": "ok"})

        @asynccontextmanager
        async def lifespan(app: Starlette) -> AsyncIterator[None]:
            yield
            self._batcher.close()

        routes = [
            self._route("/v1/classify", self._classify),
            self._route("/v1/moderations", self._moderate),
            Route("/healthz", health),
            Route("/metrics", self._counts),
            *(Route(path, described) for path in ("/docs", "/openapi.json")),
        ]
        return Starlette(routes=routes, lifespan=lifespan)

    async def _classify(self, request: Request) -> dict[str, Any]:
        lines = map(self._answering.line, await self._answers(request, Classify))
        return {"results": [{"row": row, **line} for row, line in enumerate(lines)]}

    async def _moderate(self, request: Request) -> dict[str, Any]:
        self._answering.categories()
        results = list(map(self._answering.moderation, await self._answers(request, Moderate)))
        return {"id": f"modr-{uuid.uuid4().hex}", "model": "inure", "results": results}

    async def _counts(self, request: Request) -> Response:
        try:
            self._check_token(request)
        except Refusal as refusal:
            return _refused(refusal)
        counts = generate_latest(self._metrics.registry)
        return Response(counts, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def _route(self, path: str, answer: Callable[[Request], Awaitable[Any]]) -> Route:
        async def endpoint(request: Request) -> Response:
            started = time.perf_counter()
            self._open += 1
            try:
                self._check_token(request)
                if self._open > self._settings.max_requests:
                    raise Refusal(503, "Too many requests are waiting. Try again shortly.")
                response = _json(await answer(request))
                self._metrics.seconds.observe(time.perf_counter() - started)
            except Refusal as refusal:
                response = _refused(refusal)
            except ClientDisconnect:
                response = Response(status_code=_CALLER_LEFT)
            finally:
                self._open -= 1
            self._metrics.requests.labels(path, response.status_code).inc()
            return response

        return Route(path, endpoint, methods=["POST"])

    def _check_token(self, request: Request) -> None:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if self._token is not None and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._token.encode())
        ):
            raise Refusal(401, "Send the server's token as 'Authorization: Bearer TOKEN'.")

    async def _answers(self, request: Request, kind: type[Asking]) -> Sequence[Any]:
        if not (inputs := self._within_limits(parsed(kind, await self._body(request)))):
            return []
        answer = self._batcher.submit(inputs)
        # All that is left to receive is that the caller has gone.
        leaving: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([answer, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            answer.cancel()
        if answer.cancelled():
            raise ClientDisconnect
        if isinstance(outcome := answer.result(), Outage):
            raise Refusal(503, "The model behind this server is out of reach. Try again shortly.")
        if isinstance(outcome, Exception):
            cause = type(outcome.__cause__ or outcome).__name__  # Its message may quote the text.
            note(f"The model failed on a request, with {cause}.")
            raise Refusal(422, "The model failed on one of these texts. `inure predict` says why.")
        return outcome

    async def _body(self, request: Request) -> bytes:
        most, body = self._settings.max_bytes, bytearray()
        too_large = f"A request may have {most:,} bytes. Send fewer texts at once."
        if int(request.headers.get("Content-Length", 0)) > most:
            raise Refusal(413, too_large)
        try:
            async with asyncio.timeout(self._settings.read_timeout):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > most:
                        raise Refusal(413, too_large)
        except TimeoutError:
            raise Refusal(408, "The request's body was too slow to arrive.") from None
        return bytes(body)

    def _within_limits(self, asked: Asking) -> list[Texts]:
        settings = self._settings
        if len(asked.given()) > settings.max_texts:
            raise Refusal(413, f"A request may have {settings.max_texts:,} texts.")
        inputs = asked.inputs()
        for row, texts in enumerate(inputs):
            if sum(map(len, texts)) > settings.max_characters:
                raise Refusal(413, f"Text {row} has over {settings.max_characters:,} characters.")
            if len(texts) > 2 and self._answering.victim:
                raise Refusal(422, f"Text {row} is a list of {len(texts)}, and a pair has two.")
        return inputs

    def _judged(self, inputs: Sequence[Texts]) -> list[Any]:
        """In a worker's thread. Pairs and single texts cannot share a call."""
        found: dict[int, Any] = {}
        for width in set(map(len, inputs)):
            places = [at for at, texts in enumerate(inputs) if len(texts) == width]
            try:
                answers = self._answering.judge([inputs[at] for at in places])
            except Outage as outage:
                note(f"Warning: {outage}")
                raise
            found.update(zip(places, answers, strict=True))
        self._metrics.batches.inc()
        self._metrics.texts.inc(len(inputs))
        for answer in found.values():
            if isinstance(answer, Verdict):
                self._metrics.count(answer)
        return [found[at] for at in range(len(inputs))]


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content), status, _HEADERS_OF.get(status), "application/json")


def _refused(refusal: Refusal) -> Response:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return _json({"error": {"message": str(refusal), "type": kind}}, refusal.status)
