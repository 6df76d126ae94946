"""A guard only adds, whatever the model and its rule."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import MappingProxyType
from typing import Any, NamedTuple

import pytest
from guard_tools import ABUSE, FILLER, MESSAGES, fit, keyword_labels, share_of_abuse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from toys import ROWS

import inure

MARKED = [
    {
        "text": row["text"],
        "hate": int("idiot" in row["text"]),
        "harassment": int("moron" in row["text"]),
    }
    for row in MESSAGES
]
CATEGORIES = {"rows": MARKED, "labels": ["hate", "harassment"], "evade": None}
REVIEWS = {"rows": ROWS, "evade": "negative"}


class Kind(NamedTuple):
    model: Any
    options: Any = MappingProxyType({})
    watched: frozenset[str] = frozenset({"abuse"})
    disguised: str = "what a 1d10t he is"


def counts(text):
    return sum(word in ABUSE for word in text.split())


def raw_scores(texts):
    return [{"abuse": 300.0 * counts(text) - 20, "fine": len(text) / 9} for text in texts]


def three_classes(texts):
    def scores(text):
        odds = {"abuse": 0.2 + 4 * counts(text), "family": 3 * ("sister" in text) + 0.2, "fine": 1}
        return {name: value / sum(odds.values()) for name, value in odds.items()}

    return list(map(scores, texts))


def multi_label(texts):
    words = {"hate": "idiot", "harassment": "moron"}
    return [{name: 0.1 + 0.8 * (word in text) for name, word in words.items()} for text in texts]


def of_pairs(pairs):
    return share_of_abuse([" ".join(pair) for pair in pairs])


def tuned_pipeline():
    """Its catches score far below one half."""
    regression = FixedThresholdClassifier(
        LogisticRegression(C=0.1), threshold=0.65, pos_label="fine"
    )
    texts, names = ([row[key] for row in MESSAGES] for key in ("text", "label"))
    return make_pipeline(TfidfVectorizer(), regression).fit(texts, names)


class Moderation(BaseHTTPRequestHandler):
    """Each category has a threshold of its own, and no score reaches one half."""

    def do_POST(self):
        def result(text):
            scores = {
                "hate": 0.3 if "idiot" in text else 0.1,
                "harassment": 0.05 if "moron" in text else 0.01,
                "self-harm": 0.004 if "hurt" in text else 0.001,
            }
            bars = {"hate": 0.2, "harassment": 0.02, "self-harm": 0.002}
            marks = {name: score > bars[name] for name, score in scores.items()}
            return {"flagged": any(marks.values()), "categories": marks, "category_scores": scores}

        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"results": list(map(result, texts))}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Moderation) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/v1/moderations"
        server.shutdown()


def reviews(folder):
    return Kind(folder, REVIEWS, frozenset({"negative"}), "what a t3rr1ble story it is")


KINDS = {
    "scores": lambda _: Kind(share_of_abuse),
    "labels only": lambda _: Kind(keyword_labels),
    "raw scores": lambda _: Kind(raw_scores),
    "three classes": lambda _: Kind(three_classes),
    "tuned threshold": lambda _: Kind(tuned_pipeline()),
    "multi-label": lambda _: Kind(multi_label, CATEGORIES, frozenset({"hate", "harassment"})),
    "pairs": lambda _: Kind(of_pairs, {"rows": [row | {"text_pair": "so"} for row in MESSAGES]}),
    "service": lambda get: Kind(
        get("service"), CATEGORIES, frozenset({"hate", "harassment", "self-harm"})
    ),
    "transformer": lambda get: reviews(get("classifier")),
    "hardened": lambda get: reviews(get("hardened").folder),
}


@pytest.fixture(scope="module", params=KINDS)
def compared(request, tmp_path_factory):
    """A kind of model, its guard's result, and a function that asks it bare and guarded."""
    kind = KINDS[request.param](request.getfixturevalue)
    result = fit(kind.model, tmp_path_factory.mktemp("kind"), **kind.options)
    is_a_folder = kind.options is REVIEWS  # The guard finds it again by itself.
    models = (
        inure.load(kind.model, labels=kind.options.get("labels") if callable(kind.model) else None),
        inure.load(result.folder, model=None if is_a_folder else kind.model),
    )

    def ask(texts):
        inputs = [("so", text) for text in texts] if request.param == "pairs" else texts
        return zip(*(model.predict(inputs) for model in models), strict=True)

    return kind, result, ask


def raised(line):
    return set(line.get("labels", [line["label"]]))


def test_no_catch_is_lost_on_the_rows_and_a_disguise_is_gained(compared):
    kind, result, ask = compared
    texts = [row["text"] for row in kind.options.get("rows", MESSAGES)[:36]]
    lines = [(raised(bare) & kind.watched, raised(guarded)) for bare, guarded in ask(texts)]
    assert sum(bool(caught) for caught, _ in lines) >= 6
    assert all(caught <= now for caught, now in lines)
    assert result.after.summary["guard"]["lost"] == 0
    ((_, guarded),) = ask([kind.disguised])
    assert raised(guarded) & kind.watched


PIECES = [
    *ABUSE,
    "awful",
    "great",
    "hurt",
    "sister",
    "1d10t",
    "m0ron",
    "fr13nd",
    "ɐ",
    "<b>",
    "<!--",
    "\u202e",
    "好",
]


@settings(max_examples=8)
@given(
    st.lists(
        st.lists(st.sampled_from([*PIECES, FILLER[:200]]) | st.text(max_size=3), max_size=6).map(
            " ".join
        ),
        min_size=5,
        max_size=5,
    )
)
def test_no_catch_is_lost_on_any_text(compared, texts):
    kind, _, ask = compared
    for bare, guarded in ask(texts):
        assert raised(bare) & kind.watched <= raised(guarded)
        assert guarded["bare_label"] == bare["label"]
        assert raised(guarded) - raised(bare) <= kind.watched
        assert math.isfinite(guarded["score"])


def test_the_tuned_pipeline_flags_what_its_scores_alone_would_pass():
    """Otherwise it would test nothing that a plain pipeline does not."""
    model, texts = tuned_pipeline(), [row["text"] for row in MESSAGES[:4]]
    assert set(model.predict(texts)) == {"abuse"} and model.predict_proba(texts)[:, 0].max() < 0.5
