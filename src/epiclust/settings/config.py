"""The whole config, and its validation into messages that a person can act on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator
from pydantic_core import ErrorDetails

from epiclust.bundle import EXAMPLES, STUDIES
from epiclust.errors import InputError, nearest
from epiclust.limits import MAX_FEATURES, MAX_K
from epiclust.settings.base import Name, Settings
from epiclust.settings.dataset import Dataset, NewRows
from epiclust.settings.yaml_traps import QUOTING, hint_for, traps_in, with_yes_and_no_named

RESERVED_NAMES = ("simulation", "comparison")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SOURCES = ("path", "tables", "cycles")


class Simulation(Settings):
    """One entry under `simulations`: which method recovers planted clusters of this shape?"""

    geometries: list[Literal["spheres", "ellipsoids", "cubes"]] = Field(
        default=["spheres", "ellipsoids", "cubes"], min_length=1
    )
    """The shapes of the clusters."""
    separation: float = Field(-0.1, gt=-1, lt=1)
    """Qiu and Joe's index between each cluster and its nearest: 0 is touching."""
    variables: int = Field(20, ge=2, le=MAX_FEATURES)
    """Columns in each data set."""
    clusters: int = Field(4, ge=2, le=MAX_K)
    """Clusters in each data set. Every method is told this number."""
    sizes: tuple[PositiveInt, PositiveInt] = (50, 200)
    """The range that each cluster's size is drawn from."""
    orientation: Literal["uniform", "reflected"] = "uniform"
    """`uniform` turns the clusters every way. `reflected` leaves them nearly along the variables, as Greve's were."""
    methods: list[Literal["gmm", "kmeans", "ward", "flexible", "fes_kmeans", "macqueen"]] = Field(
        default=["gmm", "kmeans", "ward"], min_length=2
    )
    """The methods to compare."""
    starts: PositiveInt = 1000
    """Random starts for `kmeans`."""
    replicates: Annotated[int, Field(ge=2)] = 40
    """Data sets per geometry. Raising it reuses the finished shards."""
    shard_size: PositiveInt = 40
    """Data sets per job. The result does not depend on it."""


class Config(Settings):
    """The top level of a config file."""

    datasets: dict[Name, Dataset] = Field(default={})
    """The datasets, by name. A config that asks for nothing runs the bundled examples."""
    new_rows: dict[Name, NewRows] = Field(default={})
    """Rows to assign to the clusters of a fitted analysis."""
    simulations: dict[Name, Simulation] = Field(default={})
    """Simulation studies."""
    data_dir: str | None = None
    """The folder that relative paths are looked for in first."""
    seed: NonNegativeInt = Field(0, lt=2**31)
    """The seed of everything random."""

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        names = [name.casefold() for name in (*self.datasets, *self.new_rows, *RESERVED_NAMES)]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"results/{name} would be written twice. Give the dataset another name.")
        return self


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_bytes()
        content = yaml.load(text, _LOADER)
    except OSError as error:
        raise InputError(f"The config {path} cannot be read: {error}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"The config {path} cannot be read: {error}\n{QUOTING}") from None
    if traps := traps_in(yaml.compose(text, _LOADER)):
        raise InputError(f"YAML would misread {path}.\n" + "\n".join(f"  - {trap}" for trap in traps))
    if not isinstance(content, dict):
        raise InputError(f"The config {path} must be a mapping that starts with `datasets:`.")
    return content


def validate(raw: Mapping[str, Any]) -> Config:
    """The typed config, or an `InputError` that lists every problem."""
    if not {"datasets", "new_rows", "simulations"} & set(raw):
        raw = read_yaml(EXAMPLES) | dict(raw)
    if isinstance(datasets := raw.get("datasets"), Mapping):
        raw = {**raw, "datasets": {name: _inherited(name, datasets, ()) for name in datasets}}
    try:
        return Config.model_validate(with_yes_and_no_named(raw))
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem) + hint_for(problem) for problem in error.errors())
        raise InputError("The config cannot be used.\n" + "\n".join(f"  - {line}" for line in problems)) from None


def merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    combined = {**base, **{key: merged(base.get(key), value) for key, value in changes.items()}}
    return {key: value for key, value in combined.items() if not (key in base and changes.get(key, 0) is None)}


def _inherited(name: str, datasets: Mapping[str, Any], seen: tuple[str, ...]) -> Any:
    entry = datasets[name]
    if not isinstance(entry, Mapping) or not isinstance(parent := entry.get("like"), str):
        return entry
    if parent in seen:
        raise InputError(f"datasets.{name}.like goes round in a circle.")
    studies = {path.stem: path for path in STUDIES.glob("*.yaml")}
    if parent in datasets and parent != name:
        base = _inherited(parent, datasets, (*seen, name))
    elif parent in studies:
        base = _inherited(parent, read_yaml(studies[parent])["datasets"], ())
    else:
        raise InputError(f"datasets.{name}.like: there is no '{parent}'. {nearest(parent, [*datasets, *studies])}")
    if not isinstance(base, Mapping):
        return entry
    if any(entry.get(source) for source in _SOURCES):
        base = {key: value for key, value in base.items() if key not in _SOURCES}
    return {key: value for key, value in merged(base, entry).items() if value is not None}


def models_in(annotation: Any) -> list[type[BaseModel]]:
    """The settings models that an annotation mentions."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def _keys_at(location: tuple[Any, ...]) -> list[str]:
    model: type[BaseModel] = Config
    steps = iter(location)
    for step in steps:
        if step in model.model_fields and (inner := models_in(annotation := model.model_fields[step].annotation)):
            model = inner[0]
            if getattr(annotation, "__origin__", None) is dict:
                next(steps, None)
    return list(model.model_fields)


def _explain(problem: ErrorDetails) -> str:
    where = ".".join(str(step) for step in problem["loc"] if "[" not in str(step)) or "config"
    match problem["type"]:
        case "extra_forbidden":
            key = str(problem["loc"][-1])
            return f"{where}: there is no setting '{key}'. {nearest(key, _keys_at(problem['loc'][:-1]))}"
        case "literal_error":
            expected = problem["ctx"]["expected"]
            choices = expected.split("'")[1::2]
            return f"{where}: {problem['input']!r} is not one of {expected}. {nearest(str(problem['input']), choices)}"
        case "invalid_key":
            return f"{where}: there is no such setting."
        case "missing":
            return f"{where} is needed."
        case "model_type":
            return f"{where}: expected settings, as `key: value`."
    return f"{where}: {problem['msg'].removeprefix('Value error, ')}"
