import math

import pytest
import torch
import transformers
from toys import weights
from training_tools import batch, build

from inure import InputError
from inure.models.generators.near_words import NearWords
from inure.models.generators.swaps import Choices, swapped_ids
from inure.models.generators.tokens import TokenGenerator
from inure.models.loading import load_classifier
from inure.training.base import SHIFT, Copy
from inure.training.blend import embedding_gradients, relative_gains, worst_mean
from inure.training.ungat.swapping import swap_loss


def test_near_words_keep_the_sense_and_spare_stop_words_and_pieces():
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##ness", "the", "a", "!"]
    words += ["good", "great", "bad", "film", "movie"]
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    ids = torch.tensor([tokenizer("the good film goodness!")["input_ids"]])
    near = NearWords(tokenizer, torch.eye(len(words)), 4)
    found = [{words[id] for id in row} for row in near.options(ids, ids > 4).tolist()]
    swappable = [{"good", "great"}, {"film", "movie"}]
    assert found == [{"the"}, *swappable, {"good"}, {"##ness"}, {"!"}]


def test_the_places_whose_swap_leads_most_change_and_short_texts_keep_the_share():
    ids = torch.tensor([[1, 10, 20, 30, 40]])
    options = torch.tensor([[10, 11, 12], [20, 21, 22], [30, 30, 30], [40, 41, 42]])
    scores = torch.tensor([[0.0, 1, 2], [5, 6, 0], [0, 9, 9], [0, 3, 1]])
    assert swapped_ids(ids, ids > 1, options, scores, 0.5).tolist() == [[1, 12, 20, 30, 41]]
    torch.manual_seed(0)
    single = torch.full((2000, 1), 10)
    noisy = swapped_ids(single, single > 1, options[[0] * 2000], scores[[0] * 2000], 0.2)
    assert (noisy != single).float().mean().item() == pytest.approx(0.2, abs=0.03)


def test_gains_and_the_loss_against_worked_cases():
    vectors = torch.tensor([[1.0, 4, 1], [1, 1, -3], [0, 5, 0]])[..., None]
    gains = relative_gains(torch.tensor([[1.0], [1], [100]]), vectors, torch.tensor([0, 0, 1]))
    size = math.sqrt((3**2 + 4**2) / 2)
    torch.testing.assert_close(
        gains, torch.tensor([[0, 3 / size, 0], [0, 0, -4 / size], [0, 1, 0]])
    )
    start, now = torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[1.0, 3]]).log()
    loss = swap_loss(Choices(None, start, now), torch.tensor([[0.0, 2]]), 0.4)
    divergence = 0.25 * math.log(0.5) + 0.75 * math.log(1.5)
    assert loss.item() == pytest.approx(0.4 * divergence - 0.6 * 0.75 * 2)


def ungat(classifier, encoder, **settings):
    torch.manual_seed(0)
    return build("ungat", load_classifier(classifier, None, "cpu"), generator=encoder, **settings)


def test_states_are_what_the_language_model_projects(classifier, encoder):
    method = ungat(classifier, encoder)
    reader, inputs = TokenGenerator(encoder, method.victim), method.clean(batch())
    editable = reader.editable(inputs)
    projected = reader.model.get_output_embeddings()(reader.states(inputs, editable))
    torch.testing.assert_close(projected[:, 5:], reader.logits(inputs, editable)[:, 5:])


def test_the_head_learns_to_gain_and_stays_a_rewriter(classifier, encoder):
    method, logs = ungat(classifier, encoder, generator_learning_rate=0.03), []
    for _ in range(20):
        method.copies(batch(64))
        method.after_step()
        logs.append(method.log())
    assert logs[-1]["gain"] > logs[0]["gain"] + 0.05
    assert 0.1 < sum(log["changed"] for log in logs) / len(logs) < 0.21
    assert all(parameter.grad is None for parameter in method.model.parameters())


def test_looking_ahead_raises_the_victims_loss_and_a_frozen_head_stays(classifier, encoder):
    def loss(method):
        ((inputs, labels, _),) = method.copies(batch(128))
        method.after_step()
        inputs.pop(SHIFT, None)
        return method.victim.loss(inputs, labels).item()

    frozen = ungat(classifier, encoder, freeze_generator=True)
    assert loss(frozen) < loss(ungat(classifier, encoder, lookahead=10))
    assert not weights(frozen.generator.model).any()


def test_the_blends_mean_against_a_worked_case():
    vectors = torch.tensor([[0.0, 10, 20], [7, 7, 7]])[..., None]
    # The first row's gains have a deviation of 5, and the second row has no near word.
    found = worst_mean(vectors, torch.tensor([[0.0, -5, 5], [0, 0, 0]]))
    expected = (10 * math.exp(-2) + 20 * math.exp(2)) / (1 + math.exp(-2) + math.exp(2))
    assert found[:, 0].tolist() == pytest.approx([expected, 7])


def test_a_blend_climbs_the_loss_and_spares_special_tokens(classifier, encoder):
    method, rows = ungat(classifier, encoder, blend=1), batch()
    ((inputs, labels, _),), clean = method.copies(rows), method.clean(rows)
    embed = method.victim.embedding
    moved = embed(inputs["input_ids"]) + inputs[SHIFT] - embed(clean["input_ids"])
    assert (moved * embedding_gradients(method.victim, clean, labels)).sum() > 0
    assert moved[clean["input_ids"] < 5].abs().max() == 0
    assert not ungat(classifier, encoder, blend=0).copies(rows)[0].inputs[SHIFT].any()


def test_a_shift_reaches_every_pass_of_a_loss_that_takes_several(classifier):
    method = build("freelb", load_classifier(classifier, None, "cpu"), start_size=0, step_size=0)
    rows, table = batch(), method.victim.embedding.weight.detach()
    inputs = method.clean(rows)
    other = inputs | {"input_ids": inputs["input_ids"].roll(1, dims=0)}
    shift = table[other["input_ids"]] - table[inputs["input_ids"]]

    def loss(given):
        method.copies, method.clean_weight = lambda _: [Copy(given, rows.labels, 1)], 0
        return method.loss(rows).item()

    assert loss(inputs | {SHIFT: shift}) == pytest.approx(loss(other), rel=1e-4)
    assert loss(inputs) != pytest.approx(loss(other), rel=0.1)


@pytest.mark.parametrize(("paper", "seen"), [(False, ["synonym"]), (True, [])])
def test_synonyms_count_as_seen_in_training_but_for_the_papers_form(
    classifier, encoder, paper, seen
):
    assert list(ungat(classifier, encoder, paper=paper).victim.trained_on) == seen


def test_a_vocabulary_without_a_language_model_is_trained_but_for_the_papers_form(
    classifier, monkeypatch
):
    monkeypatch.setattr("inure.models.generators.tokens._USUAL_GENERATORS", {})
    method, rows = ungat(classifier, None, max_change=1), batch()
    ((inputs, labels, _),), clean = method.copies(rows), method.clean(rows)
    is_swapped = inputs["input_ids"] != clean["input_ids"]
    assert is_swapped.any() and not is_swapped[clean["input_ids"] < 5].any()
    assert (inputs[SHIFT] * embedding_gradients(method.victim, clean, labels)).sum() > 0
    method.after_step()
    assert weights(method.generator.model).any()
    with pytest.raises(InputError, match="found no generator"):
        ungat(classifier, None, paper=True)
