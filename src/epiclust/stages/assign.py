"""Puts new rows in the clusters of a saved model."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.prepare.cleaning import Fitted, clean
from epiclust.prepare.coding import apply_coding
from epiclust.prepare.columns import Columns
from epiclust.prepare.joins import Joined
from epiclust.read.models import read_model
from epiclust.report.csv_files import write_csv, write_exclusions
from epiclust.stages.stored_tables import load_joined, load_table
from epiclust.stages.task import Task


def run(task: Task) -> None:
    path = task.inputs["evaluate"] / "model.npz" if "evaluate" in task.inputs else Path(task.files["model"])
    model, arrays = read_model(path)
    joined = load_joined(task)
    recipe = model["recipe"] | {"survey": None}
    columns = Columns(joined, recipe["variables"], _measure(task, joined, recipe, arrays) if recipe["plane"] else None)
    imputers = {part: found for part in ("items", "features") if (found := _named(arrays, f"imputer_{part}_"))}
    seen = {code["name"]: code["seen"] for code in model["codes"] if "seen" in code}
    cleaned = clean(columns, recipe, recipe["items"], Fitted(recipe["levels"], imputers, recipe["adjustments"], seen))
    order = np.argsort(cleaned.rows)
    names = [code["name"] for code in model["codes"]]
    x, blocks = apply_coding(cleaned.values[order][:, [cleaned.names.index(name) for name in names]], model["codes"])
    for column in np.flatnonzero(~np.isfinite(x).all(axis=0)):
        raise InputError(
            f"{columns.where(names[blocks[column]])} has values that the model's transform cannot take. "
            "Filter them out."
        )
    procedure, fitted = Procedure(**model["procedure"]), _named(arrays, "model_")
    labels = procedure.assign(fitted, x)
    each = np.column_stack(
        [procedure.deviations(fitted, x, np.full(len(x), label))[0] for label in range(len(arrays["fences"]))]
    )
    assignments = {
        joined.ids.name: joined.ids.to_numpy()[cleaned.rows[order]],
        model["analysis"]: arrays["numbers"][labels],
        "distance": np.where(labels >= 0, each[np.arange(len(x)), labels], np.nan),
        "far_from_every_cluster": (each > arrays["fences"]).all(axis=1),
    }
    write_csv(pd.DataFrame(assignments), task.path("assignments.csv"))
    write_exclusions(joined.ids, pd.Series(cleaned.ledger.reasons), task.path("exclusions.csv"))
    write_csv(pd.DataFrame(cleaned.ledger.flow), task.path("flow.csv"))


def _named(arrays: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _measure(task: Task, joined: Joined, recipe: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    """Geography on the model's own plane, with the layers that it was fitted with."""
    from epiclust.prepare.places import place_rows
    from epiclust.spatial.geography import unpack_shapes

    if task.settings["geometry"] is None:
        raise InputError("The model has features that are measured on the map. Give the new rows a `geometry`.")
    shapes = load_table(task, "geometry") if "geometry" in task.inputs else None
    places, _ = place_rows(
        Columns(joined, recipe["variables"]), task.settings["geometry"], shapes, recipe["plane"]["crs"]
    )
    if places.crs != recipe["plane"]["crs"]:
        raise InputError("The model was fitted on a plane without a coordinate system. Give `metres_per_unit`.")
    places.layers = {name: unpack_shapes(packed) for name, packed in _named(arrays, "layer_").items()}
    return places.measure
