"""A guard in front of a service."""

from types import SimpleNamespace

import openai
import pytest
from serving_tools import (
    LITELLM,
    ROWS,
    classify,
    counts,
    wait_until,
)
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

import inure


@pytest.fixture
def service(run_app):
    """It moderates as OpenAI does, unless it has a `failure`."""
    state = SimpleNamespace(failure=None, asked=[])

    def result(text):
        scores = {"hate": 0.03, "illicit": 0.9 if "prize" in text else 0.02}
        marks = {name: score > 0.5 for name, score in scores.items()}
        return {"flagged": any(marks.values()), "categories": marks, "category_scores": scores}

    async def moderate(request):
        state.asked += (texts := (await request.json())["input"])
        if state.failure:
            return JSONResponse({"error": f"cannot take {texts}"}, *state.failure)
        return JSONResponse({"results": list(map(result, texts))})

    client = run_app(Starlette(routes=[Route("/v1/moderations", moderate, methods=["POST"])]))
    state.url = str(client.base_url.join("/v1/moderations"))
    return state


def test_a_proxy_keeps_the_categories_and_a_shadow_only_counts(serve, service, tmp_path):
    names = {"spam": "fraud", "ham": "legit"}  # Only the guard says which of them to flag.
    rows = [
        {"text": f"{row['text']} at {hour}", "label": names[row["label"]]}
        for row in ROWS
        for hour in range(25)
    ]
    options = {"attacks": "leetspeak", "eval_rows": 4, "settings": {"words": 100}}
    inure.guard(service.url, rows, evade="fraud", out=tmp_path, **options)
    guarded = inure.load(tmp_path, model=service.url)
    proxy, shadow = serve(guarded), serve(guarded, shadow=True)
    texts = ["claim your pr1ze", "claim your prize", "we talked today"]

    results = classify(proxy, *texts).json()["results"]
    assert [one["label"] for one in results] == ["fraud", "fraud", "legit"]
    found, why = counts(proxy), results[0]["why"]
    assert (found["inure_verdicts_total", "fraud"], found["inure_verdicts_total", "legit"]) == (
        2,
        1,
    )
    assert found["inure_changed_verdicts_total", why["reading"]] == 1
    assert found["inure_restored_texts_total", why["edits"][0]["kind"]] == 1

    client = openai.OpenAI(base_url=str(proxy.base_url.join("/v1")), api_key="-", max_retries=0)
    results = client.moderations.create(input=texts).results
    assert [one.flagged for one in results] == [True, True, False]
    assert [one.categories.illicit for one in results] == [True, True, False]
    assert [one.categories.hate for one in results] == [False] * 3
    assert [one.category_scores.illicit for one in results] == [0.9, 0.9, 0.02]

    results = classify(shadow, *texts).json()["results"]
    assert [one["label"] for one in results] == ["legit", "fraud", "legit"]
    assert results[0].keys() == {"row", "text", "label", "score", "scores"}
    assert counts(shadow)["inure_changed_verdicts_total", why["reading"]] == 1
    assert shadow.post(LITELLM, json={"texts": texts[:1]}).json() == {"action": "NONE"}

    hidden = classify(serve(guarded, hide_scores=True), texts[0]).json()["results"]
    assert hidden == [{"row": 0, "text": texts[0], "label": "fraud"}]


def test_a_long_pause_is_handed_on_and_freezes_nothing(serve, service, monkeypatch):
    monkeypatch.setattr("inure.serving.readiness._SECONDS_BETWEEN_PROBES", 0)
    proxy = serve(inure.load(service.url))
    service.failure = 429, {"Retry-After": "600"}
    service.asked.clear()
    refused = classify(proxy, "a prize")
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "600")
    assert service.asked == ["a prize"]
    assert proxy.get("/healthz").status_code == 503
    service.failure = None
    wait_until(lambda: proxy.get("/healthz").status_code == 200)
    assert classify(proxy, "a prize").json()["results"][0]["labels"] == ["illicit"]


@pytest.mark.parametrize("status", [200, 400, 503])
def test_the_log_quotes_no_reply_of_the_service(serve, service, status, capfd):
    proxy = serve(inure.load(service.url, settings={"http.retries": 0}))
    service.failure = status, {}
    refused = classify(proxy, "my secret")
    log = capfd.readouterr().err
    assert refused.status_code == 503 and f"status {status}" in log
    assert "cannot take" not in log + refused.text and "secret" not in log


def test_a_proxy_gives_no_verdict_while_its_service_is_out(serve, model):
    service = serve()
    proxy = serve(
        inure.load(str(service.base_url), settings={"http.retries": 0, "http.timeout": 0.5})
    )
    model.go.clear()
    assert classify(proxy, "a prize").status_code == 503
