"""The routes, on loopback."""

import json
from pathlib import Path

import openai
import pytest
from serving_tools import (
    LITELLM,
    ROWS,
    classify,
    sent,
)

import inure
from inure.serving import listening
from inure.serving.shapes import Refusal
from inure.workflows.serve import answering_with

FORMATS = Path(__file__).parents[1] / "formats"


def test_results_are_the_lines_of_predict_with_scores(serve, model):
    texts = ["a prize", "", "half an emoji \ud83d"]
    results = classify(client := serve(), *texts).json()["results"]
    assert results[0].pop("scores") == pytest.approx({"ham": 0.1, "spam": 0.9})
    assert results[0] == next(inure.predict(model, texts[:1]))
    assert [one["text"] for one in results[1:]] == ["", "half an emoji \ufffd"]
    assert classify(client).json() == {"results": []}
    assert "/v1/moderations" in client.get("/openapi.json").json()["paths"]
    assert "POST /v1/classify" in client.get("/docs").text


def test_bad_requests_get_their_status_and_never_reach_the_model(serve, model):
    client = serve(max_bytes=5000, max_texts=3, max_characters=20, read_timeout=0.1)
    bodies = {
        400: [b"", b"{", b'{"texts": ["\xff"]}', b"[" * 4000],
        422: [b"null", b'{"texts": "a"}', b'{"texts": [1]}', b'{"texts": [["a", "b", "c"]]}'],
        413: [b" " * 5001, iter([b" " * 3000] * 2), json.dumps({"texts": ["a" * 21]})],
    }
    for status, own in bodies.items():
        assert {client.post("/v1/classify", content=one).status_code for one in own} == {status}
    assert "3 texts" in classify(client, *"abcd").json()["error"]["message"]
    with sent(client, "{", length=99) as slow:
        assert slow.recv(12).endswith(b"408")
    assert not model.calls


def test_the_openai_client_works_and_needs_the_token(serve):
    client = serve(token="a-test-token")
    url = str(client.base_url.join("/v1"))
    own = openai.OpenAI(base_url=url, api_key="a-test-token", max_retries=0)
    results = own.moderations.create(input=["a prize", "hi"], model="omni-moderation").results
    assert [one.flagged for one in results] == [True, False]
    assert (results[0].categories.spam, results[0].category_scores.spam) == (True, 0.9)
    assert own.moderations.create(input=[{"type": "text", "text": "prize"}]).results[0].flagged
    with pytest.raises(openai.AuthenticationError):
        own.with_options(api_key="another").moderations.create(input="hi")
    assert [client.get(path).status_code for path in ("/metrics", "/healthz")] == [401, 200]


@pytest.mark.parametrize("hide_scores", [False, True])
@pytest.mark.parametrize("path", ["/v1/classify", "/v1/moderations"])
def test_an_audit_of_the_server_finds_what_one_of_its_model_does(serve, model, path, hide_scores):
    client = serve(inure.load(model, evade="spam", threshold=0.1), hide_scores=hide_scores)
    assert (
        "0.9" in client.post(path, json={"texts": ["prize"], "input": "prize"}).text
    ) != hide_scores
    result = inure.audit(str(client.base_url.join(path)), ROWS, evade="spam", attacks="leetspeak")
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0.5)


def test_a_reply_model_is_served(serve):
    client = serve(inure.load(FORMATS / "2" / "replies"))
    assert classify(client, "a great movie").json()["results"][0]["reply"] == "what a lovely story"
    assert client.post("/v1/moderations", json={"input": "a"}).status_code == 404


def scoring(first, second):
    """It gives the first label to a text with "prize"."""
    return inure.load(
        lambda texts: [
            {first: 0.9, second: 0.1} if "prize" in t else {first: 0.2, second: 0.8} for t in texts
        ]
    )


@pytest.mark.parametrize(
    "labels",
    [("hate", "nothate"), ("fraud", "legit"), ("LABEL_0", "LABEL_1"), ("non_compliant", "fine")],
)
def test_the_bad_label_is_not_guessed(labels):
    with pytest.raises(Refusal, match="--evade"):
        answering_with(scoring(*labels)).flagging()
    assert answering_with(scoring(*labels), labels[0]).flagging() == [labels[0]]


@pytest.mark.parametrize("labels", [("spam", "ham"), ("toxic", "not_toxic"), ("not_safe", "safe")])
def test_a_harmless_label_is_known_by_its_name(labels):
    assert answering_with(scoring(*labels)).flagging() == [labels[0]]


