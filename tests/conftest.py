import gc
import io
import sys
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings
from toys import (
    ATTACK_PAIRS,
    QUICK_TRAINING,
    ROWS,
    named_scores,
    save_tiny,
    save_tiny_writer,
    write_rows,
)

import inure
from inure.attacks import ATTACKS
from inure.cli import main
from inure.guarding.honest import honest_texts

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # By default, collecting takes a twentieth of the suite's time.
torch.set_num_threads(1)  # Faster for tiny models, and the same sums on every machine.


@pytest.fixture(autouse=True)
def short_garbage_collections():
    """Each Trainer starts a full collection, which would walk every word list again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("INURE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(autouse=True, scope="session")
def few_honest_texts():
    """Reading all of the package's honest texts would take nine tenths of a toy guard's fit."""

    def few():
        return {kind: [text[:80] for text in texts[:5]] for kind, texts in honest_texts().items()}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("inure.guarding.fit.honest_texts", few)
        patch.setattr("inure.guarding.distilling._DRAWN_WINDOWS", 200)
        yield


@pytest.fixture(scope="session")
def generator(tmp_path_factory):
    """It has learnt to drop the third letter of each word of praise or blame."""
    start = save_tiny_writer(tmp_path_factory.mktemp("bart"), "bart")
    settings = {"epochs": 40, "batch_size": 32, "learning_rate": 0.01, "checkpoint_steps": 999}
    out = tmp_path_factory.mktemp("generator")
    return str(inure.generator.train(start, ATTACK_PAIRS, out=out, settings=settings))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("encoder"), "bert")


@pytest.fixture(scope="session")
def chinese_encoder(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("chinese"), "bert", chinese=True)


@pytest.fixture(scope="session")
def data_file(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("data") / "reviews.jsonl", ROWS)


@pytest.fixture(scope="session")
def hardened(tmp_path_factory, encoder, data_file):
    return inure.harden(
        encoder,
        data_file,
        out=tmp_path_factory.mktemp("hardened"),
        attacks=["deepwordbug", "homoglyph"],
        settings=QUICK_TRAINING,
    )


@pytest.fixture(scope="session")
def classifier(hardened):
    """The folder of a plain fine-tune."""
    return str(hardened.folder / "baseline")


@pytest.fixture
def no_baseline(monkeypatch):
    """Spares a test that reads only "after" the plain fine-tune."""
    monkeypatch.setattr(
        "inure.workflows.training_run.TrainingRun._before", lambda self, folder: self._start
    )


@pytest.fixture
def offline(encoder):
    """Settings that make the word attacks use a tiny helper."""
    return {"encoder": encoder, "masked_lm": encoder, "min_similarity": -1}


@pytest.fixture
def attack(offline):
    def run(name, rows, model=named_scores, settings=(), **options):
        fields = ATTACKS.load(name).settings_class.model_fields
        chosen = {key: value for key, value in offline.items() if key in fields} | dict(settings)
        return inure.audit(model, rows, attacks=name, settings=chosen, **options).results

    return run


@pytest.fixture
def cli(monkeypatch, capfd):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["inure", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=out, err=err)

    return run
