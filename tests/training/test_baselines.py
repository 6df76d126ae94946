"""For each baseline, the property that sets it apart from plain."""

import math
from random import Random

import numpy as np
import pytest
import torch
import transformers
from torch.nn.functional import cross_entropy
from toys import ROWS, flag_names, read_lines, save_tiny, weights
from training_tools import (
    CLASSES,
    batch,
    build,
    gradient,
    gradient_of,
    harden,
    items,
    prepared,
)

import inure
from inure.models.loading import new_classifier
from inure.training import OBJECTIVES
from inure.training.ascent import AscentSettings, ascent_step, uniform_start
from inure.training.base import Batch, Preparation
from inure.training.methods.match_tuning import matching
from inure.training.methods.mvp import label_tokens
from inure.training.methods.r3f import symmetric_kl
from inure.training.objectives.se import smoothed
from inure.training.settings import TrainerSettings


@pytest.fixture
def victim(tmp_path_factory):
    """Random, so that no gradient has vanished. In evaluation mode it has no dropout."""
    bare = save_tiny(tmp_path_factory.mktemp("victim"), "bert", initializer_range=0.19)
    return new_classifier(bare, CLASSES, "cpu", 0)


def test_an_ascent_step_against_a_worked_case():
    slope = torch.tensor([[[3.0, 4.0]], [[0.0, 0.002]]])
    start = torch.tensor([[[0.0, 0.0]], [[0.0, 0.55]]])
    bounded = ascent_step(start, slope, AscentSettings(step_size=0.1, radius=0.6))
    assert bounded.flatten().tolist() == pytest.approx([0.06, 0.08, 0, 0.6])
    assert ascent_step(start, slope, AscentSettings(radius=0))[1, 0, 1] == pytest.approx(0.65)


def test_the_random_start_has_one_size_whatever_the_length():
    mask = torch.ones(2, 400, 50)
    mask[1, 100:] = 0
    start = uniform_start(mask, 1.5)
    assert start.norm(dim=(1, 2)).tolist() == pytest.approx([1.5 / math.sqrt(3)] * 2, rel=0.03)
    assert not start[1, 100:].any()


def test_pgd_climbs_within_its_ball_and_leaks_no_gradient(victim):
    method, rows = build("pgd", victim, start_size=0, ascents=4, radius=0.3), batch()
    inputs = method.clean(rows)
    shift = method.worst_shift(inputs, rows.labels)
    assert not gradient_of(victim.model).any()
    assert shift.norm(dim=(1, 2)).max() == pytest.approx(0.3)
    assert not shift[inputs["attention_mask"] == 0].any()
    assert method.loss(rows) > build("plain", victim).loss(rows) + 0.05


@pytest.mark.parametrize("name", ["pgd", "freelb", "creat"])
def test_without_a_shift_the_gradient_is_plains(victim, name):
    still = gradient(build(name, victim, step_size=0, start_size=0))
    assert torch.allclose(still, gradient(build("plain", victim)), atol=1e-6)


def test_shifts_ease_in_and_grow_with_large_embeddings(victim):
    method, sizes = build("pgd", victim, step_size=0.2), []
    for step, steps in ((39, 999), (60, 999), (80, 999), (500, 999), (6, 10)):
        method.begin_step(step, steps)
        sizes.append(method.sizes.step_size)
    assert sizes == pytest.approx([0, 0.1, 0.2, 0.2, 0.2])
    victim.embedding.weight.data *= 13 / victim.embedding.weight.std().item()
    scaled = build("pgd", victim, step_size=0.2).settings
    assert (scaled.step_size, scaled.radius) == pytest.approx((0.2, 60))


def test_freelb_against_its_textbook_loop(victim):
    rows, model = batch(), victim.model
    ours = gradient(build("freelb", victim, start_size=0, radius=0))
    inputs = victim.tensors(victim.encode(rows.texts))
    model.zero_grad()
    shift = torch.zeros(*inputs["input_ids"].shape, 32)
    for _ in range(3):
        vectors = model.get_input_embeddings()(inputs["input_ids"]) + shift.requires_grad_()
        output = model(
            inputs_embeds=vectors, attention_mask=inputs["attention_mask"], labels=rows.labels
        )
        (output.loss / 3).backward()
        slope = shift.grad
        shift = shift.detach() + 0.1 * slope / slope.flatten(1).norm(dim=1)[:, None, None]
    assert torch.allclose(ours, gradient_of(model), atol=1e-5)
    assert not torch.allclose(ours, gradient(build("plain", victim)), atol=1e-3)


