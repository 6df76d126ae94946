"""What inure's ways of running a model gain or cost, as ratios of CPU time within one run."""

import argparse
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import inure
from inure import defaults
from inure.data.columns import Columns
from inure.data.dataset import Dataset, read_dataset
from inure.data.rows import every_row
from inure.models.compute.dropout import CheapDropout
from inure.models.compute.onednn import OneDnnLinear, weights_kept_packed
from inure.models.loading import load_reply_model, new_classifier
from inure.models.replies.model import Encoding, ReplyModel
from inure.models.replies.scores import quality_of
from inure.models.replies.victim import ReplyVictim
from inure.settings import configure
from inure.training import METHODS
from inure.training.base import Preparation
from inure.training.combination import MethodChoice
from inure.training.job import TrainingJob
from inure.training.loop import train
from inure.training.settings import TrainerSettings

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
Way = Callable[[], AbstractContextManager[Any]]
HALF = torch.bfloat16


class PublicOneDnn(OneDnnLinear):
    """The same layers through oneDNN, with `Tensor.to_mkldnn` in place of private operators."""

    converted: dict[tuple[int, torch.dtype], list[torch.Tensor]] = {}  # noqa: RUF012

    def _linear(self, states: Any, weight: Any, bias: Any = None) -> torch.Tensor:
        if (key := (id(weight), self._dtype)) not in self.converted:
            parts = (part for part in (weight, bias) if part is not None)
            self.converted[key] = [part.detach().to_mkldnn(self._dtype) for part in parts]
        product = torch.nn.functional.linear(states.to_mkldnn(self._dtype), *self.converted[key])
        return product.to_dense(torch.float32)


def timed(work: Callable[[], object], way: Way = nullcontext) -> float:
    started = time.process_time()
    with way():
        work()
    return time.process_time() - started


def spread(ratios: list[float]) -> str:
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def compare(title: str, work: Callable[[], object], ways: Mapping[str, Way], repeats: int) -> None:
    """Take turns, so that a busy machine slows all alike. The first round only warms up."""
    seconds: dict[str, list[float]] = {}
    for _ in range(repeats + 1):
        for name, way in {"default": nullcontext, **ways}.items():
            seconds.setdefault(name, []).append(timed(work, way))
    for name in ways:
        gains = [old / new for old, new in zip(seconds["default"], seconds[name], strict=True)][1:]
        print(f"{title}, {name}: {spread(gains)} times as fast", flush=True)


def texts_of(data: Path, limit: int | None = None) -> list[str]:
    return [row.texts[0] for row in every_row(data, Columns(), "utf-8", limit)]


def back_end(options: argparse.Namespace) -> None:
    """inure's linear layers and dropout against torch's own ways, on one thread."""
    torch.set_num_threads(1)
    model = AutoModelForSequenceClassification.from_pretrained(options.model).eval()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    encode = partial(tokenizer, padding=True, truncation=True, return_tensors="pt")
    texts = sorted(texts_of(options.data, 32), key=len)

    def predict(batches: list[Any]) -> None:
        for batch in batches:
            model(batch["input_ids"], batch["attention_mask"])

    linear_layers: dict[str, Way] = {
        "inure in float32": OneDnnLinear,
        "to_mkldnn in float32": PublicOneDnn,
        "inure in bfloat16": partial(OneDnnLinear, HALF),
        "to_mkldnn in bfloat16": partial(PublicOneDnn, HALF),
        "autocast": partial(torch.autocast, "cpu", HALF),
    }
    with weights_kept_packed(), torch.inference_mode():
        for size, chosen in ((16, texts), (1, texts[::4])):
            batches = [encode(chosen[at : at + size]) for at in range(0, len(chosen), size)]
            compare(f"Batches of {size}", partial(predict, batches), linear_layers, options.repeats)

    optimiser = torch.optim.AdamW(model.train().parameters(), 1e-6, fused=True)

    def step(batch: Any) -> None:
        with torch.autocast("cpu", HALF):
            logits = model(batch["input_ids"], batch["attention_mask"]).logits
        logits.float().square().mean().backward()
        optimiser.step()
        optimiser.zero_grad()

    longest = min(256, model.config.max_position_embeddings)
    for batch in (encode(texts), encode([" ".join(texts)] * 8, max_length=longest)):
        title = "A bfloat16 step on {} rows of {} tokens".format(*batch["input_ids"].shape)
        compare(title, partial(step, batch), {"inure's dropout": CheapDropout}, options.repeats)


def prediction(options: argparse.Namespace) -> None:
    """A hardened folder's time to predict, as a multiple of its plain baseline's.

    The two take turns on parts of the file, so that the restorer meets no text twice.
    """
    models = [inure.load(folder) for folder in (options.model, Path(options.model, "baseline"))]
    clean = texts_of(options.data)
    copies = inure.perturb(clean, ["typo", "homoglyph", "leetspeak", "graph"])
    for title, texts in (("clean", clean), ("disguised", [one["adversarial"] for one in copies])):
        rounds = (texts[at :: options.repeats + 1] for at in range(options.repeats + 1))
        seconds = [[timed(partial(one.predict, own)) for one in models] for own in rounds]
        ratios = [hardened / plain for hardened, plain in seconds[1:]]
        print(f"{title}: {spread(ratios)} times the plain model's time")


def clock(device: torch.device) -> float:
    if device.type == "cpu":
        return time.process_time()
    torch.accelerator.synchronize(device)
    return time.perf_counter()


