import json
import math
from itertools import islice
from random import Random

import pytest
import torch
from safetensors.torch import load_file
from toys import CHINESE_ROWS, read_lines

import inure
from inure.languages.chinese.graph import load_graph
from inure.models.helpers.characters import CharacterModel
from inure.training import corpus
from inure.training.base import Batch
from inure.training.objectives.change import (
    ChangeObjective,
    ChangeObjectiveSettings,
    atp_loss,
    paths_to_mask,
)

TEXTS = [row["text"] for row in CHINESE_ROWS]
TASKS = ("mlm", "atp", "amp", "acp")
QUICK = {"steps": 30, "batch_size": 16, "learning_rate": 5e-3, "checkpoint_steps": 10, "swaps": 0.3}


def objective(folder, **settings):
    reader = CharacterModel.load(folder, torch.device("cpu"))
    return ChangeObjective(ChangeObjectiveSettings(swaps=0.4, **settings), reader, load_graph())


def test_atp_against_a_worked_case():
    loss = atp_loss(torch.tensor([0.9, 0.2]).log(), torch.tensor([False, True]))
    assert loss.item() == pytest.approx(-(math.log(0.9) + math.log(0.8)) / 2)


@pytest.mark.parametrize(("paths", "masked"), [(0, 0), (1, 1), (6, 1), (20, 3)])
def test_how_many_paths_are_masked(paths, masked):
    assert len(paths_to_mask(range(paths), paths, Random(0))) == masked


@pytest.mark.parametrize("off", TASKS)
def test_each_task_has_a_switch(chinese_encoder, off):
    task = objective(chinese_encoder, **{off: False})
    loss = task.loss(Batch([(text,) for text in TEXTS], torch.tensor([]), Random(0)))
    parts = task.log()
    assert set(parts) - {"correction"} == set(TASKS) - {off}
    assert loss.item() == pytest.approx(sum(parts.values()))


def test_true_paths_lead_back_to_the_clean_text(chinese_encoder):
    task, rng = objective(chinese_encoder), Random(0)
    for clean in TEXTS:
        text, true, false = task.disguised(clean, rng)
        assert {path[:3] for path in true}.isdisjoint(path[:3] for path in false)
        for path in reversed(true):
            text = text[: path.start] + path.meant + text[path.end :]
        assert text == clean


def test_a_masked_type_hides_both_tags_and_keeps_its_character(chinese_encoder):
    task, rng = objective(chinese_encoder), Random(0)
    inputs, targets = task.masked_inputs([task.disguised(text, rng) for text in TEXTS], rng)
    hidden = inputs["input_ids"] == task.reader.tokenizer.mask_token_id
    for name, first, expected in (
        ("amp", 0, [True, False, True]),
        ("acp", -1, [False, True, False]),
    ):
        places = [(one.row, one.position + first) for one in targets if one.task == name]
        assert places and all(hidden[row, at : at + 3].tolist() == expected for row, at in places)


def test_a_corpus_is_read_a_part_at_a_time(monkeypatch):
    monkeypatch.setattr(corpus, "_PASSAGES_SHUFFLED_TOGETHER", 20)
    taken = []

    def read():
        for number in range(100):
            taken.append(number)
            yield f"{number:03}{number + 100}"

    stream = corpus.Corpus(read, 3, 4, 0)
    taken.clear()
    batches = iter(stream)
    first = next(batches)
    assert len(taken) == 10
    epoch = [int(text) for batch in (first, *islice(batches, 49)) for (text,) in batch["texts"]]
    assert sorted(epoch) == list(range(200)) != epoch


def test_pretraining_learns_and_resumes_exactly(tmp_path, chinese_encoder, monkeypatch):
    whole = inure.pretrain(chinese_encoder, iter(TEXTS), out=tmp_path / "whole", settings=QUICK)
    log = read_lines((whole / "training.jsonl").read_text())
    assert all(log[-1][task] < log[0][task] - 0.1 for task in ("mlm", "amp", "atp"))
    steps = iter(range(24))

    def dies(self):
        if next(steps, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ChangeObjective, "after_step", dies)
        inure.pretrain(chinese_encoder, TEXTS, out=tmp_path / "cut", settings=QUICK)
    assert not (tmp_path / "cut/config.json").exists()
    cut = inure.pretrain(chinese_encoder, TEXTS, out=tmp_path / "cut", settings=QUICK, resume=True)
    first, second = (load_file(folder / "model.safetensors") for folder in (whole, cut))
    assert all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    "line", ["电影很精彩", '{"text": "电影很精彩", "note": "%s"}' % ("x" * 99)]
)
def test_a_corpus_may_come_on_standard_input(cli, tmp_path, chinese_encoder, line):
    options = ["--out", tmp_path, "--set", "steps=1"]
    assert cli("pretrain", chinese_encoder, "-", *options, stdin=f"{line}\n" * 3).status == 0
    assert json.loads((tmp_path / "inure.json").read_text())["training"]["rows"] == 3


def test_what_cannot_be_pretrained_is_refused(tmp_path, encoder, chinese_encoder):
    for model, texts, settings, cause in [
        (encoder, TEXTS, {}, "each Chinese character"),
        (chinese_encoder, TEXTS, dict.fromkeys(TASKS, False), "all off"),
        (chinese_encoder, [" "], {}, "no "),
    ]:
        with pytest.raises(inure.InputError, match=cause):
            inure.pretrain(model, texts, out=tmp_path / "out", settings=settings)
    assert not (tmp_path / "out").exists()
