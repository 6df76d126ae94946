"""Several processes, adapters, loggers, half precision and too little memory."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from operator import attrgetter
from pathlib import Path

import pytest
import torch
import transformers
from accelerate import Accelerator
from toys import ROWS, named_scores, read_lines, save_tiny, weights
from training_tools import CLASSES, NO_DROPOUT, build, harden, items

import inure
from inure.models.classifier.model import Classifier
from inure.models.loading import new_classifier
from inure.results.run import read_run
from inure.training.loop import train
from inure.training.placement import training_arguments
from inure.training.settings import TrainerSettings


def test_two_processes_train_equal_weights_and_share_an_audit(tmp_path, encoder, chinese_encoder):
    script = Path(__file__).parents[1] / "two_processes.py"
    command = [sys.executable, script, tmp_path, encoder, chinese_encoder]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr[-4000:]
    first, second = (torch.load(tmp_path / f"weights-{rank}.pt") for rank in (0, 1))
    assert list(map(len, first)) == [2, 1, 1, 1]
    for ours, theirs in zip(first, second, strict=True):
        assert all(map(torch.equal, ours, theirs))
    for method in ("ungat", "freelb"):
        assert read_run(tmp_path / method / "audit/after").summary.clean_accuracy == 1
        # 154 rows in batches of 8 are 20 batches an epoch, and each process takes half.
        assert read_lines((tmp_path / method / "training.jsonl").read_text())[-1]["step"] == 30
    inure.audit(named_scores, ROWS[:15], attacks=["deepwordbug", "spacing"], out=tmp_path / "one")
    alone, shared = read_run(tmp_path / "one"), read_run(tmp_path / "audit")
    assert shared.summary == alone.summary
    by_row = attrgetter("row", "attack")
    assert sorted(shared.results, key=by_row) == sorted(alone.results, key=by_row)
    assert not list((tmp_path / "audit").glob("results-*"))


def test_lora_moves_the_layers_by_its_rank_and_leaves_a_plain_folder(tmp_path, encoder):
    settings = {"lora_rank": 2, "learning_rate": 0.02, "checkpoint_steps": 20, "epochs": 10}
    assert harden(encoder, tmp_path, "plain", settings=settings).after.clean_accuracy > 0.9
    old, new = (transformers.AutoModel.from_pretrained(name) for name in (encoder, tmp_path))
    assert torch.equal(weights(old.embeddings), weights(new.embeddings))
    moved = new.encoder.layer[0].output.dense.weight - old.encoder.layer[0].output.dense.weight
    assert torch.linalg.matrix_rank(moved, atol=1e-5) == 2


def test_bf16_trains_and_tensorboard_gets_the_methods_measures(tmp_path, classifier):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    settings = {"bf16": True, "report_to": "tensorboard", "epochs": 1}
    assert harden(classifier, tmp_path, "flooding", settings=settings).after.clean_accuracy == 1
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"]
    assert {"train/loss", "train/flooded"} <= set(logged)


@pytest.fixture
def trainers_arguments(monkeypatch, tmp_path, encoder):
    """What the loop hands to `TrainingArguments`."""

    def stop(device, **options):
        raise LookupError(options)

    def given(**settings):
        monkeypatch.setattr("inure.training.loop.training_arguments", stop)
        method = build("plain", new_classifier(encoder, CLASSES, "cpu", 0))
        with pytest.raises(LookupError) as stopped:
            train(method, items(), TrainerSettings(**settings), tmp_path, 0, "")
        return stopped.value.args[0]

    return given


def test_zero2_reaches_the_trainer_and_leaves_it_the_batch_and_precision(
    monkeypatch, trainers_arguments
):
    monkeypatch.setattr("inure.training.settings.find_spec", lambda package: True)
    assert trainers_arguments()["deepspeed"] is None
    shipped = json.loads(Path(trainers_arguments(deepspeed="zero2")["deepspeed"]).read_text())
    assert shipped.pop("zero_optimization")["stage"] == 2
    # A number of its own would override --set accumulation or bf16.
    assert shipped.pop("bf16") == {"enabled": "auto"} and set(shipped.values()) == {"auto"}
    assert {"train_micro_batch_size_per_gpu", "gradient_accumulation_steps"} <= set(shipped)


@pytest.fixture
def sole_process(monkeypatch):
    """The variables that `torchrun --nproc-per-node 1` sets."""
    own = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1"}
    for name, value in (own | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "29500"}).items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("config", "by_accelerate", "rank"),
    [("zero2.json", "false", "0"), (None, "true", "0"), (None, "false", None)],
)
def test_deepspeed_sees_the_rank_of_a_sole_process(
    monkeypatch, sole_process, config, by_accelerate, rank
):
    def stop(**options):
        raise LookupError(os.environ.get("RANK"), os.environ.get("LOCAL_RANK"))

    monkeypatch.setenv("ACCELERATE_USE_DEEPSPEED", by_accelerate)
    monkeypatch.setattr("inure.training.placement._Arguments", stop)
    monkeypatch.setattr(torch.cuda, "device", lambda _: nullcontext())
    placed = training_arguments(torch.device("cuda:0"), deepspeed=config)
    with pytest.raises(LookupError) as stopped, placed:
        pass
    assert stopped.value.args == (rank, rank)


@pytest.mark.parametrize(("device", "is_launched"), [("cpu", True), ("cuda:0", False)])
def test_deepspeed_is_refused_where_it_would_not_run(request, device, is_launched):
    if is_launched:
        request.getfixturevalue("sole_process")
    placed = training_arguments(torch.device(device), deepspeed="zero2.json")
    with pytest.raises(inure.InputError, match="needs a GPU and a launcher"), placed:
        pass


def test_training_stays_on_the_gpu_that_holds_the_model(monkeypatch, tmp_path):
    """Two imitated GPUs. UnGAT's generator stays where the model was loaded."""
    current, second = [], torch.device("cuda:1")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    monkeypatch.setattr(torch.cuda, "device", lambda _: nullcontext())
    monkeypatch.setattr("transformers.training_args.is_torch_mps_available", lambda: False)
    assert transformers.TrainingArguments(tmp_path).device == torch.device("cuda:0")
    with training_arguments(second, output_dir=tmp_path) as arguments:
        assert arguments.device == Accelerator().device == current[-1] == second
        assert arguments.n_gpu == 1
    assert "ACCELERATE_TORCH_DEVICE" not in os.environ


