import numpy as np
import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode
from toys import ROWS, save_tiny
from transformers import BertConfig, BertForSequenceClassification

from inure.attacks.scorer import Scorer
from inure.models.classifier.first_token import first_token_only
from inure.models.compute import inference as module
from inure.models.compute.onednn import OneDnnLinear, weights_kept_packed
from inure.models.loading import new_classifier

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture
def model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 128, "num_attention_heads": 2}
    config = BertConfig(vocab_size=50, num_hidden_layers=1, initializer_range=0.2, **sizes)
    return BertForSequenceClassification(config).eval()


@pytest.mark.parametrize(
    ("is_faster", "dtype", "is_used"),
    [(True, torch.float32, True), (False, torch.float32, False), (True, torch.float64, False)],
)
@pytest.mark.parametrize("room", [0, 100_000, 2**31])
def test_the_back_end_changes_no_logit(monkeypatch, model, is_faster, dtype, is_used, room):
    monkeypatch.setattr("inure.models.compute.onednn._MOST_BYTES_KEPT", room)
    monkeypatch.setattr("inure.models.compute.onednn.is_faster_in", lambda _: is_faster)
    ids = torch.randint(1, 50, (3, 7))
    expected = model.to(dtype)(ids).logits.detach()
    with torch.profiler.profile() as profile, weights_kept_packed(), module.inference(model):
        logits = model(ids).logits
    assert ("mkldnn::_linear_pointwise" in {event.name for event in profile.events()}) == is_used
    assert not logits.requires_grad
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


def test_a_language_model_may_be_asked_about_no_position():
    with torch.inference_mode(), OneDnnLinear():
        assert torch.nn.Linear(128, 130)(torch.empty(0, 128)).shape == (0, 130)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "electra", "distilbert"])
def test_the_last_layer_at_the_first_token_alone_gives_the_same_logits(family):
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=50, initializer_range=0.2, **sizes
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    inputs = torch.randint(2, 50, (3, 7)), torch.ones(3, 7).tril(diagonal=3)
    with FlopCounterMode(display=False) as whole:
        expected = model(*inputs).logits
    with FlopCounterMode(display=False) as cut, first_token_only(model):
        torch.testing.assert_close(model(*inputs).logits, expected, atol=1e-5, rtol=0)
    assert cut.get_total_flops() < 0.7 * whole.get_total_flops()


@pytest.fixture
def wide_classifier(tmp_path, monkeypatch):
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("oneDNN cannot even imitate bfloat16 here")
    monkeypatch.setattr("inure.models.compute.onednn.is_faster_in", lambda _: True)
    sizes = {"hidden_size": 128, "intermediate_size": 256, "initializer_range": 0.1}
    folder = save_tiny(tmp_path / "wide", "bert", **sizes)
    return new_classifier(folder, ["negative", "positive"], "cpu", 0)


def searched(classifier, texts):
    return np.array(Scorer(classifier).scores(classifier.encode(texts)))


TEXTS = [(" ".join(row["text"].split()[: 2 + at % 5]),) for at, row in enumerate(ROWS[:40])]


def test_a_search_in_bfloat16_is_close_and_never_padded(wide_classifier, monkeypatch):
    masks = []
    wide_classifier.model.register_forward_pre_hook(
        lambda _, __, inputs: masks.append(inputs["attention_mask"]), with_kwargs=True
    )
    rough = searched(wide_classifier, TEXTS)
    assert all(mask.all() for mask in masks) and len(masks) < len(TEXTS) / 2
    exact = np.array(Scorer(wide_classifier).exact(TEXTS))
    assert 1e-4 < np.abs(rough - exact).max() < 0.05 * np.abs(exact).max()
    alone = np.concatenate([searched(wide_classifier, [texts]) for texts in TEXTS])
    # Kernels for other processors may sum in another order, which now and then tips a rounding.
    assert np.isclose(alone, rough, atol=1e-5).mean() > 0.9
    monkeypatch.setenv("INURE_FULL_PRECISION", "1")
    np.testing.assert_allclose(searched(wide_classifier, TEXTS), exact, atol=1e-5)


def test_in_bfloat16_one_row_gets_the_bits_that_it_gets_in_a_batch(wide_classifier):
    layers, states = (torch.nn.Linear(768, 768), torch.nn.Linear(768, 2)), torch.randn(2, 768)
    with torch.inference_mode(), OneDnnLinear(torch.bfloat16):
        assert all(torch.equal(layer(states[:1]), layer(states)[:1]) for layer in layers)


def test_packed_weights_do_not_outlive_a_search(wide_classifier):
    with weights_kept_packed():
        before = searched(wide_classifier, TEXTS)
    wide_classifier.model.bert.pooler.dense.weight.data.neg_()
    with weights_kept_packed():
        after = searched(wide_classifier, TEXTS)
    np.testing.assert_allclose(after, -before, atol=1e-2)
    assert np.abs(before).max() > 0.1
