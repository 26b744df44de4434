"""The file that holds a fitted analysis: an `.npz` of plain arrays, one of which is a JSON description."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.methods import SomOptions
from epiclust.parameters.placement import Placement
from epiclust.parameters.tables import SummaryStep, TableSteps
from epiclust.parameters.variables import Adjustment, Item, Recipe
from epiclust.prepare.coding import Code

FORMAT_VERSION = 2


class SavedRecipe(Recipe):
    """With what cleaning learnt. Features that are measured on the map are measured on the plane `crs`."""

    id: str | None
    items: list[Item]
    levels: dict[str, list[str] | None]
    adjustments: dict[str, Adjustment]
    summaries: list[str]
    tables: list[TableSteps]
    placement: Placement | None
    crs: str | None


@dataclass(frozen=True, kw_only=True)
class SavedModel:
    """`fitted` holds the imputers and the layers, and `model` the method's own arrays. `numbers` and `fences` are by
    the method's label. Format 1 took 250.1 and 250.10 for one code.
    """

    analysis: str
    recipe: SavedRecipe
    codes: list[Code]
    method: str
    som: SomOptions | None
    fitted: dict[str, np.ndarray]
    model: dict[str, np.ndarray]
    numbers: Ints
    fences: Floats
    codes_are_text: bool = True


def with_prefix(arrays: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def write_model(path: Path, saved: SavedModel) -> None:
    description = {
        "format": "epiclust model",
        "format_version": FORMAT_VERSION,
        "analysis": saved.analysis,
        "recipe": saved.recipe,
        "procedure": {"method": saved.method, "som": saved.som},
        "codes": saved.codes,
    }
    text = np.frombuffer(json.dumps(description, default=asdict).encode(), dtype=np.uint8)
    arrays = saved.fitted | {f"model_{name}": array for name, array in saved.model.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, allow_pickle=False, description=text, numbers=saved.numbers, fences=saved.fences, **arrays)


def read_model(path: Path) -> SavedModel:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        description = json.loads(arrays.pop("description").tobytes())
        version = description["format_version"]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"'{path}' is not a saved model. Give a file from results/<dataset>/models.") from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"'{path}' has format {version}, and this epiclust reads formats up to {FORMAT_VERSION}. Upgrade epiclust."
        )
    recipe = description["recipe"]
    if version == 1:
        plane = recipe.pop("plane") or {"columns": None, "crs": None}
        recipe |= {"placement": plane["columns"], "crs": plane["crs"]}
        recipe |= {"adjustments": {}, "summaries": [], "tables": [], "quantities": {}}
        for code in description["codes"]:
            if code["kind"] == "one_hot" and len(code["values"]) > 1:
                code["seen"] = code["values"]
    recipe["placement"] = recipe["placement"] and Placement(**recipe["placement"])
    recipe["tables"] = [
        TableSteps(**steps | {"summaries": tuple(SummaryStep(**summary) for summary in steps["summaries"])})
        for steps in recipe["tables"]
    ]
    return SavedModel(
        analysis=description["analysis"],
        recipe=recipe,
        codes=description["codes"],
        method=description["procedure"]["method"],
        som=description["procedure"]["som"],
        fitted={name: array for name, array in arrays.items() if name.startswith(("imputer_", "layer_"))},
        model=with_prefix(arrays, "model_"),
        numbers=arrays["numbers"],
        fences=arrays["fences"],
        codes_are_text=version > 1,
    )
