"""Several processes, adapters, loggers, half precision and too little memory."""

import json
import subprocess
import sys
from pathlib import Path

import torch
import transformers
from toys import ROWS, named_scores, read_lines, save_tiny, weights
from training_tools import CLASSES, NO_DROPOUT, build, harden, items

import inure
from inure.models.classifier.model import Classifier
from inure.models.loading import new_classifier
from inure.results.run import Run
from inure.training.loop import train
from inure.training.settings import TrainerSettings


def test_two_processes_train_equal_weights_and_share_an_audit(tmp_path, encoder, chinese_encoder):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    script = Path(__file__).with_name("two_processes.py")
    command = [*launch, "--local-addr=127.0.0.1", script, tmp_path, encoder, chinese_encoder]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr[-4000:]
    first, second = (torch.load(tmp_path / f"weights-{rank}.pt") for rank in (0, 1))
    assert list(map(len, first)) == [2, 1, 1, 1]
    for ours, theirs in zip(first, second, strict=True):
        assert all(map(torch.equal, ours, theirs))
    for method in ("ungat", "freelb"):
        assert Run.read(tmp_path / method / "audit/after").summary["clean_accuracy"] == 1
        # 154 rows in batches of 8 are 20 batches an epoch, and each process takes half.
        assert read_lines((tmp_path / method / "training.jsonl").read_text())[-1]["step"] == 60
    alone = inure.audit(named_scores, ROWS[:15], attacks=["deepwordbug", "spacing"])
    shared = Run.read(tmp_path / "audit")
    assert shared.summary == alone.summary
    assert sorted(shared.results, key=lambda line: (line["row"], line["attack"])) == alone.results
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


def test_the_shipped_deepspeed_configuration_is_found():
    path = TrainerSettings.model_construct(deepspeed="zero2").deepspeed_config
    assert json.loads(Path(path).read_text())["zero_optimization"]["stage"] == 2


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
