"""Reading configs from the command line as Snakemake does."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from epiclust.bundle import BUNDLE, STUDIES
from epiclust.errors import InputError, nearest
from epiclust.settings.config import read_yaml


def find_configs(names: Sequence[str]) -> list[Path]:
    """A name that is no file here may be one that is bundled, such as `nhanes_1999`."""
    found = []
    for name in names:
        places = (Path(name), BUNDLE / name, STUDIES / f"{name}.yaml")
        path = next((place for place in places if place.is_file()), None)
        if path is None:
            options = [*map(str, Path().glob("*.y*ml")), *(study.stem for study in STUDIES.glob("*.yaml"))]
            raise InputError(f"There is no config '{name}'. {nearest(name, options)}")
        found.append(path.absolute())
    return found


def combined(paths: Sequence[Path], settings: Sequence[str]) -> dict[str, Any]:
    overrides = {}
    for key, equals, value in (setting.partition("=") for setting in settings):
        if not equals:
            raise InputError(f"--config takes KEY=VALUE, not '{key}'. Put targets before the options.")
        overrides[key] = value if key == "data_dir" else yaml.safe_load(value)
    return dict(reduce(_updated, [*map(read_yaml, paths), overrides], {}))


def _updated(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _updated(base.get(key), value) for key, value in changes.items()}