def test_freelbs_passes_share_one_dropout_mask(victim):
    victim.model.train()
    outputs = []
    victim.model.register_forward_hook(lambda *call: outputs.append(call[2].logits))
    for _ in range(2):
        build("freelb", victim, step_size=0, start_size=0).loss(batch())
    assert torch.equal(outputs[0], outputs[2]) and not torch.equal(outputs[2], outputs[3])


def test_creat_moves_the_states_further_than_pgd_does(victim):
    rows = batch()
    inputs = victim.tensors(victim.encode(rows.texts))

    def shift_and_similarity(**settings):
        torch.manual_seed(0)
        method = build("creat", victim, **settings)
        _, clean = method.with_states(lambda: victim.loss(inputs, rows.labels))
        shift = method.worst_shift(inputs, rows.labels, clean.detach())
        with victim.embedded_as(lambda vectors: vectors + shift):
            _, moved = method.with_states(lambda: victim.loss(inputs, rows.labels))
        return shift, torch.cosine_similarity(clean, moved, dim=-1)[victim.readable(inputs)].mean()

    pgd = build("pgd", victim, start_size=0, ascents=1, radius=0.1).worst_shift(inputs, rows.labels)
    assert torch.allclose(
        shift_and_similarity(similarity_weight=0, start_size=0)[0], pgd, atol=1e-5
    )
    apart, together = (
        shift_and_similarity(similarity_weight=weight, start_size=1e-3, ascents=3)[1]
        for weight in (1e4, 0)
    )
    assert apart < together
    assert build("creat", victim).loss(rows) > build("plain", victim).loss(rows)


def test_r3f_adds_the_symmetric_divergence(victim):
    p, q = torch.tensor([[0.5, 0.5]] * 2).log(), torch.tensor([[0.9, 0.1]] * 2).log()
    assert symmetric_kl(p, q).item() == pytest.approx(0.4 * math.log(9))
    plain = build("plain", victim).loss(batch())
    assert build("r3f", victim, noise_size=0).loss(batch()) == plain
    assert build("r3f", victim, noise_size=0.2).loss(batch()) > plain + 0.005


def test_childtuning_f_keeps_a_fresh_share_of_the_gradient_and_scales_it(victim):
    plain, method = gradient(build("plain", victim)), build("childtuning-f", victim)
    masked = gradient(method)
    is_kept = masked != 0
    assert is_kept.sum() / (plain != 0).sum() == pytest.approx(0.3, abs=0.02)
    assert torch.allclose(masked[is_kept], plain[is_kept] / 0.3)
    method.before_step(1)
    assert (gradient_of(victim.model) != 0).sum() / is_kept.sum() == pytest.approx(0.3, abs=0.04)


def test_childtuning_d_keeps_the_top_of_the_fisher_information(victim, tmp_path):
    batches, model = items(32, 16), victim.model
    layers = list(model.bert.encoder.parameters())
    squares = []
    for item in batches:
        gradient(build("plain", victim), Batch.of(item, "cpu", Random(0)))
        for weight in layers:
            torch.nn.utils.clip_grad_norm_(weight, 1)
        squares.append(gradient_of(model.bert.encoder) ** 2)
    fisher = torch.stack(squares).mean(dim=0)
    gradient(build("plain", victim))
    head = gradient_of(model.classifier)
    gradient(prepared(build("childtuning-d", victim), tmp_path, batches))
    is_moved = gradient_of(model.bert.encoder) != 0
    assert is_moved.float().mean() == pytest.approx(0.3, abs=0.005)
    assert fisher[is_moved].min() >= 0.99 * fisher[~is_moved].max()
    assert torch.equal(gradient_of(model.classifier), head)


def test_match_tuning_mixes_rows_in_training_alone(victim):
    near = math.e / (math.e + 1)
    assert matching(torch.eye(2), 1).flatten().tolist() == pytest.approx(
        [near, 1 - near, 1 - near, near]
    )
    method, plain, rows = (
        build("match-tuning", victim, temperature=1e6),
        build("plain", victim),
        batch(),
    )
    encodings = victim.encode(rows.texts)
    alone = victim.logits(encodings)
    # At that temperature every row is the batch's mean, and the head is linear.
    mean = torch.tensor(alone).mean(dim=0).expand(16, 2)
    assert method.loss(rows).item() == pytest.approx(
        cross_entropy(mean, rows.labels).item(), abs=1e-3
    )
    assert method.loss(batch(1)).item() == pytest.approx(plain.loss(batch(1)).item(), abs=1e-6)
    assert np.array_equal(victim.logits(encodings), alone)