def test_routes_that_flag_refuse_until_the_label_is_named(serve):
    asked = {"input": ["a prize", "have a nice day"], "texts": ["a prize"]}
    client = serve(scoring("fraud", "legit"))
    assert {client.post(path, json=asked).status_code for path in ("/v1/moderations", LITELLM)} == {
        404
    }
    results = serve(scoring("fraud", "legit"), evade="fraud").post("/v1/moderations", json=asked)
    assert [one["flagged"] for one in results.json()["results"]] == [True, False]


def test_predict_reads_inputs_as_tei_does(serve, model):
    client = serve(inure.load(model, evade="spam", threshold=0.05))

    def predict(inputs, **others):
        return client.post("/predict", json={"inputs": inputs, **others})

    single = predict("a prize", truncate=True).json()
    assert single == [
        {"score": pytest.approx(0.9), "label": "spam"},
        {"score": pytest.approx(0.1), "label": "ham"},
    ]
    assert predict(["a prize"]).json() == single
    assert len(predict(["a", "pair"]).json()) == 2 and model.calls[-1] == [("a", "pair")]
    batch = predict([["a prize"], ["hi"], ["x" * 50]]).json()
    assert [one[0]["label"] for one in batch] == ["spam", "ham", "spam"]
    assert batch[2][0]["score"] == pytest.approx(0.06)
    for refused in (predict([]), predict([*"abc"]), predict([[]]), predict("a", raw_scores=True)):
        assert (refused.status_code, refused.json()["error_type"]) == (422, "Validation")
    hidden = serve(hide_scores=True).post("/predict", json={"inputs": "a prize"}).json()
    assert hidden == [{"score": 1, "label": "spam"}, {"score": 0, "label": "ham"}]


def test_every_user_and_tool_turn_is_scored_and_no_other(serve):
    client = serve(token="a-test-token")
    client.headers["x-api-key"] = "a-test-token"
    roles = ["system", "user", "assistant", "tool", "user"]
    for bad, action in enumerate(["NONE", "BLOCKED", "NONE", "BLOCKED", "BLOCKED"]):
        texts = ["a prize" if at == bad else f"turn {at}" for at in range(len(roles))]
        messages = [
            {"role": role, "content": text} for role, text in zip(roles, texts, strict=True)
        ]
        messages[1]["content"] = [{"type": "text", "text": texts[1]}]
        asked = {"input_type": "request", "texts": texts, "structured_messages": messages}
        assert client.post(LITELLM, json=asked).json()["action"] == action
        results = client.post("/v1/classify", json={"messages": messages}).json()["results"]
        assert [one["text"] for one in results] == [texts[1], *texts[3:]]


def test_litellm_texts_outside_the_messages_are_scored_too(serve):
    client, blocked = serve(), {"action": "BLOCKED", "blocked_reason": "Flagged as spam."}
    messages = [{"role": "assistant", "content": "hi"}]
    for asked in (
        {"texts": ["hi", "a prize"]},
        {"texts": ["hi", "a prize"], "structured_messages": messages},
        {"texts": ["a prize"], "input_type": "response", "structured_messages": None},
    ):
        assert client.post(LITELLM, json=asked).json() == blocked
    assert client.post(LITELLM, json={"texts": None}).json() == {"action": "NONE"}
    assert client.post(LITELLM, json={"text": "a prize"}).status_code == 422


@pytest.mark.parametrize(
    ("token", "hide_scores", "has_scores"),
    [(None, None, False), ("a-test-token", None, True), (None, False, True)],
)
def test_beyond_loopback_scores_need_a_token(
    model, run_app, monkeypatch, token, hide_scores, has_scores
):
    clients = []
    monkeypatch.setattr("ipaddress.IPv4Address.is_loopback", False)
    monkeypatch.setattr(
        listening, "run", lambda app, own, _: (own.close(), clients.append(run_app(app)))
    )
    if token:
        monkeypatch.setenv("INURE_TOKEN", token)
    inure.serve(model, port=0, hide_scores=hide_scores)
    clients[0].headers["Authorization"] = f"Bearer {token}"
    assert ("scores" in classify(clients[0], "a prize").json()["results"][0]) == has_scores


def test_a_shadow_needs_a_guard(model):
    with pytest.raises(inure.InputError, match="inure guard"):
        inure.serve(model, port=0, shadow=True)
