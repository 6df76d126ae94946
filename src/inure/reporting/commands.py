"""Commands filled in with a run's own model, data and options, to be pasted into a shell."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from inure.results.run import LabelRun
from inure.results.summary import Call, LabelSummary
from inure.text.escaping import visible

Options = Mapping[str, list[str]]
ATTACK_OPTIONS = ("--attack", "--suite", "--set")
_DECISION_OPTIONS = ("--threshold", "--false-positive-rate")
_ACCESS_OPTIONS = ("--model", "--api", "--header")
_NOT_FILES = ("the data", "standard input")


@dataclass(frozen=True)
class Commands:
    """A word in capitals stands for what the run does not know, such as a model in memory."""

    run: LabelRun

    @property
    def call(self) -> Call:
        call = self.run.summary.call or _reconstructed(self.run.summary)
        # The version that the run named may be one that this release no longer has.
        suite = [name.partition("@")[0] for name in call.options.get("--suite", [])]
        options = call.options | ({"--suite": suite} if suite else {})
        return call.model_copy(update={"options": options})

    @property
    def model(self) -> str:
        call = self.call
        return _argument(call.model or self.run.summary.model) if call.model_has_name else "MODEL"

    @property
    def product(self) -> list[str]:
        """The words that name the model with its defence."""
        summary, folder = self.run.summary, self.run.folder
        if not summary.guard or self.call.command == "audit":
            return [self.model]
        is_in_place = folder and folder.parent.name == "audit"
        guard = _folder(folder.parent.parent) if folder and is_in_place else "GUARD"
        return [guard] if self.call.trainable else [guard, "--model", self.model]

    def audit(self, out: str, changed: Options | None = None, without: Collection[str] = ()) -> str:
        saved = _DECISION_OPTIONS if self.run.summary.guard else ()
        return self._on_data("audit", self.product, out, changed, (*without, *saved))

    def resume(self) -> str | None:
        """None where `audit` cannot find the same rows again, or count them by the same rules."""
        has_rules = self.run.summary.setup.get("rules")
        if self.call.command != "audit" or not self.run.folder or not has_rules:
            return None
        options = {**self.call.options, "--out": [_folder(self.run.folder)]}
        return shell_line("audit", *self.product, self._data, *_words(options), "--resume")

    def guard(self, label: str) -> str:
        chosen = {} if "--evade" in self.call.options else {"--evade": [label]}
        return self._on_data("guard", [self.model], "guarded", chosen, ("--rows", "--target"))

    def guard_again(self, added_rate: float | None = None) -> str:
        changed = {"--eval": [self._data]}
        changed |= {"--added-false-positive-rate": [str(added_rate)]} if added_rate else {}
        return self._on_data("guard", [self.model], "guarded", changed, ("--rows",), "TRAIN")

    def harden(self, method: str | None = None) -> str:
        own = {"--method": [method]} if method else {}
        if self.call.command == "audit" or not self.call.data:
            return self._on_data("harden", [self.model], "hardened", own, ("--rows",))
        # These rows were kept for the audits, and must not be trained on.
        held = own | {"--eval": [self._data]}
        return self._on_data("harden", [self.model], "hardened", held, ("--rows",), "TRAIN")

    def rescore(self) -> str:
        folder = _folder(self.run.folder) if self.run.folder else "RUN"
        return shell_line("rescore", folder, "--reject", "ID,ID", "--out", _free("rescored"))

    def of_product(self, command: str, *more: str) -> str:
        folder, *bare = self.product
        access = {flag: self.call.options.get(flag, []) for flag in _ACCESS_OPTIONS}
        return shell_line(command, folder, *more, *bare, *_words(access))

    @property
    def _data(self) -> str:
        return _argument(self.call.data or "DATA")

    def _on_data(
        self,
        command: str,
        model: list[str],
        out: str,
        changed: Options | None,
        without: Collection[str],
        data: str | None = None,
    ) -> str:
        kept = {flag: own for flag, own in self.call.options.items() if flag not in without}
        options = {**kept, **(changed or {}), "--out": [_free(out)]}
        return shell_line(command, model[0], data or self._data, *model[1:], *_words(options))


def shell_line(*words: str) -> str:
    return " ".join(["inure", *map(_quoted, words)])


def _quoted(word: str) -> str:
    if word.isprintable() and visible(word) == word:
        return shlex.quote(word)
    # Spelt in bytes, it can neither steer a terminal nor close its own quotes.
    stored = word.encode(errors="surrogatepass")
    return "$'" + "".join(rf"\x{byte:02x}" for byte in stored) + "'"


def _words(options: Options) -> list[str]:
    return [word for flag, values in options.items() for value in values for word in (flag, value)]


def _argument(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _folder(path: Path) -> str:
    whole, here = path.resolve(), Path.cwd().resolve()
    return _argument(str(whole.relative_to(here) if whole.is_relative_to(here) else whole))


def _free(name: str) -> str:
    names = (name + f"-{number}" * (number > 1) for number in count(1))
    return next(one for one in names if not Path(one).exists())


def _reconstructed(summary: LabelSummary) -> Call:
    """For a run that stored no call: what its setup tells."""
    setup, goal = summary.setup, summary.goal
    decision = setup.get("decision") or {}
    rate, suite = decision.get("false_positive_rate"), setup.get("suite")
    options = {
        "--evade": goal.get("evade", [])[:1],
        "--target": [goal["target"]] if "target" in goal else [],
        "--labels": [",".join(summary.labels)] if summary.labels else [],
        "--threshold": [f"{label}={x}" for label, x in decision.get("thresholds", {}).items()],
        "--false-positive-rate": [str(rate)] if rate else [],
        "--suite": [suite] if suite else [],
        "--attack": [] if suite else list(summary.attacks),
    }
    # The fingerprint of a function or a scikit-learn model is its name.
    is_network = setup["model"] != summary.model
    return Call(
        command="unknown",
        model_has_name=is_network or not summary.model.isidentifier(),
        trainable=is_network,
        data=None if summary.data in _NOT_FILES else summary.data,
        options={flag: values for flag, values in options.items() if values},
    )
