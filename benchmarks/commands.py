"""Each command and its library call, on ten rows and on a large file, against a bare script.

The figures are CPU seconds on one thread. A command is a whole process. A call runs in a new
process whose imports are done, and is compared with the bare script's time after its imports.
The bare script reads the file, asks the model and prints a line for each row. For `audit` and
`guard` it is that script on ten rows, plus the time that the call spent in the model. For a command
that trains, it is a plain fine-tune. serving.py times `serve`.
"""

import argparse
import csv
import multiprocessing
import os
import shutil
import string
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from operator import attrgetter
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from parts.rows import read_rows
from parts.rows import write_rows as write_lines

TASK, EVADE = "id/gambling-comments", "spam"
CHINESE_PAIRS = "zh/sms_variants/train.jsonl.gz"
ENCODER, LAYERS = "sentence-transformers/all-MiniLM-L6-v2", 2
FEW, TRAINING_ROWS, GUARD_ROWS = 10, 640, 400
MODELS = {"none": None, "tfidf": "filter.joblib", "transformer": "transformer"}
LIBRARIES = {
    "none": [],
    "tfidf": ["joblib", "sklearn.pipeline", "sklearn.linear_model", "sklearn.feature_extraction"],
    "transformer": ["transformers.models.bert.modeling_bert", "transformers.pipelines"],
}
BARE = """
import csv, importlib, json, sys, time
file, model, *libraries = sys.argv[1:]
list(map(importlib.import_module, libraries))
started = time.process_time()
with open(file, encoding="utf-8", newline="") as rows:
    read = csv.DictReader(rows) if file.endswith(".csv") else map(json.loads, rows)
    texts = [row["text"] for row in read]
answers = texts
if model.endswith(".joblib"):
    answers = sys.modules["joblib"].load(model).predict_proba(texts).max(1).tolist()
elif model:
    texts.sort(key=len)
    pipeline = sys.modules["transformers.pipelines"].pipeline("text-classification", model)
    answers = pipeline(texts, batch_size=16, truncation=True)
for row, (text, answer) in enumerate(zip(texts, answers)):
    print(json.dumps({"row": row, "text": text, "answer": answer}))
print(time.process_time() - started, file=sys.stderr)
"""


class Case(NamedTuple):
    model: str
    command: str
    large: int | None
    """The rows of its large file. None is all of them."""
    options: dict[str, Any] = {}  # noqa: RUF012
    is_guarded: bool = False

    @property
    def title(self) -> str:
        return f"{self.model} {self.command}{'-guarded' * self.is_guarded}"


SHORT_AUDITS = {"evade": EVADE, "eval": "few.csv", "max_queries": 20}
CASES = (
    Case("none", "perturb", None, {"edits": "leetspeak"}),
    Case("none", "restore", 5000),
    Case("tfidf", "predict", None),
    Case("tfidf", "predict", 5000, is_guarded=True),
    Case("tfidf", "scan", 5000, is_guarded=True),
    Case("tfidf", "audit", 200, {"evade": EVADE}),
    Case("tfidf", "guard", 3000, SHORT_AUDITS),
    Case("transformer", "predict", 2000),
    Case("transformer", "audit", 50, {"evade": EVADE, "max_queries": 100}),
    Case("transformer", "harden", 320, SHORT_AUDITS | {"attacks": "leetspeak"}),
    Case("transformer", "export", 0),
    Case("transformer", "study", 320),
    Case("transformer", "pretrain", 320, {"method": "mlm"}),
    Case("none", "report", 2000),
    Case("none", "rescore", 2000),
    Case("none", "generator train", None),
    Case("none", "graph learn", None),
    Case("none", "graph coverage", None),
)
TRAINING = {"harden": {"epochs": 1}, "study": {"epochs": 1}, "pretrain": {"steps": 10}}
"""Each passes once over 320 rows."""
PRINTING = ("perturb", "restore", "predict", "scan", "graph coverage")
ON_A_RUN = ("report", "rescore")
STUDY = """format = 1
models = ["transformer"]
audit.attacks = []
data.own = {{ train = "{}", eval = "few.csv" }}
methods.plain = {{}}
"""
FLAGS = {"edits": "--edit", "attacks": "--attack", "guarded": "--model"}


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    last_line: str


