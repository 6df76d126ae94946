"""Two processes for test_scale.py. Arguments: a folder, and two encoders.

torchrun's launcher forks them from here, so that torch is imported once and not three times.
"""

import sys
from pathlib import Path

import torch
from torch.distributed.launcher import LaunchConfig, elastic_launch
from toys import CHINESE_ROWS, ROWS, named_scores, weights
from training_tools import harden

import inure
from inure import processes
from inure.training.trainer import ObjectiveHooks
from inure.workflows.training_run import TrainingRun

out, encoder, chinese_encoder = Path(sys.argv[1]), *sys.argv[2:]
trained = []


def keep_weights(self, *arguments, **options):
    second = getattr(self._objective, "generator", None)
    trained.append([weights(owner.model) for owner in (self._objective, second) if owner])


ObjectiveHooks.on_train_end = keep_weights
TrainingRun._before = lambda self, folder: self._start


def work():
    for method in ("ungat", "freelb", "r3f+childtuning-f+flooding"):
        small = {"start_size": 0.02, "step_size": 0.005} if method == "freelb" else {}
        small |= {"epochs": 1 if "+" in method else 3, "learning_rate": 0.01}
        settings = small | {"batch_size": 8, "checkpoint_steps": 25}
        harden(encoder, out / method, method, settings=settings, max_queries=2)
    texts = [row["text"] for row in CHINESE_ROWS]
    inure.pretrain(
        chinese_encoder, texts, out=out / "change", settings={"steps": 2, "batch_size": 8}
    )
    inure.audit(named_scores, ROWS[:15], attacks=["deepwordbug", "spacing"], out=out / "audit")
    torch.save(trained, out / f"weights-{processes.rank()}.pt")


launch = LaunchConfig(
    min_nodes=1,
    max_nodes=1,
    nproc_per_node=2,
    rdzv_backend="c10d",
    rdzv_endpoint="127.0.0.1:0",
    local_addr="127.0.0.1",
    run_id="test",
    max_restarts=0,
    start_method="fork",
)
elastic_launch(launch, work)()
