import pytest
import torch
from toys import save_tiny_writer, weights
from training_tools import build, prepared

from inure.models.loading import load_classifier, load_reply_model
from inure.training.smoothing import smooth_embeddings, smoothed


def test_a_word_turns_towards_its_near_words_and_keeps_its_length():
    table = torch.tensor([[2.0, 0], [0, 1], [0, 3]])
    found = smoothed(table, torch.tensor([[0, 1, 2, 0], [2, 2, 2, 2]]), 0.5)
    torch.testing.assert_close(found, torch.tensor([[2**0.5, 2**0.5], [0, 3]]))


@pytest.mark.parametrize("name", ["ungat", "mulgat"])
@pytest.mark.parametrize("paper", [False, True])
def test_the_default_forms_move_content_words_alone(
    tmp_path, classifier, encoder, generator, name, paper
):
    victim = load_classifier(classifier, None, "cpu")
    before = victim.embedding.weight.detach().clone()
    given = {"generator": encoder if name == "ungat" else generator, "paper": paper}
    prepared(build(name, victim, [("a lovely story",)], **given), tmp_path, [])
    has_moved = (victim.embedding.weight - before).norm(dim=1) > 1e-5
    moved = set(victim.tokenizer.convert_ids_to_tokens(has_moved.nonzero()[:, 0].tolist()))
    assert ("story" in moved) != paper
    assert not moved & {"the", "was", *victim.tokenizer.all_special_tokens}


def test_joined_methods_smooth_once_by_the_larger_share(tmp_path, classifier, encoder, generator):
    victim, once = (load_classifier(classifier, None, "cpu") for _ in range(2))
    given = {"ungat.generator": encoder, "mulgat.generator": generator, "mulgat.smoothing": 0.6}
    prepared(build("ungat+mulgat", victim, [("a lovely story",)], **given), tmp_path, [])
    smooth_embeddings(once, 0.6)
    torch.testing.assert_close(victim.embedding.weight, once.embedding.weight)


def test_a_model_that_writes_keeps_its_embeddings(tmp_path):
    victim = load_reply_model(save_tiny_writer(tmp_path, "bart"), None, "cpu")
    before = weights(victim.model).clone()
    smooth_embeddings(victim, 0.5)
    assert torch.equal(weights(victim.model), before)