@pytest.mark.parametrize("scale", [0.3, 3])
def test_match_tuning_starts_half_mixed_whatever_the_size_of_the_states(victim, scale, tmp_path):
    states = scale * torch.eye(16, victim.model.config.hidden_size)
    victim.model.bert.pooler.register_forward_hook(lambda *_: states)
    method = build("match-tuning", victim)
    rows = {"texts": batch().texts, "labels": [0] * 16}
    method.prepare(Preparation(tmp_path, TrainerSettings(), 0, [rows]))
    # Among 16 orthogonal rows, a row is half itself where exp(scale² / T) = 15.
    assert method.record()["temperature"] == pytest.approx(scale**2 / math.log(15), rel=0.25)


@pytest.mark.parametrize(("level", "sign"), [(0, 1), (5, -1)])
def test_flooding_turns_the_gradient_round_below_its_level(victim, level, sign):
    flooded = gradient(build("flooding", victim, level=level))
    assert torch.equal(flooded, sign * gradient(build("plain", victim)))


def test_flooding_goes_by_the_mean_of_the_accumulated_batches(victim):
    method = build("flooding", victim, level=1)
    for losses, expected in (([0.1, 2.5], 0), ([1.5, 0.1], 1)):
        for loss in losses:
            method.after_batch(torch.tensor(loss))
        method.before_step(0)
        assert method.log() == {"flooded": expected}


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_mvp_is_the_masked_lm_with_no_new_weight(tmp_path, family):
    bare = save_tiny(tmp_path, family)
    words = "negative=awful/boring,positive=great"
    settings = {"templates": "it is {mask}|a {mask} story", "label_words": words}
    victim = build("mvp", new_classifier(bare, CLASSES, "cpu", 0), **settings).victim
    language_model, tokenizer = (
        transformers.AutoModelForMaskedLM.from_pretrained(bare),
        victim.tokenizer,
    )
    assert torch.equal(weights(victim.model), weights(language_model))
    by_hand = []
    for prompt in ("the movie it is {}", "the movie a {} story"):
        inputs = tokenizer(prompt.format(tokenizer.mask_token), return_tensors="pt")
        scores = language_model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id][0]
        awful, boring, great = (
            scores[tokenizer(" " + word)["input_ids"][1]].item()
            for word in ("awful", "boring", "great")
        )
        by_hand.append([max(awful, boring), great])
    odd = [("the movie",), (f"{tokenizer.mask_token} great",), ("great " * 500,)]
    logits = victim.logits(victim.encode(odd))
    assert logits.shape == (3, 2) and logits[0] == pytest.approx(np.mean(by_hand, axis=0), abs=1e-5)


