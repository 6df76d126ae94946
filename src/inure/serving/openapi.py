"""The server's description of itself, as OpenAPI and as a page that needs no network."""

import json
from html import escape
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from inure.serving.settings import ServerSettings
from inure.serving.shapes import APIS
from inure.version import VERSION

_SCHEMAS = "#/components/schemas/{model}"


def description(settings: ServerSettings, needs_token: bool) -> dict[str, Any]:
    guarded: dict[str, Any] = {"security": [{"token": []}]} if needs_token else {}
    refusals = {
        "400": "The body is not JSON.",
        "401": "The bearer token is missing or wrong.",
        "408": f"The body took more than {settings.read_timeout:g} s to arrive.",
        "413": f"More than {settings.max_bytes:,} bytes, {settings.max_texts:,} texts, or "
        f"{settings.max_characters:,} characters in a text.",
        "422": "The body has another shape, or the model failed on one of its texts.",
        "503": "Too many requests of its size are open, or the model is out of reach.",
        "504": f"There was no answer within {settings.deadline:g} s.",
    }

    def body(kind: type[BaseModel]) -> dict[str, Any]:
        schema = {"$ref": _SCHEMAS.format(model=kind.__name__)}
        return {"content": {"application/json": {"schema": schema}}}

    def post(summary: str, asked: type[BaseModel], given: type[BaseModel]) -> dict[str, Any]:
        responses = {"200": {"description": "The answer.", **body(given)}}
        responses |= {status: {"description": cause} for status, cause in refusals.items()}
        request = {"required": True, "description": asked.__doc__, **body(asked)}
        own = {"summary": summary, "requestBody": request, "responses": responses}
        return {"post": own | guarded}

    def get(summary: str) -> dict[str, Any]:
        return {"summary": summary, "responses": {"200": {"description": "It is up."}}}

    kinds = [kind for api in APIS.values() for kind in (api.request, api.reply)]
    _, schemas = models_json_schema([(one, "validation") for one in kinds], ref_template=_SCHEMAS)
    return {
        "openapi": "3.1.0",
        "info": {"title": "inure", "version": VERSION},
        "paths": {
            **{path: post(*api) for path, api in APIS.items()},
            "/healthz": {"get": get("200 while the model answers, else 503")},
            "/metrics": {"get": get("Counts for Prometheus") | guarded},
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def page(described: dict[str, Any]) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>inure</title>',
        '<body style="font: 16px/1.5 system-ui; max-width: 50rem; margin: 2rem auto">',
        '<h1>inure</h1><p>For tools: <a href="openapi.json">openapi.json</a></p>',
    ]
    for path, methods in described["paths"].items():
        for method, own in methods.items():
            parts.append(f"<h2>{method.upper()} {path}</h2><p>{escape(own['summary'])}.</p>")
            if request := own.get("requestBody"):
                parts.append(f"<p>Send <code>{escape(request['description'])}</code></p>")
            answers = own["responses"].items()
            items = (f"<li>{code}: {escape(one['description'])}</li>" for code, one in answers)
            parts.append(f"<ul>{''.join(items)}</ul>")
    parts.append("<h2>Schemas</h2>")
    for name, schema in described["components"]["schemas"].items():
        shown = escape(json.dumps(schema, indent=2))
        parts.append(f"<details><summary>{name}</summary><pre>{shown}</pre></details>")
    return "\n".join(parts)