def process(*arguments: object) -> Usage:
    """This process imports no large library, since a child's peak starts from its parent's."""
    command = [sys.executable, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    printed = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(printed)
    megabytes = usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return Usage(usage.ru_utime + usage.ru_stime, megabytes, printed.strip().rpartition("\n")[2])


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """Run it in a new process, whose caches are empty and whose imports are done."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, *arguments).result()


def write_rows(name: str, rows: list[dict[str, str]]) -> str:
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["text", "label"], extrasaction="ignore")
        table.writeheader()
        table.writerows(rows)
    return name


def fit_tfidf(rows: list[dict[str, str]]) -> None:
    import joblib
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    import inure

    own = rows[GUARD_ROWS:]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    model.fit([row["text"] for row in own], [row["label"] for row in own])
    options = SHORT_AUDITS | {"out": "guard", "attacks": "leetspeak", "resume": True}
    inure.guard(model, rows[:GUARD_ROWS], **options)
    joblib.dump(model, MODELS["tfidf"])


def fine_tune(rows: list[dict[str, str]], out: str) -> float:
    """One epoch in plain torch, which is also the bare script of `harden`."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    started, labels = time.process_time(), sorted({row["label"] for row in rows} | {EVADE})
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(
        ENCODER, id2label=dict(enumerate(labels)), num_hidden_layers=LAYERS
    ).train()
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4, fused=True)
    for batch in (rows[start : start + 16] for start in range(0, len(rows), 16)):
        texts = [row["text"] for row in batch]
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        classes = torch.tensor([labels.index(row["label"]) for row in batch])
        model(**inputs, labels=classes).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    for part in (model, tokenizer):
        part.save_pretrained(out)
    return time.process_time() - started


def save_masked_model(out: str) -> None:
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    AutoModelForMaskedLM.from_pretrained(ENCODER, num_hidden_layers=LAYERS).save_pretrained(out)
    AutoTokenizer.from_pretrained(ENCODER).save_pretrained(out)


def call(command: str, arguments: list[str], options: dict[str, Any]) -> tuple[float, float]:
    """Its seconds, and those of them that it spent in the model."""
    import inure
    from inure.runtime.estimator import EstimatorVictim

    in_model, victims = [0.0], [EstimatorVictim]
    if "torch" in sys.modules:
        victims.append(sys.modules["inure.models.classifier.model"].Classifier)

    def timed(ask: Callable[..., Any]) -> Callable[..., Any]:
        def asked(*given: Any, **named: Any) -> Any:
            started = time.process_time()
            answers = ask(*given, **named)
            in_model[0] += time.process_time() - started
            return answers

        return asked

    for victim in victims:
        for name in {"logits", "sensitivities", "estimated_changes"} & vars(victim).keys():
            setattr(victim, name, timed(getattr(victim, name)))
    if command == "scan":
        options = {"model": options.pop("guarded")} | options
    with Path(os.devnull).open("w") as sys.stderr:
        arguments = [None] * (command == "generator train") + arguments
        function, started = attrgetter(command.replace(" ", "."))(inure), time.process_time()
        result = function(*arguments, **options)
        for _ in result if isinstance(result, Iterator) else ():
            pass
    return time.process_time() - started, in_model[0]


def stored_run(file: str) -> tuple[str, str]:
    """An audit's folder, and the id of one of its examples."""
    import inure

    found = inure.audit(MODELS["tfidf"], file, evade=EVADE, out=f"{file}-run", resume=True)
    return f"{file}-run", next(line["id"] for line in found.results if line["outcome"] == "broken")


def disguised(rows: list[dict[str, str]]) -> list[dict[str, Any]]:
    import inure

    return list(inure.perturb(rows, "typo"))


def inputs_of(case: Case, rows: list[dict[str, str]]) -> tuple[list[str], dict[str, Any], str]:
    """The arguments, the options that depend on them, and the file for the bare script."""
    model = MODELS[case.model]
    if " " in case.command:
        pairs = rows if "adversarial" in rows[0] else apart(disguised, rows)
        write_lines(Path(file := f"{case.command}-{len(rows)}.jsonl"), pairs)
        return [file], {}, file
    file = write_rows(f"{len(rows)}.csv", rows)
    if case.command in ON_A_RUN:
        run, example = apart(stored_run, file)
        options = {"reject": example} if case.command == "rescore" else {}
        return [run], options, f"{run}/results.jsonl"
    match case.command:
        case "study":
            Path("study.toml").write_text(STUDY.format(file))
            return ["study.toml"], {}, "few.csv"
        case "export":
            return [model], {}, "few.csv"
        case "pretrain":
            return ["masked", file], {}, "few.csv"
        case "audit" | "guard" | "harden":
            return [model, file], {}, "few.csv"
    if case.is_guarded:
        return ["guard", file], {"guarded": model}, file
    return [model, file] if model else [file], {}, file


