import copy
import json

import numpy as np
import pytest
import torch
import transformers
from toys import CHINESE_ROWS, QUICK_TRAINING, ROWS, save_tiny, write_rows
from training_tools import build

import inure
from inure.languages.chinese.graph import load_graph
from inure.models.classifier.model import Span
from inure.models.cvgi.mixture import with_shares
from inure.models.cvgi.model import CvgiClassifier
from inure.models.cvgi.suspects import SuspectFinder, SuspectSettings
from inure.models.folder import save_network
from inure.models.helpers.characters import CharacterModel
from inure.models.loading import load_classifier, new_classifier

INPUTS = [("加薇信，电影很精采",), ("故事太wu聊了",), ("hello",), ("音乐很女子，表演很美妙的",)]


@pytest.fixture(scope="module", params=["bert", "roc_bert"])
def bare(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return save_tiny(
        folder, request.param, chinese=True, initializer_range=0.5, num_hidden_layers=2
    )


def with_cvgi(bare, **settings):
    plain = new_classifier(bare, ["negative", "positive"], "cpu", 0)
    reader = CharacterModel.load(bare, torch.device("cpu"))
    finder = SuspectFinder(load_graph(), reader, SuspectSettings(**settings))
    return plain, CvgiClassifier.around(copy.deepcopy(plain), finder)


def logits(classifier, inputs):
    return classifier.logits(classifier.encode(inputs))


@pytest.mark.parametrize("inputs", [INPUTS, [(*one, "很好") for one in INPUTS]])
def test_no_suspects_gives_the_plain_models_output(bare, inputs):
    plain, without = with_cvgi(bare, suspects=0)
    assert np.allclose(logits(without, inputs), logits(plain, inputs), atol=1e-4)
    _, cvgi = with_cvgi(bare, suspects=1, min_odds=0)
    assert not np.allclose(logits(cvgi, inputs), logits(plain, inputs), atol=1e-4)


def test_in_one_layer_a_span_reaches_its_suspect_and_nothing_else(bare):
    plain, cvgi = with_cvgi(bare)
    (sentence,) = plain.encode([("加薇信很好",)])

    def states(candidate):
        token, other = cvgi.tokenizer.convert_tokens_to_ids([candidate, "子"])
        spans = (Span(2, 3, 0, token), Span(5, 6, 2, other))
        inputs = cvgi.tensors([sentence._replace(spans=spans)])
        assert inputs["position_ids"].tolist() == [[*range(7), 2, 2, 2, 5, 5, 5]]
        return cvgi.model(**inputs, output_hidden_states=True).hidden_states[1][0]

    moved = (states("微") != states("电")).any(dim=1)
    assert moved.nonzero().flatten().tolist() == [2, 7, 8, 9]


@pytest.mark.parametrize("added", [False, True])
def test_a_batch_gives_what_its_rows_give_alone(bare, added):
    _, cvgi = with_cvgi(bare, suspects=0.5, min_odds=0, mixture=added, ranker=added)
    alone = np.vstack([logits(cvgi, [one]) for one in INPUTS])
    together = cvgi.forward(cvgi.tensors(cvgi.encode(INPUTS))).detach()
    assert np.allclose(together, alone, atol=1e-4)


def test_a_suspect_is_read_as_the_mixture_of_its_candidates_by_their_odds(bare):
    plain, cvgi = with_cvgi(bare, mixture=True)
    (sentence,) = plain.encode([("太wu聊",)])  # [CLS] 太 w ##u 聊 [SEP]
    first, second = cvgi.tokenizer.convert_tokens_to_ids(["无", "微"])
    spans = with_shares([(Span(2, 4, 4, first), np.log(6)), (Span(2, 4, 4, second), np.log(3))])
    assert [span.share for span in spans] == [0.6, 0.3]
    inputs, read = cvgi.tensors([sentence._replace(spans=tuple(spans))]), []
    with cvgi.embedded_as(lambda vectors: read.append(vectors[0]) or vectors):
        cvgi.forward(inputs)
    table = cvgi.embedding.weight.detach()
    expected = table[inputs["input_ids"][0]]
    expected[2] = 0.1 * expected[2] + 0.6 * table[first] + 0.3 * table[second]
    torch.testing.assert_close(read[0], expected)
    drawn = inputs["attention_mask"][0, 0, 2].exp().tolist()
    assert drawn == pytest.approx([1, 1, 1, 0.1, 1, 1, *[0.6] * 3, *[0.3] * 3], abs=1e-6)


def test_the_papers_form_and_the_mixture_both_load_as_saved(chinese_encoder, tmp_path):
    for paper in (True, False):
        victim = new_classifier(chinese_encoder, ["negative", "positive"], "cpu", 0)
        method = build("cvgi", victim, paper=paper)
        (folder := tmp_path / str(paper)).mkdir()
        save_network(method.victim, folder, {})
        loaded = load_classifier(folder, None, "cpu")
        assert loaded.finder.settings.mixture == bool(method.settings.disguised) != paper
        assert np.allclose(logits(loaded, INPUTS), logits(method.victim, INPUTS), atol=1e-5)


def test_the_finder_expects_the_words_that_three_rows_share_and_stores_them(
    chinese_encoder, tmp_path
):
    texts = [(f"{start}捕鱼",) for start in "我你他"] + [(f"{start}张昺",) for start in "我你"]
    texts += [(row["text"],) for row in CHINESE_ROWS]

    def odds(classifier):
        paths = classifier.finder.paths(["补于"])["补于"]
        return max(own for path, own in paths.items() if path.meant == "鱼")

    general, knowing = (
        build("cvgi", victim, texts, task_words=knows, min_odds=0, candidates=100).victim
        for knows in (False, True)
        for victim in [new_classifier(chinese_encoder, ["negative", "positive"], "cpu", 0)]
    )
    assert odds(knowing) > odds(general) + 0.5
    assert knowing.fingerprint() != general.fingerprint()
    save_network(knowing, tmp_path, {})
    assert odds(load_classifier(tmp_path, None, "cpu")) == pytest.approx(odds(knowing))
    words = tmp_path / "cvgi/restorer.json"
    assert "张昺" not in json.loads(words.read_bytes())["learnt"]["chinese_words"]
    words.unlink()
    with pytest.raises(inure.InputError, match=r"restorer\.json is damaged"):
        load_classifier(tmp_path, None, "cpu")


def test_unknown_characters_and_pinyin_are_always_suspects_in_either_half(bare):
    _, cvgi = with_cvgi(bare, suspects=0.01, candidates=100, min_odds=0)
    (encoding,) = cvgi.encode([("很精采", "太wu聊")])
    found = {
        (span.start, span.end, cvgi.tokenizer.convert_ids_to_tokens(span.token))
        for span in encoding.spans
    }
    # [CLS] 很 精 [UNK] [SEP] 太 w ##u 聊 [SEP]
    assert {(3, 4, "彩"), (6, 8, "无")} <= found
    segments = cvgi.tensors([encoding])["token_type_ids"][0, 10::3].tolist()
    assert segments == [span.start > 4 and cvgi.tokenizer.is_fast for span in encoding.spans]


def test_spans_never_cut_the_sentence(bare):
    plain, cvgi = with_cvgi(bare, suspects=1, min_odds=0)
    inputs = [("加薇信" * 100,)]
    (encoding,) = cvgi.encode(inputs)
    assert encoding.ids == plain.encode(inputs)[0].ids
    assert encoding.length > cvgi.window and np.isfinite(logits(cvgi, inputs)).all()


@pytest.mark.parametrize(
    ("family", "method"),
    [("bert", None), ("roc_bert", "change"), ("roc_bert", None)],
)
def test_a_saved_model_carries_its_graph_and_is_attacked_whole(
    tmp_path, family, method, no_baseline
):
    bare = save_tiny(tmp_path / "bare", family, chinese=True)
    graph = inure.graph.learn([{"text": "精彩", "adversarial": "精鼠"}], out=tmp_path / "own.json")
    settings = QUICK_TRAINING | {"epochs": 6, "learning_rate": 0.01}
    settings |= {"steps": 2} if method == "change" else {}
    settings |= {"tries": 0} if (family, method) == ("roc_bert", None) else {}
    folder = tmp_path / "out"
    result = inure.harden(
        bare,
        CHINESE_ROWS,
        out=folder,
        method=method,
        settings=settings,
        graph=graph,
        attacks=["graph", "argot"],
        eval_rows=4,
        max_queries=20,
    )
    assert result.after.clean_accuracy == 1
    graph.unlink()
    loaded = load_classifier(folder, None, "cpu")
    reader = loaded.finder if method else loaded.restorer.chinese()
    assert reader.graph.candidates("鼠")["彩"].type == "learnt"
    broken = [line for line in result.after.results if line["outcome"] == "broken"]
    predicted = inure.load(folder).predict([line["adversarial"] for line in broken])
    assert broken and [one["label"] for one in predicted] == [line["predicted"] for line in broken]
    assert all("restored" in line for line in broken)
    assert next(inure.restore(["电影"], model=folder))["text"] == "电影"
    pipeline = transformers.pipeline("text-classification", str(folder))
    assert pipeline("电影很精彩")[0]["label"] == "positive"


def test_change_pretrains_only_a_plain_model_and_says_so(cli, tmp_path, chinese_encoder):
    data = write_rows(tmp_path / "rows.jsonl", CHINESE_ROWS)
    short = ["--set", "epochs=1"]
    assert cli("pretrain", chinese_encoder, data, "--out", tmp_path / "lm", *short).status == 0
    options = ["--method", "change", "--attack", "graph", "--eval-rows", 2, *short]
    for name, model in (("a", chinese_encoder), ("b", tmp_path / "lm")):
        result = cli("harden", model, data, "--out", tmp_path / name, *options)
        assert result.status == 0
        assert ("first pre-trained on the training texts" in result.err) == (name == "a")
        assert json.loads((tmp_path / name / "inure.json").read_text())["cvgi"]["suspects"] == 0.2


def test_cvgi_refuses_english_and_other_architectures(tmp_path, chinese_encoder):
    with pytest.raises(inure.InputError, match="is for Chinese text"):
        inure.harden(chinese_encoder, ROWS, out=tmp_path / "out", method="cvgi")
    electra = save_tiny(tmp_path / "electra", "electra", chinese=True)
    with pytest.raises(inure.InputError, match="BERT or RoCBert"):
        inure.harden(electra, CHINESE_ROWS, out=tmp_path / "out", method="cvgi")
    assert not (tmp_path / "out").exists()