def seconds_a_step(
    name: str, model: str, data: Dataset, given: dict[str, object], device: str
) -> float:
    choice = MethodChoice(name)
    owners = choice.settings_classes() | {"trainer": TrainerSettings}
    own = {key: value for key, value in given.items() if key.rpartition(".")[0] in ("", name)}
    settings = configure(owners, {"epochs": 1, "learning_rate": 1e-4} | own)
    class_of = {label: at for at, label in enumerate(data.labels)}
    # Sixteen batches in a row span all lengths, and are as tight as in a real run.
    batches = TrainingJob(data.rows, class_of, settings["trainer"], 0).batches()[1:16:2]
    texts = [texts for batch in batches for texts in batch["texts"]]
    method = choice.build(settings, new_classifier(model, data.labels, device, 0), texts)
    ends, after_step = [], method.after_step
    method.after_step = lambda: (after_step(), ends.append(clock(method.model.device)))
    with TemporaryDirectory() as scratch:
        method.prepare(Preparation(Path(scratch), settings["trainer"], 0, batches))
        train(method, batches, settings["trainer"], Path(scratch), 0, name)
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def steps(options: argparse.Namespace) -> None:
    """Each method's time for a training step, as a multiple of `plain`'s on the same batches.

    Work before the first step is left out: generating, pre-training, and ChildTuning-D's pass.
    """
    data = read_dataset(options.data / "sst2/train.jsonl.gz", Columns(), "utf-8", 8000)
    given = {"mlm.steps": 1, "se.steps": 1} | dict(one.split("=", 1) for one in options.set)
    english = [name for name in METHODS.names() if METHODS.load(name).language == "any"]
    step_of = partial(
        seconds_a_step, model=options.model, data=data, given=given, device=options.device
    )
    step_of("plain")  # The first run warms the machine up.
    # A shared machine's speed drifts, so each method stands between two runs of plain.
    before = step_of("plain")
    for name in options.method or english:
        own, after = step_of(name), step_of("plain")
        ratio = 2 * own / (before + after)
        print(f"{name}: {ratio:.2f} (plain: {before:.2f} s, then {after:.2f} s)", flush=True)
        before = after


@torch.inference_mode()
def score_alone(reply_model: ReplyModel, candidate: Encoding) -> None:
    ids, longest = torch.tensor([candidate.ids]), reply_model.settings.max_reply_tokens
    written = reply_model.model.generate(ids, max_new_tokens=longest, do_sample=False, num_beams=1)
    reply_model.model(input_ids=ids, labels=torch.tensor([candidate.target]))
    quality_of(
        reply_model.tokenizer.decode(written[0], skip_special_tokens=True), candidate.reference
    )


def replies(options: argparse.Namespace) -> None:
    """An audit of a reply model, beside scoring the same candidates one at a time.

    The audit's time includes making the candidates. The other side only generates each reply with
    `transformers` and takes the reference's likelihood; a sample is timed and scaled up.
    """
    reply_model = load_reply_model(options.model, None, "cpu")
    candidates: list[Encoding] = []
    real, scoring = ReplyVictim.logits, [0.0]

    def recorded(
        victim: ReplyVictim, encodings: list[Encoding], low_precision: bool = False
    ) -> object:
        candidates.extend(encodings)
        started = time.process_time()
        scores = real(victim, encodings, low_precision)
        scoring[0] += time.process_time() - started
        return scores

    def audit(rows: int, max_queries: int) -> None:
        data = options.data / "empathetic_dialogues/dev.jsonl.gz"
        inure.audit(
            inure.load(reply_model), data, attacks="dgslow", rows=rows, max_queries=max_queries
        )

    audit(1, 3)  # Loads the helper models.
    ReplyVictim.logits, started = recorded, time.process_time()
    audit(options.rows, options.max_queries)
    ours, distinct = time.process_time() - started, list(dict.fromkeys(candidates))
    sample, started = Random(0).sample(distinct, options.sample), time.process_time()
    for candidate in sample:
        score_alone(reply_model, candidate)
    alone = (time.process_time() - started) * len(distinct) / len(sample)
    print(
        f"{len(distinct)} candidates. The audit: {ours:.0f} s, {scoring[0]:.0f} s of it scoring. "
        f"One at a time: {alone:.0f} s, {alone / ours:.1f} times the audit."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(run: Callable[[Any], None], data: str) -> argparse.ArgumentParser:
        own = commands.add_parser(run.__name__.replace("_", "-"), description=run.__doc__)
        own.set_defaults(run=run)
        own.add_argument("--data", type=Path, required=True, help=data)
        return own

    for run, model in ((back_end, "a classifier"), (prediction, "hardened from a bare encoder")):
        own = command(run, "a file of texts")
        own.add_argument("model", help=model)
        own.add_argument("--repeats", type=int, default=5)
    own = command(steps, "holds sst2/")
    own.add_argument("--model", default=MODEL)
    own.add_argument("--method", action="append", help="default: all for English")
    own.add_argument("--set", action="append", default=[], help="as in mulgat.generator=DIR")
    own.add_argument("--device", default="cpu")
    own = command(replies, "holds empathetic_dialogues/")
    own.add_argument("model", help="a fine-tuned sequence-to-sequence model")
    own.add_argument("--rows", type=int, default=8)
    own.add_argument("--max-queries", type=int, default=defaults.MAX_REPLY_QUERIES)
    own.add_argument("--sample", type=int, default=40)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
