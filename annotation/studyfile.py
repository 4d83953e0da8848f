"""Reads a study file and the files that it names into a checked plan. Imports no Django."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from annotation.itemfiles import read_hints, read_items
from annotation.records import JSON, ItemRecord
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.base import Hints, Settings, TaskType
from projects.errors import InputError, quoted, suggestion
from projects.files.source import Source
from projects.files.yamlfile import Document, Location, read_yaml
from projects.keys import check_key

MAX_PER_ITEM = 1_000_000
M = TypeVar("M", bound=BaseModel)


def _key(value: str) -> str:
    try:
        return check_key(value)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None


def _web_address(value: str) -> str:
    if value and not value.startswith(("https://", "http://")):
        raise ValueError("it must start with https:// or http://")
    return value


Key = Annotated[str, AfterValidator(_key)]
Files = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]


class StudyKeys(Settings):
    format: Literal["1"] = "1"
    study: Key
    title: str = ""
    stages: list[dict[str, Any]] = Field(min_length=1)


class StageOptions(Settings):
    """What a lead can change on any stage, in its file or on its page."""

    title: str = Field("", description="Title")
    instructions: str = Field("", description="Instructions, in Markdown")
    per_item: int | None = Field(None, ge=1, le=MAX_PER_ITEM, description="People for each item")
    per_annotator: int | None = Field(None, ge=1, le=10**9, description="Most tasks for one person")
    fill: Literal["evenly", "one_by_one"] = Field("evenly", description="Fill the items")
    lease_minutes: float | None = Field(
        None, gt=0, le=525_600, description="Minutes that a place is held"
    )
    completion_code: str = Field("", description="Completion code")
    exit_code: str = Field("", description="Code for leaving early")
    return_url: Annotated[str, AfterValidator(_web_address)] = Field(
        "", description="Address to return to on completing"
    )


class StageKeys(StageOptions):
    """The keys of every stage. Any others are the settings of its task type."""

    key: Key
    type: str
    items: str = ""
    source: str = Field("", alias="from")
    outputs: Files = []
    simulation: str = ""


@dataclass(frozen=True)
class StagePlan:
    keys: StageKeys
    task_type: TaskType[Any, Any]
    # The file and line of the stage, for errors that only the database reveals.
    place: str
    source: str | None = None
    items: Sequence[ItemRecord] | None = None
    systems: dict[str, JSON] = field(default_factory=dict)
    hints: Hints = field(default_factory=dict)


@dataclass(frozen=True)
class StudyPlan:
    key: str
    title: str
    stages: Sequence[StagePlan]


def read_study(path: Path) -> StudyPlan:
    path = path / "study.yaml" if path.is_dir() else path
    document = read_yaml(Source.open(path))
    if not isinstance(document.value, dict):
        raise InputError(document.problem((), "a study file needs the keys study and stages."))
    study = _validated(document, (), StudyKeys, document.value)
    plans: list[StagePlan] = []
    for number, values in enumerate(study.stages):
        plans.append(_stage(document, ("stages", number), values, plans, path.parent))
    return StudyPlan(study.study, study.title or study.study, plans)


def _stage(
    document: Document, at: Location, values: JSON, earlier: list[StagePlan], folder: Path
) -> StagePlan:
    def error(key: str, cause: str) -> InputError:
        return InputError(document.problem((*at, key), cause))

    def named(key: str, name: str) -> Source:
        try:
            return Source.open(folder / name)
        except InputError as cause:
            raise error(key, str(cause)) from None

    name = values.get("type")
    if name is not None and (not isinstance(name, str) or name not in TASK_TYPES):
        raise error("type", f"{quoted(name)} is no task type. {suggestion(str(name), TASK_TYPES)}")
    own = _names(TASK_TYPES[name].settings_model) if name else []
    keys = _validated(document, at, StageKeys, {k: values[k] for k in values if k not in own}, own)
    kind = TASK_TYPES[keys.type]
    given = {key: values[key] for key in values if key in own}
    task_type = kind(_validated(document, at, kind.settings_model, given).model_dump(by_alias=True))
    place = document.problem(at, "").rstrip(": ")
    if any(plan.keys.key == keys.key for plan in earlier):
        raise error("key", f"two stages have the key {keys.key!r}.")

    if kind.source_type:
        for key in ("items", "outputs", "simulation"):
            if getattr(keys, key):
                raise error(
                    key, f"a {keys.type} stage draws on an earlier one, and has no {key!r}."
                )
        sources = [plan.keys.key for plan in earlier if plan.keys.type == kind.source_type]
        if not sources or (keys.source and keys.source not in sources):
            hint = f" {suggestion(keys.source, sources)}" if sources else ""
            wrong = f", which {quoted(keys.source)} is not" if keys.source else ""
            cause = f"'from' must be an earlier {kind.source_type} stage{wrong}.{hint}"
            raise error("from", cause)
        return StagePlan(keys, task_type, place, source=keys.source or sources[-1])

    if keys.source:
        raise error("from", f"a {keys.type} stage reads 'items' from a file, and has no 'from'.")
    systems: dict[str, JSON] = {}
    for file in keys.outputs:
        read = task_type.read_outputs(named("outputs", file), None)
        if twice := systems.keys() & read.keys():
            raise error("outputs", f"two files hold the system {quoted(min(twice))}.")
        systems |= read
    items = read_items(named("items", keys.items), task_type) if keys.items else None
    hints = read_hints(named("simulation", keys.simulation)) if keys.simulation else {}
    return StagePlan(keys, task_type, place, items=items, systems=systems, hints=hints)


def _validated(
    document: Document, at: Location, model: type[M], values: JSON, others: Sequence[str] = ()
) -> M:
    known = _names(model)
    # A key left blank takes its default.
    filled = {key: value for key, value in values.items() if value is not None or key not in known}
    try:
        return model.model_validate(filled)
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key is also a missing one, and the misspelling is the thing to report.
    unknown = [fault for fault in faults if fault["type"] == "extra_forbidden"]
    problems = []
    for fault in unknown or faults:
        key = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if unknown:
            cause = f"{quoted(key)} is not a key here. {suggestion(key, [*known, *others])}"
        elif fault["type"] == "missing":
            cause = f"the key {key!r} is missing."
        else:
            cause = f"{key!r} is {quoted(fault['input'])}: {message}." if key else f"{message}."
        problems.append(document.problem((*at, *fault["loc"]), cause))
    raise InputError("\n".join(problems[:10]))


def _names(model: type[BaseModel]) -> list[str]:
    return [declared.alias or name for name, declared in model.model_fields.items()]