def measure(case: Case, rows: list[dict[str, str]], bare: Callable[[str, str], Usage]) -> str:
    arguments, options, file = inputs_of(case, rows)
    options |= case.options | ({} if case.command in PRINTING else {"out": "out/made"})
    flags = [f"{FLAGS.get(k, '--' + k.replace('_', '-'))}={one}" for k, one in options.items()]
    if settings := TRAINING.get(case.command):
        options["settings"] = settings
        flags += [f"--set={key}={one}" for key, one in settings.items()]
    shutil.rmtree("out", ignore_errors=True)
    whole = process("-m", "inure", *case.command.split(), *arguments, *flags)
    shutil.rmtree("out", ignore_errors=True)
    called, in_model = apart(call, case.command, arguments, options)
    script = bare(case.model, file)
    imports, work = script.seconds - float(script.last_line), float(script.last_line)
    if case.command in TRAINING:
        work = apart(fine_tune, rows, "plain")
    elif case.command in ("audit", "guard"):
        work += in_model
    return (
        f"| {case.title} | {len(rows):,} | {whole.seconds:.2f} | "
        f"{whole.seconds / (imports + work):.1f} | {called:.2f} | {called / work:.1f} | "
        f"{whole.megabytes:.0f} |"
    )


def keywords(texts: list[str]) -> list[dict[str, float]]:
    return [{"ham": 0.5, "spam": 2.0 * text.count("jackpot")} for text in texts]


def memory(rows: int) -> None:
    """Every fifth word is new, so that no cache can stay small by luck."""
    rng, common = Random(0), "the story was great and what a lovely ending".split()

    def words(count: int) -> str:
        new = ("".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(count // 5))
        return " ".join(f"{' '.join(rng.choices(common, k=4))} {word}" for word in new)

    model, inure = f"{__file__}:keywords", partial(process, "-m", "inure")
    for count in (rows, 10 * rows):
        with Path("many.txt").open("w", encoding="utf-8") as file:
            file.writelines(f"{words(5)}\n" for _ in range(count))
        for command in (["perturb", "--edit=typo"], ["predict", model]):
            print(f"{command[0]}, {count:,} rows: {inure(*command, 'many.txt').megabytes:.0f} MB")
    for count, length in ((16, rows), (1, 10 * rows)):
        halves = ((words(length // 11), words(length // 11)) for _ in range(count))
        spam = [{"text": " jackpot ".join(own), "label": EVADE} for own in halves]
        write_rows("long.csv", spam + [{"text": words(20), "label": "ham"} for _ in range(8)])
        shutil.rmtree("out", ignore_errors=True)
        usage = inure("audit", model, "long.csv", f"--evade={EVADE}", "--out=out")
        print(f"audit, {count} of about {length:,} characters: {usage.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds id/ and zh/")
    parser.add_argument("--out", type=Path, default=Path("runs/commands"), help="keeps the models")
    parser.add_argument("--only", nargs="+", default=[""], help="such as tfidf, or predict")
    parser.add_argument(
        "--memory", type=int, metavar="ROWS", help="peak memory alone, as of 100000"
    )
    arguments = parser.parse_args()
    train, dev = (read_rows(arguments.data / TASK / f"{one}.jsonl.gz") for one in ("train", "dev"))
    chinese_pairs = arguments.data.resolve() / CHINESE_PAIRS
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.out)
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    if arguments.memory:
        return memory(arguments.memory)

    cases = [case for case in CASES if any(word in case.title for word in arguments.only)]
    kinds = {case.model for case in cases}
    libraries = [name for kind in kinds for name in LIBRARIES[kind]]
    libraries += ["inure.models.classifier.model"] * ("transformer" in kinds)
    multiprocessing.set_forkserver_preload(
        [*libraries, *(f"inure.workflows.{case.command.split()[0]}" for case in cases)]
    )
    labels = sorted({row["label"] for row in train})
    by_label = ([row for row in train if row["label"] == label] for label in labels)
    few = [row for pair in zip(*by_label, strict=False) for row in pair][:FEW]
    write_rows("few.csv", few)
    # The models learn from dev, so that the larger file is new to them.
    needs_tfidf = "tfidf" in kinds or any(case.command in ON_A_RUN for case in cases)
    if needs_tfidf and not Path(MODELS["tfidf"]).exists():
        apart(fit_tfidf, dev)
    if "transformer" in kinds and not Path(MODELS["transformer"]).exists():
        apart(fine_tune, dev[:TRAINING_ROWS], MODELS["transformer"])
        apart(save_masked_model, "masked")
    scripts: dict[tuple[str, str], Usage] = {}

    def bare(kind: str, file: str) -> Usage:
        if (kind, file) not in scripts:
            scripts[kind, file] = process("-c", BARE, file, MODELS[kind] or "", *LIBRARIES[kind])
        return scripts[kind, file]

    for name in ("--help", "list"):
        print(f"inure {name}: {process('-m', 'inure', name).seconds:.2f} s")
    print("| | Rows | Command, s | Against bare | Call, s | Against bare | Peak MB |")
    for case in cases:
        small, large = few, train
        if case.command.startswith("graph"):
            large = read_rows(chinese_pairs)
            small = large[:FEW]
        # A guard and a training run need more than ten rows.
        sizes = [small] * (case.command not in ("guard", *TRAINING)) + [large[: case.large]]
        for rows in filter(None, sizes):
            print(measure(case, rows, bare), flush=True)


if __name__ == "__main__":
    main()
