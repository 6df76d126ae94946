"""Commands filled in with a run's own model, data and options, to be pasted into a shell."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from inure.attacks.suites import SUITES
from inure.folders import free_name
from inure.reporting.settings import for_an_audit, for_the_model
from inure.results.run import LabelRun
from inure.results.summary import Call, LabelSummary
from inure.text.escaping import visible

Options = Mapping[str, list[str]]
_DECISION_OPTIONS = ("--threshold", "--false-positive-rate")
_ACCESS_OPTIONS = ("--model", "--api", "--header", "--threshold", "--evade", "--labels", "--device")
_READING_OPTIONS = ("--text", "--text-pair", "--encoding")
_CALLING_OPTIONS = ("--api", "--header", "--prompt")
_BLANKS = {
    "MODEL": "your model, such as file.py:function",
    "GUARD": "the guard's folder",
    "RUN": "the run's folder",
    "DATA": "a labelled file that the model has not learnt from",
    "TRAIN": "a labelled file to learn from",
    "LOG": "a file of texts that you have received",
    "HEADER": "your header",
    "BODY": "your request's body",
    "ID,ID": "the ids of the examples",
}
_BLANK = re.compile(rf"(?<!--text)(?<!--label)(?<!--evade)[ =]({'|'.join(_BLANKS)})(?= |$)")
_NEW_FOLDER = re.compile(r" --out ([a-z]+)(?:-\d+)?$")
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
        if settings := (call.fitting_options or {}).get("--set"):
            options["--set"] = for_an_audit(settings, self.run.summary)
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
        call = self.call
        if call.command == "guard" and call.learnt_from and "--eval" not in self._fitting:
            # No file holds the audited rows alone, and `guard` holds the same ones out again.
            renamed = {"--rows": "--eval-rows"}
            own = {renamed.get(flag, flag): values for flag, values in (changed or {}).items()}
            return self.guard_again(own | {renamed.get(flag, flag): [] for flag in without})
        return self._on_data("audit", self.product, out, changed, (*without, *self._saved))

    def with_suite(self, suite: str) -> str:
        """An attack that the suite lacks is named, since a setting may be for it."""
        wider, named = SUITES[suite], self.call.options.get("--attack", [])
        for_filters = (*wider.for_filters, *wider.for_mail) * ("evade" in self.run.summary.goal)
        listed = {*wider.attacks, *for_filters, *named}
        kept = [*named, *(name for name in self.run.summary.attacks if name not in listed)]
        return self.audit("run", {"--attack": kept, "--suite": [suite]})

    def resume(self) -> str | None:
        """None where `audit` cannot find the same rows again, or count them by the same rules."""
        has_rules = self.run.summary.setup.get("rules")
        if self.call.command != "audit" or not self.run.folder or not has_rules:
            return None
        options = {**self.call.options, "--out": [_folder(self.run.folder)]}
        return shell_line("audit", *self.product, self._data, *_words(options), "--resume")

    def guard(self, label: str) -> str:
        if self.call.command == "guard":
            return self.guard_again()
        chosen = {} if "--evade" in self.call.options else {"--evade": [label]}
        return self._on_data("guard", [self.model], "guarded", chosen, ("--rows", "--target"))

    def guard_again(self, changed: Options | None = None) -> str:
        own = {**self._fitting, **(changed or {})}
        return self._on_data("guard", [self.model], "guarded", own, ("--rows",), self._learnt_from)

    def harden(self, method: str | None = None) -> str:
        own = {"--method": [method]} if method else {}
        without = ("--rows", *_CALLING_OPTIONS)
        if self.call.command != "guard":
            return self._on_data("harden", [self.model], "hardened", own, without)
        # The guard's audited rows must not be trained on.
        shared = ("--rows", "--eval-rows", "--eval")
        own |= {flag: values for flag, values in self._fitting.items() if flag in shared}
        return self._on_data("harden", [self.model], "hardened", own, without, self._learnt_from)

    def rescore(self) -> str:
        folder = _folder(self.run.folder) if self.run.folder else "RUN"
        return shell_line("rescore", folder, "--reject", "ID,ID", "--out", free_name("rescored"))

    def of_product(self, command: str, data: str | None = None) -> str:
        """`predict` or `scan` with the file `data`, or `serve` without one."""
        folder, *bare = self.product
        taken = {*_ACCESS_OPTIONS, *(_READING_OPTIONS if data else ())} - {*self._saved}
        if self.run.summary.guard:  # It knows its labels.
            taken -= {"--labels", "--evade"}
        options = {flag: own for flag, own in self.call.options.items() if flag in taken}
        options["--set"] = for_the_model(self.call.options.get("--set", []))
        files = [_argument(data)] if data else []
        return shell_line(command, folder, *files, *bare, *_words(options))

    @property
    def _saved(self) -> tuple[str, ...]:
        """The options that a guard's folder holds, and does not take again."""
        return (*_DECISION_OPTIONS, "--prompt") if self.run.summary.guard else ()

    @property
    def _fitting(self) -> Options:
        """A run of an earlier release knows only the audited file."""
        own = self.call.fitting_options
        return {"--eval": [self._data]} if own is None else own

    @property
    def _learnt_from(self) -> str:
        return _argument(self.call.learnt_from or "TRAIN")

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
        options = {**kept, **(changed or {}), "--out": [free_name(out)]}
        return shell_line(command, model[0], data or self._data, *model[1:], *_words(options))


def shell_line(*words: str) -> str:
    return " ".join(["inure", *map(_quoted, words)])


def with_own_folders(commands: Iterable[str]) -> Iterator[str]:
    """A user may run them all, and a folder can be written only once."""
    taken: list[str] = []
    for command in commands:
        if out := _NEW_FOLDER.search(command):
            taken.append(free_name(out[1], taken))
            command = command[: out.start(1)] + taken[-1]
        yield command


def blanks_in(command: str) -> str:
    """A sentence on what to write for its words in capitals, or nothing if it has none."""
    words = dict.fromkeys(_BLANK.findall(command))
    hints = ", and ".join(f"{word} with {_BLANKS[word]}" for word in words)
    return hints and f"Replace {hints}."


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
