"""Puts new rows in the clusters of a saved model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.fitted import Partition
from epiclust.artifacts.saved_model import SavedModel, SavedRecipe, read_model, with_prefix
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.names import find
from epiclust.parameters.placement import Placement
from epiclust.parameters.preparing import AssignParameters
from epiclust.parameters.tables import LOOKUP, POLYGONS, Joining, Population, TableSteps
from epiclust.prepare.cleaning import Fitted, clean
from epiclust.prepare.coding import apply_coding
from epiclust.prepare.columns import Columns
from epiclust.prepare.joining import join_tables
from epiclust.prepare.joins import Joined
from epiclust.prepare.long_rows import LongRows
from epiclust.prepare.long_tables import renamed
from epiclust.prepare.shaping import shaped
from epiclust.report.csv_files import write_csv, write_exclusions, write_flow
from epiclust.table import Table


def run(
    parameters: AssignParameters,
    *,
    output: Path,
    model: Partition | Path,
    tables: Mapping[str, Table],
    shapes: Table | None = None,
) -> None:
    saved = read_model(model) if isinstance(model, Path) else model.model
    recipe = saved.recipe | {"survey": None}
    joined = _joined(parameters.joining, dict(tables), recipe)
    measure = _measure(joined, saved, parameters.placement, shapes) if recipe["placement"] else None
    columns = Columns(joined, recipe["variables"], measure)
    columns.codes_are_text = saved.codes_are_text
    imputers = {
        part: found for part in ("items", "features") if (found := with_prefix(saved.fitted, f"imputer_{part}_"))
    }
    seen = {code["name"]: code["seen"] for code in saved.codes if "seen" in code}
    done = clean(columns, recipe, recipe["items"], Fitted(recipe["levels"], imputers, recipe["adjustments"], seen))
    order, names = np.argsort(done.rows), [code["name"] for code in saved.codes]
    values = done.values[order][:, [done.names.index(name) for name in names]]
    x, blocks = apply_coding(values, saved.codes)
    if unusable := blocks[~(np.isfinite(x) | np.isnan(values)[:, blocks]).all(axis=0)].tolist():
        raise InputError(
            f"{columns.where(names[unusable[0]])} has values that the model's transform cannot take. Filter them out."
        )
    procedure = Procedure(saved.method, (), som=saved.som)
    labels = procedure.assign(saved.model, x)
    each = np.column_stack(
        [procedure.deviations(saved.model, x, np.full(len(x), label))[0] for label in range(len(saved.fences))]
    )
    assignments = {
        joined.ids.name: joined.ids.to_numpy()[done.rows[order]],
        saved.analysis: saved.numbers[labels],
        "distance": np.where(labels >= 0, each[np.arange(len(x)), labels], np.nan),
        "far_from_every_cluster": (each > saved.fences).all(axis=1),
    }
    write_csv(pd.DataFrame(assignments), output / "assignments.csv")
    write_exclusions(joined.ids, pd.Series(done.ledger.reasons), output / "exclusions.csv")
    write_flow(done.ledger.flow, output / "flow.csv")


def _joined(plan: Joining, tables: dict[str, Table], recipe: SavedRecipe) -> Joined:
    """Long tables are shaped here, where the model's variables are known."""
    variables = recipe["variables"]
    for entry in plan.tables:
        table = tables[entry.input]
        if steps := entry.steps if entry.steps.reshapes else _models_steps(table, entry.steps, recipe):
            if entry.counting:
                from epiclust.prepare.counting import in_polygons

                table = in_polygons(table, tables[f"{entry.input}_{POLYGONS}"], entry.counting, steps.id)
            numbered = table.mapped(lambda frame: frame.set_axis(frame.index + 1))
            lookup = tables.get(f"{entry.input}_{LOOKUP}")
            tables[entry.input] = shaped(numbered, steps, variables, lookup, recipe["summaries"])
    population = Population.of(recipe["filters"][: recipe["population_filters"]], variables)
    return join_tables(replace(plan, population=population), tables)


def _models_steps(table: Table, own: TableSteps, recipe: SavedRecipe) -> TableSteps | None:
    """For a long table that is given by its path alone: the steps of the model's table that had such columns."""
    key = own.id and find(own.id, table.frame.columns)
    if not key or own.rename:
        return None
    for steps in recipe["tables"]:
        made = [name for name in recipe["summaries"] if not find(name, steps.names)]
        is_long = table.frame[key].dropna().duplicated().any() or (
            steps.summaries and not any(find(name, table.frame.columns) for name in made)
        )
        if is_long and steps.reshapes and all(find(old, table.frame.columns) for old in steps.rename):
            rows = LongRows(renamed(table, steps.rename, key), recipe["variables"])
            if steps.names and rows.can_compute(steps.names):
                return replace(steps, id=own.id, totals=own.totals)
    return None


def _measure(
    joined: Joined, saved: SavedModel, placement: Placement | None, shapes: Table | None
) -> Callable[..., Floats]:
    """Geography on the model's own plane, with the layers that it was fitted with."""
    from epiclust.prepare.places import locate_rows
    from epiclust.shapes import unpack_shapes

    if placement is None:
        raise InputError("The model has features that are measured on the map. Give the new rows a `geometry`.")
    places = locate_rows(Columns(joined, saved.recipe["variables"]), placement, shapes, saved.recipe["crs"]).geography
    if places.crs != saved.recipe["crs"]:
        raise InputError("The model was fitted on a plane without a coordinate system. Give `metres_per_unit`.")
    places.layers = {name: unpack_shapes(packed) for name, packed in with_prefix(saved.fitted, "layer_").items()}
    return places.measure