def test_a_launchers_leftover_variables_do_not_stop_training(monkeypatch, tmp_path, encoder):
    for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE"):
        monkeypatch.setenv(name, "2" if name == "WORLD_SIZE" else "1")
    method = build("plain", new_classifier(encoder, CLASSES, "cpu", 0))
    train(method, items(), TrainerSettings(epochs=1, learning_rate=1e-3), tmp_path, 0, "")
    assert read_lines((tmp_path / "training.jsonl").read_text())[-1]["step"] == 1


def with_room_for(rows, monkeypatch):
    real = Classifier.forward

    def forward(self, inputs):
        if len(inputs["input_ids"]) > rows:
            torch.empty(2**60, dtype=torch.uint8)
        return real(self, inputs)

    monkeypatch.setattr(Classifier, "forward", forward)


def test_out_of_memory_training_goes_on_in_pieces_to_the_same_weights(tmp_path, monkeypatch):
    bare, found = save_tiny(tmp_path, "bert", **NO_DROPOUT), []
    for room in (99, 5):
        with_room_for(room, monkeypatch)
        method = build("plain", new_classifier(bare, CLASSES, "cpu", 0))
        settings = TrainerSettings(epochs=2, accumulation=2, learning_rate=1e-3)
        train(method, [*items(4, 4), *items(15, 15)], settings, tmp_path, 0, "")
        found.append(weights(method.model))
    assert torch.allclose(*found, atol=1e-5)


def test_out_of_memory_shrinks_the_batches_of_predict_and_audit(classifier, monkeypatch):
    def outcomes():
        audited = inure.audit(classifier, ROWS[:9], attacks="deepwordbug").results
        return audited, [one["label"] for one in inure.predict(classifier, ROWS[:9])]

    roomy = outcomes()
    with_room_for(2, monkeypatch)
    assert outcomes() == roomy
