import pytest
import torch
from torch.nn import functional
from training_tools import CLASSES, build

from inure.models.compute.dropout import CheapDropout
from inure.models.loading import new_classifier
from inure.training.loop import mixes_precision
from inure.training.settings import TrainerSettings


def test_cheap_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    def dropped(seed, training=True):
        torch.manual_seed(seed)
        with CheapDropout():
            return torch.nn.Dropout(0.2).train(training)(torch.ones(101, 999))

    assert dropped(0).unique().tolist() == [0, 1.25]
    assert (dropped(0) == 0).float().mean().item() == pytest.approx(0.2, abs=0.005)
    assert torch.equal(dropped(0), dropped(0)) and not torch.equal(dropped(0), dropped(1))
    assert (dropped(0, training=False) == 1).all()


@pytest.mark.parametrize("mask", [None, torch.ones(5, 5).tril().bool(), -torch.ones(5, 5).triu()])
@pytest.mark.parametrize("scale", [None, 1.0])
def test_its_attention_is_torchs_on_average(mask, scale):
    torch.manual_seed(0)
    parts, options = torch.randn(3, 1, 2, 5, 4), {"attn_mask": mask, "scale": scale}
    many = parts.expand(-1, 4000, -1, -1, -1)
    with CheapDropout():
        noisy = functional.scaled_dot_product_attention(*many, dropout_p=0.1, **options)
    expected = functional.scaled_dot_product_attention(*parts, **options)[0]
    assert noisy.std(dim=0).min() > 0
    torch.testing.assert_close(noisy.mean(dim=0), expected, atol=0.05, rtol=0)


@pytest.mark.parametrize(
    ("method", "given", "expected"),
    [
        ("plain", {}, True),
        ("plain", {"bf16": False}, False),
        ("augment+r3f", {}, False),
        ("r3f", {"bf16": True}, True),
    ],
)
def test_bfloat16_is_the_default_where_it_is_faster(monkeypatch, encoder, method, given, expected):
    monkeypatch.setattr("inure.models.compute.inference.gains_in", lambda *_: True)
    built = build(method, new_classifier(encoder, CLASSES, "cpu", 0))
    assert mixes_precision(built, TrainerSettings(**given).resolved(10, 32)) == expected


def test_attention_without_dropout_has_torchs_values_and_gradients_in_bfloat16():
    torch.manual_seed(0)
    mask = torch.tensor([[True, True, True, False], [True, True, False, False]])[:, None, None]
    exact = [torch.randn(2, 3, 4, 8).bfloat16().float().requires_grad_() for _ in range(3)]
    rounded = [one.detach().bfloat16().requires_grad_() for one in exact]
    attend = torch.nn.functional.scaled_dot_product_attention
    expected = attend(*exact, attn_mask=mask)
    with CheapDropout():
        found = attend(*rounded, attn_mask=mask)
    assert "Flash" not in found.grad_fn.name()
    expected.square().sum().backward()
    found.float().square().sum().backward()
    assert torch.allclose(found.float(), expected, atol=0.02)
    for own, other in zip(rounded, exact, strict=True):
        assert torch.allclose(own.grad.float(), other.grad, atol=0.1)
