"""Runs that die: real signals and real write errors, in a forked process."""

import errno
import multiprocessing
import random
import resource
import signal
import socket
import sys
import time
from functools import partial, wraps

import huggingface_hub
import pytest
from toys import (
    ATTACK_PAIRS,
    CHINESE_ROWS,
    ROWS,
    named_scores,
    read_lines,
    save_tiny_writer,
    write_rows,
)

import inure
from inure import progress
from inure.attacks import scheduler
from inure.cli import main
from inure.models.loading import is_bare_encoder, new_classifier
from inure.runtime import connection

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
FORK = multiprocessing.get_context("fork")
STUDY = """
models = ['{encoder}']
methods = ["plain", "flooding"]
audit.attacks = ["spacing"]
data.reviews = {{ train = "rows.jsonl" }}
"""


def started(work):
    process = FORK.Process(target=work)
    process.start()
    return process


def test_twenty_kills_at_random_moments_lose_and_repeat_no_row(tmp_path):
    attacks = ["homoglyph", "leetspeak", "spacing", "repeat", "fancy", "emoji"]
    rows = [row | {"text": f"{row['text']} n{at}"} for at, row in enumerate(ROWS[:60])]
    whole, rng = inure.audit(named_scores, rows, attacks=attacks), random.Random(0)

    def run():
        scheduler._SEARCHES_AT_ONCE = 3

        @wraps(named_scores)
        def slow(texts):
            time.sleep(0.005 * (log.exists() and log.stat().st_size > size))
            return named_scores(texts)

        inure.audit(slow, rows, attacks=attacks, out=tmp_path, resume=True)

    log = tmp_path / "results.jsonl"
    for _ in range(20):
        size = log.stat().st_size if log.exists() else 0
        process = started(run)
        while process.is_alive() and not (log.exists() and log.stat().st_size > size):
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.01))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    resumed = inure.audit(named_scores, rows, attacks=attacks, out=tmp_path, resume=True)
    assert resumed.summary == whole.summary
    order = {(line["row"], line["attack"]): at for at, line in enumerate(whole.results)}
    stored = sorted(read_lines(log.read_text()), key=lambda one: order[one["row"], one["attack"]])
    assert stored == whole.results


@pytest.fixture(params=["audit", "harden", "pretrain", "generator", "study"])
def command(request, tmp_path, encoder, chinese_encoder):
    """Its arguments, and the file that shows it to be well under way."""
    rows = write_rows(tmp_path / "rows.jsonl", ROWS[:40])
    training = ["--set=epochs=2", "--set=batch_size=4", "--set=checkpoint_steps=5"]
    checkpoint = "**/checkpoint-5/method.pt"
    match request.param:
        case "audit":
            rows = write_rows(rows, ROWS)
            return ["audit", "toys:named_scores", rows, "--attack=beam"], "results.jsonl"
        case "harden":
            options = ["--method=plain", "--attack=spacing"]
            return ["harden", encoder, rows, *options, *training], checkpoint
        case "pretrain":
            corpus = write_rows(rows, CHINESE_ROWS[:30])
            return ["pretrain", chinese_encoder, corpus, "--method=mlm", *training], checkpoint
        case "generator":
            start, pairs = save_tiny_writer(tmp_path / "bart", "bart"), ATTACK_PAIRS[:30]
            return ["generator", "train", start, write_rows(rows, pairs), *training], checkpoint
    (tmp_path / "study.toml").write_text(STUDY.format(encoder=encoder))
    return ["study", tmp_path / "study.toml", *training], checkpoint


def outcome(folder):
    weights = {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*.safetensors")}
    logs = sorted(folder.rglob("results.jsonl"))
    return weights, [sorted(log.read_text().splitlines()) for log in logs]


def signal_when_written(folder, pattern, sign):
    """The run signals itself at its next step of progress, so it cannot end before that."""

    def written():
        return {
            (path, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.glob(pattern)
        }

    def advance(steps):
        if written() - before:
            signal.raise_signal(sign)

    before = written()
    progress._log_lines = lambda *task: advance


def test_a_full_disk_ctrl_c_and_a_kill_leave_the_result_of_an_unbroken_run(
    cli, tmp_path, command, capfd
):
    arguments, under_way = command
    assert cli(*arguments, "--out", tmp_path / "whole").status == 0
    out = tmp_path / "cut"

    def run(largest_file=resource.RLIM_INFINITY, sign=None):
        if sign:
            signal_when_written(out, under_way, sign)
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, resource.RLIM_INFINITY))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.argv = ["inure", *map(str, arguments), "--out", str(out), "--resume"]
        main()

    def ended(process):
        process.join()
        return process.exitcode, capfd.readouterr().err.splitlines()[-1:]

    status, (last_line,) = ended(started(partial(run, 30_000)))
    assert status == 2 and last_line.startswith("Error: No room is left")
    for sign in (signal.SIGINT, signal.SIGKILL):
        status, last_lines = ended(started(partial(run, sign=sign)))
        assert status == (130 if sign == signal.SIGINT else -sign)
        assert sign == signal.SIGKILL or "--resume" in last_lines[0]
        assert not (out / "config.json").exists() and not (out / "summary.json").exists()
        under_way = under_way.replace("-5", "-10")
    changed = cli(*arguments, "--out", out, "--resume", "--set=weight_decay=0.5")
    assert changed.status == 2
    assert cli(*arguments, "--out", out, "--resume").status == 0
    assert outcome(out) == outcome(tmp_path / "whole") != ({}, [])


def test_without_a_network_a_cached_model_loads_and_another_gets_one_line(cli, data_file):
    def no_network(*arguments, **options):
        raise socket.gaierror(errno.ENETUNREACH, "Network is unreachable")

    cached, waits = "sentence-transformers/all-MiniLM-L6-v2", []
    new_classifier(cached, ["a", "b"], "cpu", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", no_network)
        patch.setattr(time, "sleep", waits.append)
        patch.setattr(connection, "_hub_answers", connection._hub_answers.__wrapped__)
        huggingface_hub.close_session()
        result = cli("predict", "nobody/not-cached", data_file)
        assert is_bare_encoder(cached) and new_classifier(cached, ["a", "b"], "cpu", 0)
    (line,) = result.err.splitlines()
    assert (result.status, waits) == (2, []) and "not cached, and there is no connection" in line
