import json
import math
import shutil
from functools import partial
from pathlib import Path
from random import Random

import pytest
import torch
import transformers
from toys import CHINESE_ROWS, ROWS, read_lines, save_tiny, weights
from training_tools import (
    CLASSES,
    LABELS,
    NO_DROPOUT,
    TEXTS,
    batch,
    build,
    gradient_of,
    harden,
    items,
    prepared,
)

import inure
from inure.models.loading import load_classifier, new_classifier
from inure.training import METHODS
from inure.training.base import Batch
from inure.training.loop import train
from inure.training.settings import TrainerSettings
from inure.training.trainer import ObjectiveHooks
from inure.training.ungat.rewriting import diversity_loss

CONTRACT = [*METHODS.names(), "mulgat+freelb", "respell+mvp+ungat+flooding"]
BRIEF = {"epochs": 4, "learning_rate": 0.01, "checkpoint_steps": 35}
# The defaults suit models whose embeddings are many times as large.
FOR_A_TINY_MODEL = {
    "pgd": {"start_size": 0.02, "step_size": 0.005},
    "freelb": {"start_size": 0.02, "step_size": 0.005},
    "respell": {"tries": 2},
    "change": {"steps": 4},
    "creat": {"step_size": 0.02},
    "advfooler": {"std": 0.1},
    "match-tuning": {"temperature": 0.1},
    "mlm": {"steps": 2},
    "se": {"steps": 2},
}


@pytest.fixture
def needs(request, method):
    chosen = {k: v for part in method.split("+") for k, v in FOR_A_TINY_MODEL.get(part, {}).items()}
    if "+mvp" in method:  # Alone, it has all four.
        chosen["templates"] = "It is {mask}."
    if method == "mulgat+freelb":  # Alone, it has the edit model.
        chosen["generator"] = request.getfixturevalue("generator")
    return chosen


