"""Puts new rows in the clusters of a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.names import find
from epiclust.prepare.cleaning import Fitted, clean
from epiclust.prepare.coding import apply_coding
from epiclust.prepare.columns import Columns
from epiclust.prepare.joins import Joined
from epiclust.prepare.long_rows import LongRows
from epiclust.prepare.long_tables import renamed
from epiclust.read.models import read_model
from epiclust.report.csv_files import write_csv, write_exclusions
from epiclust.settings.table_steps import LOOKUP, Joining, Population, TableSteps
from epiclust.stages.shaping import shaped
from epiclust.stages.stored_tables import join_stored, load_table, load_tables
from epiclust.stages.task import Task
from epiclust.table import Table


def run(task: Task) -> None:
    path = task.inputs["evaluate"] / "model.npz" if "evaluate" in task.inputs else Path(task.files["model"])
    model, arrays = read_model(path)
    recipe = model["recipe"] | {"survey": None}
    joined = _joined(task, recipe)
    columns = Columns(joined, recipe["variables"], _measure(task, joined, recipe, arrays) if recipe["plane"] else None)
    columns.codes_are_text = model["format_version"] > 1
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


def _joined(task: Task, recipe: Mapping[str, Any]) -> Joined:
    """Long tables are shaped here, where the model's variables are known."""
    plan, tables, variables = Joining.from_json(task.settings["joining"]), load_tables(task), recipe["variables"]
    for entry in plan.tables:
        table = tables[entry.input]
        steps = entry.steps if entry.steps.reshapes else _models_steps(table, entry.steps, recipe)
        if steps:
            lookup = tables.get(f"{entry.input}_{LOOKUP}")
            numbered = table.mapped(lambda frame: frame.set_axis(frame.index + 1))
            tables[entry.input] = shaped(numbered, steps, variables, lookup, recipe.get("summaries", ()))
    population = Population.of(recipe["filters"][: recipe["population_filters"]], variables)
    return join_stored(replace(plan, population=population), tables)


def _models_steps(table: Table, own: TableSteps, recipe: Mapping[str, Any]) -> TableSteps | None:
    """For a long table that is given by its path alone: the steps of the model's table that had such columns."""
    key = own.id and find(own.id, table.frame.columns)
    if not key or own.rename:
        return None
    for steps in map(TableSteps.from_json, recipe.get("tables", ())):
        made = [name for name in recipe["summaries"] if not find(name, steps.names)]
        is_long = table.frame[key].dropna().duplicated().any() or (
            steps.summaries and not any(find(name, table.frame.columns) for name in made)
        )
        if is_long and steps.reshapes and all(find(old, table.frame.columns) for old in steps.rename):
            rows = LongRows(renamed(table, steps.rename, key), recipe["variables"])
            if steps.names and rows.can_compute(steps.names):
                return replace(steps, id=own.id, totals=own.totals)
    return None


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
