import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode
from transformers import BertConfig, BertForSequenceClassification

from inure.models import inference as module
from inure.models.first_token import first_token_only

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture
def model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 64, "num_attention_heads": 2}
    config = BertConfig(vocab_size=50, num_hidden_layers=1, initializer_range=0.2, **sizes)
    return BertForSequenceClassification(config).eval()


@pytest.mark.parametrize(
    ("is_faster", "dtype", "is_used"),
    [(True, torch.float32, True), (False, torch.float32, False), (True, torch.float64, False)],
)
def test_the_back_end_changes_no_logit(monkeypatch, model, is_faster, dtype, is_used):
    monkeypatch.setattr(module, "onednn_is_faster", lambda: is_faster)
    ids = torch.randint(1, 50, (3, 7))
    expected = model.to(dtype)(ids).logits.detach()
    with torch.profiler.profile() as profile, module.inference(model):
        logits = model(ids).logits
    assert ("aten::mkldnn_linear" in {event.name for event in profile.events()}) == is_used
    assert not logits.requires_grad
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


def test_a_language_model_may_be_asked_about_no_position():
    with torch.inference_mode(), module.OneDnnLinear():
        assert torch.nn.Linear(4, 3)(torch.empty(0, 4)).shape == (0, 3)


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