@pytest.mark.parametrize("method", CONTRACT)
def test_every_method_learns_saves_and_resumes_exactly(
    tmp_path, encoder, chinese_encoder, method, needs, monkeypatch, no_baseline
):
    """A copy of the folder at step 37 of 40 is what a kill would have left."""
    # Accumulating doubles the passes, so it goes to the methods with a state between batches.
    keeps_state = ("plain", "ungat", "flooding", "childtuning-f", "advfooler", "match-tuning")
    times = 2 if method in keeps_state else 1
    settings = BRIEF | needs | {"accumulation": times, "batch_size": 16 // times}
    rows, real = ROWS, ObjectiveHooks.on_step_end
    if method in ("cvgi", "change"):
        encoder, rows, settings = chinese_encoder, CHINESE_ROWS, settings | {"epochs": 8}

    def copies(self, args, state, control, **more):
        if state.global_step == 37 and Path(args.output_dir).parent.name == "whole":
            shutil.copytree(tmp_path / "whole", tmp_path / "cut")
        real(self, args, state, control)

    monkeypatch.setattr("inure.attacks.scorer._DRAWS", (3, 5))
    monkeypatch.setattr(ObjectiveHooks, "on_step_end", copies)
    trained, held = (rows[:154], rows[154:]) if rows is ROWS else (rows[:76], rows[76:])
    run = partial(harden, encoder, data=trained, settings=settings, eval=held[:2], max_queries=10)
    whole = run(tmp_path / "whole", method)
    predicted = inure.load(whole.folder).predict([row["text"] for row in held])
    assert [one["label"] for one in predicted] == [row["label"] for row in held]
    with pytest.raises(inure.InputError, match="no usable model"):
        inure.load(tmp_path / "cut")
    assert (tmp_path / "cut/.checkpoints/checkpoint-35").exists()
    resumed = run(tmp_path / "cut", method, resume=True)
    assert resumed.after.results == whole.after.results
    first, second = (load_classifier(run.folder, None, "cpu").model for run in (whole, resumed))
    assert torch.equal(weights(first), weights(second))


@pytest.mark.parametrize("method", CONTRACT)
def test_every_method_is_right_under_accumulation(
    tmp_path, encoder, chinese_encoder, method, needs, monkeypatch
):
    """One batch three times over must give the gradient of that batch once."""
    texts, start = TEXTS[:16], encoder
    if method in ("cvgi", "change"):
        texts, start = [(row["text"],) for row in CHINESE_ROWS[:16]], chinese_encoder
    item, gradients = {"texts": texts, "labels": LABELS[:16]}, []
    needs = needs | ({"ungat.generator": encoder} if "ungat" in method else {})
    for times in (1, 3):
        (folder := tmp_path / str(times)).mkdir()
        own = prepared(
            build(method, new_classifier(start, CLASSES, "cpu", 0), texts, **needs), folder, [item]
        )

        def loss(rows, real=own.loss):
            torch.manual_seed(0)
            return real(rows)

        def before_step(step, real=own.before_step, model=own.model):
            real(step)
            gradients.append(gradient_of(model))

        own.loss, own.before_step = loss, before_step
        with monkeypatch.context() as patch:
            patch.setattr("accelerate.Accelerator.clip_grad_norm_", lambda *_: torch.ones(()))
            settings = TrainerSettings(epochs=1, accumulation=times, learning_rate=1e-3)
            train(own, [item] * times, settings, folder, 0, "")
    assert gradients[0].norm() > 1e-3 and torch.allclose(*gradients, atol=1e-5)


@pytest.mark.parametrize("family", ["roberta", "electra", "gpt2"])
def test_other_architectures_learn_and_load_in_plain_transformers(tmp_path, family, no_baseline):
    """test_architectures.py takes these and other families through `respell`."""
    bare = save_tiny(tmp_path / "bare", family)
    result = harden(bare, tmp_path / "out", "ungat", ROWS, BRIEF, max_queries=1)
    assert result.after.clean_accuracy > 0.9
    texts = ["a lovely story", "the music was awful"]
    plain = transformers.pipeline("text-classification", str(result.folder))(texts)
    ours = inure.load(result.folder).predict(texts)
    assert [one["score"] for one in plain] == pytest.approx(
        [one["score"] for one in ours], abs=1e-5
    )


def test_pairs_train_and_are_attacked(tmp_path, encoder):
    pairs = [
        {"premise": "a story", "hypothesis": row["text"], "label": row["label"]} for row in ROWS
    ]
    result = harden(encoder, tmp_path, "respell", pairs, BRIEF | {"tries": 1}, eval_rows=20)
    assert result.after.robust_accuracy > 0.9 > result.before.robust_accuracy
    assert inure.load(tmp_path).predict([("a story", "a l0vely movie")])[0]["label"] == "positive"


def test_the_default_gains_and_its_folder_is_complete(hardened):
    before, after, alone = (
        run.summary["attacks"] for run in (hardened.before, hardened.after, hardened.transformers)
    )
    assert after["homoglyph"]["accuracy"] > before["homoglyph"]["accuracy"] + 0.3
    assert alone["homoglyph"]["accuracy"] > before["homoglyph"]["accuracy"]
    assert after["deepwordbug"]["accuracy"] > alone["deepwordbug"]["accuracy"]
    assert (after["deepwordbug"]["trained_on"], after["homoglyph"]["trained_on"]) == (True, False)
    assert {path.name for path in hardened.folder.iterdir() if path.name != ".lock"} == {
        *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"),
        *("inure.json", "restorer.json", "setup.json", "training.jsonl"),
        *("README.md", "report.html", "audit", "baseline", ".gitignore"),
    }
    assert "inure.load" in (hardened.folder / "README.md").read_text()


def test_the_transformers_figure_is_what_plain_transformers_does(hardened):
    pipeline = transformers.pipeline("text-classification", str(hardened.folder))
    broken = [line for line in hardened.transformers.results if line["outcome"] == "broken"]
    assert broken
    assert all(pipeline(line["adversarial"])[0]["label"] != line["label"] for line in broken)


def test_a_fine_tuned_model_is_its_own_before_and_stays_unchanged(tmp_path, classifier):
    pipeline = transformers.pipeline("text-classification", classifier)
    untouched = weights(pipeline.model)
    result = harden(
        pipeline, tmp_path, None, ROWS[:100], {"epochs": 1, "tries": 1}, eval=ROWS[90:110]
    )
    assert torch.equal(weights(pipeline.model), untouched)
    assert (
        result.before.results == inure.audit(classifier, ROWS[90:110], attacks="homoglyph").results
    )
    assert json.loads((tmp_path / "inure.json").read_text())["training"]["rows"] == 90
    assert not (tmp_path / "baseline").exists()


def test_swapped_labels_stop_hardening(tmp_path, classifier):
    rows = [{"text": row["text"], "label": int(row["label"] == "negative")} for row in ROWS]
    with pytest.raises(inure.InputError, match="--label-map 0=positive"):
        harden(classifier, tmp_path / "out", None, rows)
    assert not (tmp_path / "out").exists()


def test_accumulation_averages_like_one_large_batch(tmp_path):
    bare = save_tiny(tmp_path, "bert", **NO_DROPOUT)
    losses = []
    for size, accumulation in ((16, 1), (4, 4)):
        method = build("plain", new_classifier(bare, CLASSES, "cpu", 0))
        settings = TrainerSettings(epochs=3, batch_size=size, accumulation=accumulation)
        train(method, items(16, size), settings.resolved(16, 32), tmp_path, 0, "")
        losses.append(
            [line["loss"] for line in read_lines((tmp_path / "training.jsonl").read_text())]
        )
    assert losses[0] == pytest.approx(losses[1], abs=1e-5)


def test_augment_adds_a_loss_on_disguised_text(classifier):
    loaded = load_classifier(classifier, None, "cpu")
    plain = build("plain", loaded).loss(batch())
    assert build("augment", loaded, rate=1).loss(batch()) > 2 * plain


def test_respell_trains_on_the_worst_of_its_tries(classifier):
    def mean_margin(tries):
        loaded = load_classifier(classifier, None, "cpu")
        copies = build("respell", loaded, tries=tries, unrestored=1)._worst_copies(batch(64))
        loaded.model.eval()
        return sum(map(loaded.decision.lead, loaded.logits(copies), LABELS)) / 64

    assert mean_margin(8) < mean_margin(1) - 0.2


def test_diversity_losses_against_worked_cases():
    two_sure_tokens = torch.tensor([[50.0, 0, 0], [0, 50, 0]])
    assert diversity_loss(two_sure_tokens, "batch").item() == pytest.approx(-math.log(2))
    undecided = torch.tensor([[0.75, 0.25]]).log()
    assert diversity_loss(undecided, "literal").item() == pytest.approx(0.75 * math.log(0.75))


def positive_batch():
    texts = [one for one, label in zip(TEXTS, LABELS, strict=True) if label]
    return Batch(texts, torch.ones(len(texts), dtype=torch.long), Random(0))


def ungat_after(steps, classifier, encoder, **settings):
    torch.manual_seed(0)
    loaded = load_classifier(classifier, None, "cpu")
    settings |= {"paper": True, "generator_learning_rate": 0.01}
    method = build("ungat", loaded, generator=encoder, **settings)
    for step in range(steps):
        if step == steps - 5:
            method.log()
        method.copies(positive_batch())
        method.after_step()
    return method


def test_the_generator_learns_to_fool_the_victim_and_leaves_it_no_gradient(classifier, encoder):
    early, late = (ungat_after(steps, classifier, encoder, diversity=0) for steps in (1, 40))
    assert late.log()["adversarial_loss"] > early.log()["adversarial_loss"] + 0.5
    assert all(parameter.grad is None for parameter in late.victim.model.parameters())


def test_the_generators_gradient_is_that_of_the_textbook_straight_through_sample(
    classifier, encoder
):
    method = ungat_after(0, classifier, encoder, diversity=0.3)
    victim, rows = method.victim, batch()
    inputs = victim.tensors(victim.encode(rows.texts))
    editable = method.generator.editable(inputs)
    logits = method.generator.logits(inputs, editable).detach().requires_grad_()
    torch.manual_seed(1)
    ours = method.form.generator_loss(logits, inputs, editable, rows.labels)

    torch.manual_seed(1)
    soft = (logits - (-torch.rand_like(logits).log()).log()).softmax(dim=-1)
    one_hot = torch.nn.functional.one_hot(inputs["input_ids"], logits.shape[1]).float()
    one_hot[editable] = torch.eye(logits.shape[1])[soft.argmax(dim=-1)] + soft - soft.detach()
    fooled = victim.model(
        inputs_embeds=one_hot @ victim.model.get_input_embeddings().weight,
        attention_mask=inputs["attention_mask"],
        labels=rows.labels,
    ).loss
    usage = logits.softmax(dim=-1).mean(dim=0)[5:]
    expected = 0.3 * (usage * usage.log()).sum() - 0.7 * fooled
    assert ours.item() == pytest.approx(expected.item(), abs=1e-5)
    gradients = [torch.autograd.grad(loss, logits)[0] for loss in (ours, expected)]
    assert torch.allclose(*gradients, atol=1e-6) and gradients[0].abs().max() > 1e-4


def test_a_frozen_generator_stays_and_the_victims_loss_never_reaches_it(classifier, encoder):
    start = weights(transformers.AutoModelForMaskedLM.from_pretrained(encoder))
    method = ungat_after(2, classifier, encoder, freeze_generator=True)
    method.loss(batch()).backward()
    assert torch.equal(weights(method.generator.model), start)
    assert all(parameter.grad is None for parameter in method.generator.model.parameters())


@pytest.mark.parametrize("cap", [1, 0.2])
def test_samples_spare_special_tokens_and_keep_the_cap(classifier, encoder, cap):
    method = ungat_after(1, classifier, encoder, max_change=cap)
    inputs, noisy = method._last_sample
    special = inputs["input_ids"] < 5
    assert torch.equal(noisy[special], inputs["input_ids"][special])
    assert (noisy[~special] >= 5).all()
    changed = (noisy != inputs["input_ids"]).sum(dim=1)
    assert (changed <= ((~special).sum(dim=1) * cap).ceil()).all()
    assert changed.float().mean() > (3 if cap == 1 else 0.9)
    assert ("warning" in method.log()) == (cap == 1)


def test_a_causal_generators_logits_are_shifted(tmp_path):
    bare = save_tiny(tmp_path, "gpt2")
    victim = new_classifier(bare, CLASSES, "cpu", 0)
    generator = build("ungat", victim, generator=bare, paper=True).generator
    inputs = victim.tensors(victim.encode([("a great movie",)]))
    logits = generator.logits(inputs, generator.editable(inputs))
    assert torch.allclose(logits[:, 1:], generator.model(**inputs).logits[0, :-1, 1:], atol=1e-6)


def test_a_generator_with_another_vocabulary_is_refused(tmp_path, encoder):
    other = save_tiny(tmp_path / "other", "roberta")
    with pytest.raises(inure.InputError, match="different vocabularies"):
        harden(encoder, tmp_path / "out", "ungat", settings={"ungat.generator": other})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("method", [*CONTRACT, "ungat as published"])
def test_every_method_takes_bfloat16_weights(tmp_path, encoder, chinese_encoder, method, needs):
    """DeepSpeed casts the weights of a prepared method, and uses no autocast."""
    name, texts, start = method.split()[0], TEXTS[:16], encoder
    if name in ("cvgi", "change"):
        texts, start = [(row["text"],) for row in CHINESE_ROWS[:16]], chinese_encoder
    needs |= {"ungat.generator": encoder, "paper": name != method} if "ungat" in name else {}
    built = build(name, new_classifier(start, CLASSES, "cpu", 0), texts, **needs)
    prepared(built, tmp_path, [{"texts": texts, "labels": LABELS[:16]}]).model.bfloat16().train()
    built.begin_step(50, 60)
    loss = built.loss(Batch(texts, torch.tensor(LABELS[:16]), Random(0)))
    loss.backward()
    gradient = gradient_of(built.model)
    assert gradient.dtype == torch.bfloat16 and 0 < gradient.norm() < math.inf
