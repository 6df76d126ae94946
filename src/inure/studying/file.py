"""A study file, and the cells of its grid."""

import tomllib
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from inure.errors import InputError, unknown_name
from inure.settings import Settings, optional
from inure.training import METHODS

_NEWEST_FORMAT = 1

Values = dict[str, Any]


class AuditPart(Settings):
    attacks: list[str] | None = None
    """An empty list, with no suite, leaves the audit out."""
    suite: str | None = None
    max_queries: int | None = Field(None, ge=1)

    @property
    def is_skipped(self) -> bool:
        return self.attacks == [] and not self.suite


class DataPart(Settings):
    train: str
    eval: str | None = None
    model: str | None = optional()
    rows: int | None = Field(None, ge=1)
    max_characters: int | None = optional(ge=1)
    eval_rows: int | None = Field(None, ge=1)
    scores: dict[str, str] = Field(default_factory=dict)
    """Further labelled files, scored as they stand."""
    score_rows: int | None = optional(ge=1)
    text: str | None = None
    text_pair: str | None = None
    label: str | None = None
    response: str | None = None
    encoding: str = "utf-8"
    label_map: dict[str, str | int] | None = None
    evade: str | None = None
    prompt: str | None = None
    settings: Values = Field(default_factory=dict)


class MethodPart(Settings):
    method: str | None = None
    """By default the table's name. `none` audits the model as it is, and `prompt` prompts it."""
    model: str | None = None
    seeds: list[int] | None = None
    label_noise: float | None = optional(gt=0, le=1)
    settings: Values = Field(default_factory=dict)
    sweep: dict[str, list[Any]] = Field(default_factory=dict)


class StepPart(Settings):
    """A generator, a pre-training or a fine-tune, which cells name as {its name}."""

    model: str | None = None
    pairs: list[str] | None = None
    corpus: str | None = None
    data: str | None = optional()
    method: str | None = None
    rows: int | None = Field(None, ge=1)
    settings: Values = Field(default_factory=dict)


class Cell(Settings):
    data_name: str
    model_name: str
    method_name: str
    seed: int
    model: str
    method: str
    data: DataPart
    audit: AuditPart
    settings: Values
    label_noise: float | None = optional()

    @property
    def title(self) -> str:
        return f"{self.data_name}, {self.model_name}, {self.method_name}, seed {self.seed}"


class StudyFile(Settings):
    format: int = 1
    title: str = "Study"
    models: list[str] = Field(default_factory=list)
    seeds: list[int] = Field([0], min_length=1)
    most_seeds: int | None = Field(None, ge=1)
    data: dict[str, DataPart] = Field(min_length=1)
    methods: dict[str, MethodPart] = Field(min_length=1)
    audit: AuditPart = Field(default_factory=lambda: AuditPart.model_validate({}))
    settings: Values = Field(default_factory=dict)
    steps: dict[str, StepPart] = Field(default_factory=dict)

    def cells(self, overrides: Mapping[str, object]) -> Iterator[Cell]:
        """Seed by seed, so that a study that is cut short has compared every method."""
        owners = [
            (name, part, (part.seeds or self.seeds)[: self.most_seeds])
            for name, part in self.methods.items()
        ]
        for seed in dict.fromkeys(seed for *_, seeds in owners for seed in seeds):
            for (data_name, data, model), (name, part, seeds) in product(self._starts(), owners):
                for values in product(*part.sweep.values()) if seed in seeds else ():
                    swept = dict(zip(part.sweep, values, strict=True))
                    method = part.method or name
                    shared = self.settings | data.settings
                    yield Cell(
                        data_name=data_name,
                        model_name=model,
                        method_name=" ".join([name, *(f"{k}={v}" for k, v in swept.items())]),
                        seed=seed,
                        model=part.model or model,
                        method=method,
                        data=data,
                        audit=self.audit,
                        settings=_for(method, shared | part.settings | swept | dict(overrides)),
                        label_noise=part.label_noise,
                    )

    def _starts(self) -> Iterator[tuple[str, DataPart, str]]:
        for name, data in self.data.items():
            if not (models := [data.model] if data.model else self.models):
                raise InputError(f"The study has no models, and its data {name} no model.")
            yield from ((name, data, model) for model in models)


def read_study(path: Path, preset: str | None) -> StudyFile:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the study {path}: {error}.") from None
    if isinstance(number := content.get("format"), int) and number > _NEWEST_FORMAT:
        raise InputError(
            f"{path} has format {number}, and this release reads up to {_NEWEST_FORMAT}. "
            "Upgrade inure."
        )
    presets = content.pop("presets", {})
    if preset is not None:
        if preset not in presets:
            raise unknown_name("preset", preset, presets)
        content = _merged(content, presets[preset])
    if isinstance(content.get("methods"), list):
        content["methods"] = {str(name): {} for name in content["methods"]}
    try:
        return StudyFile.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{path}, {'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}. "
            "The manual's page on studies lists the keys."
        ) from None


def _merged(base: Values, changes: Values) -> Values:
    """`false` drops a key, unless it is one that holds true or false."""
    merged = dict(base)
    for key, value in changes.items():
        if value is False and not isinstance(base.get(key, False), bool):
            del merged[key]
        elif isinstance(base.get(key), dict) and isinstance(value, dict):
            merged[key] = _merged(base[key], value)
        else:
            merged[key] = value
    return merged


def _for(method: str, settings: Values) -> Values:
    """TOML reads `ungat.diversity` as a table. Such a key is for the cells with that method."""
    flat: Values = {}
    for key, value in settings.items():
        inner = value.items() if isinstance(value, dict) else ()
        flat |= {f"{key}.{own}": one for own, one in inner} if inner else {key: value}
    # The method's own key wins anyway. The other must not set off a step that nothing would use.
    for key, value in list(flat.items()):
        if f"{method}.{key}" in flat and str(value).startswith("{"):
            del flat[key]
    others = set(METHODS.names()) - set(method.split("+"))
    return {key: value for key, value in flat.items() if key.rpartition(".")[0] not in others}