def test_mvp_finds_label_words_or_says_what_it_needs(encoder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    assert label_tokens(None, ["a great", "a story"], tokenizer) == [["great"], ["story"]]
    for given, cause in [
        ("x=great", "each of 'x', 'y'"),
        ("x=great,y=zebra", "'zebra' is not one"),
    ]:
        with pytest.raises(inure.InputError, match=cause):
            label_tokens(given, ["x", "y"], tokenizer)


def objective(name, encoder, **settings):
    kind = OBJECTIVES.load(name)
    return kind.load(kind.settings_class(**settings), encoder, torch.device("cpu"))


def test_mlm_hides_its_share_of_the_words_in_berts_proportions(encoder):
    torch.manual_seed(0)
    task = objective("mlm", encoder)
    inputs, words = task.read(Batch([("a great story " * 13 + "today",)] * 500, None, None))
    chosen = task.chosen_at_random(words)
    old, new = inputs["input_ids"], task.hidden(inputs, chosen)["input_ids"]
    assert (chosen.sum(dim=1) == 6).all() and (old[chosen] > 4).all()
    assert torch.equal(old[~chosen], new[~chosen])
    assert (new[chosen] == 4).float().mean() == pytest.approx(0.8, abs=0.03)
    assert (new == old)[chosen].float().mean() == pytest.approx(0.1, abs=0.03)


def test_se_masks_what_the_model_misreads_and_smooths_with_its_own_reading(encoder):
    own = torch.tensor([[0.5, 0.3, 0.2]]).log()
    assert smoothed(torch.tensor([1]), own, 0.1)[0].tolist() == pytest.approx([0.05, 0.93, 0.02])
    task = objective("se", encoder, max_masked=1)
    inputs, words = task.read(batch())
    losses = cross_entropy(task.model(**inputs).logits.mT, inputs["input_ids"], reduction="none")
    limit = losses[words].quantile(0.7).item() + 1e-4
    task = objective("se", encoder, max_masked=1, hard_loss=limit)
    assert torch.equal(task.hard_tokens(inputs, words), words & (losses > limit))


@pytest.mark.parametrize("name", ["mlm", "se"])
def test_pre_training_comes_first_unless_it_is_done(cli, tmp_path, encoder, data_file, name):
    options = ["--method", name, "--set", "steps=30", "--set", "learning_rate=0.003"]
    assert cli("pretrain", encoder, data_file, "--out", tmp_path / "lm", *options).status == 0
    losses = [line["loss"] for line in read_lines((tmp_path / "lm/training.jsonl").read_text())]
    assert losses[-1] < losses[0] - 0.3
    for start, moves in ((encoder, True), (tmp_path / "lm", False)):
        victim = new_classifier(start, CLASSES, "cpu", 0)
        before = weights(victim.model.bert.encoder)
        prepared(build(name, victim, steps=2), tmp_path)
        assert torch.equal(before, weights(victim.model.bert.encoder)) != moves


def test_advfooler_adds_its_noise_to_cls_between_the_blocks(victim):
    encodings, seen = victim.encode([("a great movie",)] * 400), []
    exact = victim.logits(encodings)
    build("advfooler", victim, std=0)
    assert np.array_equal(victim.logits(encodings), exact)
    layer = victim.model.bert.encoder.layer[0]
    layer.intermediate.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    build("advfooler", victim, std=0.5).victim.logits(encodings)
    deviations = torch.cat(seen).std(dim=0).mean(dim=1)
    assert deviations[0] == pytest.approx(0.5, abs=0.02) and deviations[1:].max() < 1e-5


def test_advfoolers_folder_stays_noisy_and_its_audit_says_so(tmp_path, classifier):
    result = harden(
        classifier, tmp_path, "advfooler", ROWS[:40], {"std": 0.2, "epochs": 1}, eval_rows=2
    )
    assert "randomised" in flag_names(result.after) - flag_names(result.transformers)
    assert np.ptp(inure.load(tmp_path)(["a great movie"] * 2), axis=0).all()
    assert "AdvFooler's noise needs" in (tmp_path / "README.md").read_text()


def test_a_combination_has_one_parts_copies_and_the_others_loss(victim):
    shift = {"start_size": 0, "radius": 0}
    both = build("augment+freelb", victim, **shift)
    augment, freelb = build("augment", victim), build("freelb", victim, **shift)
    ((inputs, labels, _),) = augment.copies(batch())
    expected = (freelb.task_loss(inputs, labels) + freelb.loss(batch())) / 2
    assert both.loss(batch()).item() == pytest.approx(expected.item())
    assert both.record()["freelb.radius"] == 0


@pytest.mark.parametrize(
    ("method", "settings", "cause"),
    [
        ("pgd+freelb", [], "both work out the loss"),
        ("mlm+se", [], "both pre-train"),
        ("childtuning-f+childtuning-d", [], "both choose which weights move"),
        ("mvp+match-tuning", [], "no such head"),
        ("pgd+pgd", [], "twice"),
        ("pgd+frelb", [], "Did you mean 'freelb'"),
        ("childtuning-d", ["lora_rank=2"], "both choose which weights move"),
        ("advfooler", ["part=decoder"], "has no decoder"),
        ("mvp", ["templates=It is"], "must hold {mask} once"),
        ("mulgat", ["generator=nowhere"], "`inure generator train` makes one"),
        ("freelb", ["eps=1"], "freelb: ascents, step_size, start_size, radius"),
        ("r3f", ["penalty=-1"], "r3f: penalty, noise_size, noise_kind"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(
    cli, tmp_path, encoder, data_file, method, settings, cause
):
    options = ["--attack", "homoglyph", *(f"--set={one}" for one in settings)]
    result = cli(
        "harden", encoder, data_file, "--method", method, "--out", tmp_path / "o", *options
    )
    assert result.status == 2 and cause in result.err
    assert not (tmp_path / "o").exists()
