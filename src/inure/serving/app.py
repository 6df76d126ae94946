"""The routes, and the limits on what callers may ask."""

import asyncio
import hmac
import json
import math
import time
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from inure.progress import note
from inure.runtime.victim import Outage
from inure.serving.answering import Answer, Answering
from inure.serving.metrics import Metrics
from inure.serving.openapi import description, page
from inure.serving.readiness import Readiness
from inure.serving.scheduler import LANES, Lane, lane_for
from inure.serving.settings import ServerSettings
from inure.serving.shapes import (
    APIS,
    Asking,
    Classify,
    Guardrail,
    Moderate,
    Predict,
    Refusal,
    as_inputs,
    parsed,
)
from inure.text.spans import Texts

_CALLER_LEFT = 499


class Server:
    def __init__(
        self,
        answering: Answering,
        settings: ServerSettings,
        token: str | None,
        threads: int = 1,
        on_stall: Callable[[], None] | None = None,
    ) -> None:
        self._answering, self._settings, self._token = answering, settings, token
        self._metrics, self._bytes_held = Metrics(), 0
        lane = partial(Lane, self._judged, settings, self._metrics, threads, on_stall=on_stall)
        # In the last lane a single request would fill the spare thread too.
        self._lanes = [lane(spare_threads=int(at < LANES - 1)) for at in range(LANES)]
        self._readiness = Readiness(lambda: self._lanes[0].submit([answering.probe]))

    def app(self) -> Starlette:
        async def described(request: Request) -> Response:
            own = description(self._settings, self._token is not None)
            return _json(own) if request.url.path.endswith(".json") else HTMLResponse(page(own))

        @asynccontextmanager
        async def lifespan(app: Starlette) -> AsyncIterator[None]:
            yield
            for lane in self._lanes:
                lane.close()

        routes = [
            *(self._route(path, api.request) for path, api in APIS.items()),
            *(Route(path, self._health) for path in ("/healthz", "/health")),
            Route("/metrics", self._counts),
            *(Route(path, described) for path in ("/docs", "/openapi.json")),
        ]
        return Starlette(routes=routes, lifespan=lifespan)

    async def _health(self, request: Request) -> Response:
        if any(lane.is_stalled() for lane in self._lanes):
            return _json({"status": "stalled"}, 503)
        is_ready = await self._readiness.is_ready()
        return _json({"status": "ok"}) if is_ready else _json({"status": "failing"}, 503)

    async def _counts(self, request: Request) -> Response:
        try:
            self._check_token(request)
        except Refusal as refusal:
            return _refused(Asking, refusal)
        counts = generate_latest(self._metrics.registry)
        return Response(counts, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def _route(self, path: str, kind: type[Asking]) -> Route:
        async def endpoint(request: Request) -> Response:
            started = time.perf_counter()
            try:
                with self._metrics.open.track_inprogress():
                    self._check_token(request)
                    asked = parsed(kind, await self._body(request))
                    response = _json(await self._in_time(request, asked))
                self._metrics.seconds.observe(time.perf_counter() - started)
            except Refusal as refusal:
                response = _refused(kind, refusal)
            except ClientDisconnect:
                response = Response(status_code=_CALLER_LEFT)
            self._metrics.requests.labels(path, response.status_code).inc()
            return response

        return Route(path, endpoint, methods=["POST"])

    def _check_token(self, request: Request) -> None:
        if self._token is None:
            return
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        # LiteLLM sends its api_key in a header of its own.
        given = bearer if scheme.lower() == "bearer" else request.headers.get("X-Api-Key", "")
        if not hmac.compare_digest(given.encode(), self._token.encode()):
            raise Refusal(401, "Send the server's token as 'Authorization: Bearer TOKEN'.")

    async def _body(self, request: Request) -> bytes:
        """One that is slow to arrive takes no place in a lane, and only the bytes that it has."""
        most, body = self._settings.max_bytes, bytearray()
        too_large = f"A request may have {most:,} bytes. Send fewer texts at once."
        if int(request.headers.get("Content-Length", 0)) > most:
            raise Refusal(413, too_large)
        try:
            async with asyncio.timeout(self._settings.read_timeout):
                async for chunk in request.stream():
                    is_full = self._bytes_held > most * self._settings.max_requests
                    if is_full and body and chunk:
                        raise Refusal(503, "Too many requests are arriving. Try again shortly.")
                    body += chunk
                    self._bytes_held += len(chunk)
                    if len(body) > most:
                        raise Refusal(413, too_large)
        except TimeoutError:
            raise Refusal(408, "The request's body was too slow to arrive.") from None
        finally:
            self._bytes_held -= len(body)
        return bytes(body)

    async def _in_time(self, request: Request, asked: Asking) -> Any:
        """The work is dropped at the deadline, or when the caller leaves."""
        reply = asyncio.ensure_future(self._reply(asked))
        # All that is left to receive is that the caller has gone.
        leaving: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        seconds = self._settings.deadline
        try:
            done, _ = await asyncio.wait(
                [reply, leaving], timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            leaving.cancel()
            reply.cancel()
        if reply in done:
            return reply.result()
        if leaving in done:
            raise ClientDisconnect
        raise Refusal(504, f"The model gave no answer within {seconds:g} s. Send less at once.")

    async def _reply(self, asked: Asking) -> Any:
        answering = self._answering
        if not (answering.victim or (isinstance(asked, Classify) and asked.messages is None)):
            raise Refusal(404, 'This model writes text. Send {"texts": [...]} to /v1/classify.')
        if isinstance(asked, Moderate | Guardrail):
            answering.flagging()  # It refuses before any work is done.
        answers = await self._answers(self._within_limits(asked))
        for answer in answers if answering.victim else ():
            self._metrics.count(answer.verdict, answer.given)
        if isinstance(asked, Classify):
            lines = map(answering.line, answers)
            return {"results": [{"row": row, **line} for row, line in enumerate(lines)]}
        if isinstance(asked, Predict):
            predictions = list(map(answering.predictions, answers))
            return predictions if asked.is_batch() else predictions[0]
        if isinstance(asked, Guardrail):
            return answering.action(answers)
        return await self._moderated(answers)

    async def _moderated(self, answers: Sequence[Answer]) -> dict[str, Any]:
        """Only the service can say under which of its categories the guard's own flags fall."""
        readings = [answer.unread_by_the_service() for answer in answers]
        unread = list(filter(None, readings))
        said = {one.verdict.texts: one.service for one in await self._answers(unread)}
        results = list(map(self._answering.moderation, answers, map(said.get, readings)))
        return {"id": f"modr-{uuid.uuid4().hex}", "model": "inure", "results": results}

    async def _answers(self, inputs: Sequence[Texts]) -> Sequence[Any]:
        if not inputs:
            return []
        outcome = await self._lanes[lane_for(inputs)].submit(inputs)
        self._readiness.record(outcome)
        if isinstance(outcome, Outage):
            cause = "The model behind this server is out of reach. Try again shortly."
            raise Refusal(503, cause, getattr(outcome, "wait", 0))
        if isinstance(outcome, Exception):
            cause = type(outcome.__cause__ or outcome).__name__  # Its message may quote the text.
            note(f"The model failed on a request, with {cause}.")
            raise Refusal(422, "The model failed on one of these texts. `inure predict` says why.")
        return outcome

    def _within_limits(self, asked: Asking) -> list[Texts]:
        settings, given = self._settings, asked.given()
        if len(given) > settings.max_texts:
            raise Refusal(413, f"A request may have {settings.max_texts:,} texts.")
        inputs = as_inputs(given)
        for row, texts in enumerate(inputs):
            if sum(map(len, texts)) > settings.max_characters:
                raise Refusal(413, f"Text {row} has over {settings.max_characters:,} characters.")
            if len(texts) > 2 and self._answering.victim:
                raise Refusal(422, f"Text {row} is a list of {len(texts)}, and a pair has two.")
        return inputs

    def _judged(self, inputs: Sequence[Texts]) -> list[Any]:
        """In a lane's thread."""
        answers = self._answering.answers(inputs)
        self._metrics.batches.inc()
        self._metrics.texts.inc(len(inputs))
        return answers


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _refused(kind: type[Asking], refusal: Refusal) -> Response:
    response = _json(kind.error(refusal), refusal.status)
    if refusal.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if refusal.status == 503:
        response.headers["Retry-After"] = str(max(math.ceil(refusal.wait), 1))
    return response
