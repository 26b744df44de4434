"""Tables to complete rows of features, with a reason for every row that is left out."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from epiclust.errors import InputError
from epiclust.evaluate.privacy import SMALLEST_COUNT
from epiclust.prepare.cleaning import Cleaned, Fitted, clean
from epiclust.prepare.columns import Bound, Columns
from epiclust.prepare.questionnaire import read_items
from epiclust.settings.table_steps import Joining
from epiclust.stages.stored_tables import load_joined, load_table
from epiclust.stages.task import Task


def run(task: Task) -> None:
    recipe, joined = task.settings, load_joined(task)
    measure: Callable[..., Any] | None = None
    layers, plane = {}, None
    if "places" in task.inputs:
        from epiclust.stages.stored_places import load_places

        places = load_places(task)
        measure, plane = (
            places.measure,
            {"crs": places.crs, "columns": task.read("places", "places")["geometry"]},
        )
        layers = {name: array for name, array in task.load("places", "places").items() if name.startswith("layer_")}
    items = read_items(load_table(task, "items"), recipe["questionnaire"]["scales"]) if recipe["questionnaire"] else []
    columns = Columns(joined, recipe["variables"], measure)
    cleaned = clean(columns, recipe, items)
    rows = cleaned.rows
    if len(rows) < SMALLEST_COUNT:
        raise InputError(
            f"Only {len(rows)} rows are left, too few to cluster. Check the filters and the features' gaps."
        )

    def at(bound: Bound) -> np.ndarray | None:
        if not columns.suppressed[rows].any():
            return None
        fitted = Fitted(cleaned.fitted.levels, dict(cleaned.fitted.imputers), cleaned.fitted.adjustments)
        again = clean(Columns(joined, recipe["variables"], measure, bound), recipe, items, fitted)
        # A row that the bound would exclude keeps its middle value, so that the same rows are compared.
        found = pd.DataFrame(again.values, again.rows).reindex(rows).to_numpy()
        return np.where(np.isnan(found), cleaned.values, found)

    design = {f"design_{name}": array for name, array in cleaned.design.items()}
    groups = cleaned.groups.to_numpy() if items else None
    task.save(
        "features",
        **{
            "values": cleaned.values,
            "rows": rows,
            "weights": _weights(cleaned),
            "eligible": cleaned.eligible,
            "fitting_weights": columns.weights,
        },
        **{"low": at("low"), "high": at("high"), "suppressed": columns.suppressed[rows], "groups": groups},
        **design,
    )
    pd.DataFrame({"id": joined.ids, "reason": pd.array(cleaned.ledger.reasons, dtype="str")}).to_parquet(
        task.path("ids.parquet")
    )
    if joined.unmatched:
        pd.concat(joined.unmatched).to_parquet(task.path("unmatched.parquet"), index=False)
    about = {
        "names": cleaned.names,
        "levels": cleaned.fitted.levels,
        "id": joined.ids.name,
        "flow": cleaned.ledger.flow,
    }
    about |= {
        "gaps": cleaned.gaps,
        "imputed": cleaned.imputed,
        "groups": list(cleaned.groups),
        "group_features": cleaned.group_features,
        "extremes": cleaned.extremes,
        "nominal": [name for name in cleaned.names if columns.in_file(name).is_nominal],
        "named": [name for name in cleaned.names if columns.has_named_codes(name)],
    }
    task.write("clean", about)
    task.write(
        "recipe",
        {key: recipe[key] for key in recipe if key != "joining"}
        | {"adjustments": cleaned.fitted.adjustments, "summaries": list(joined.summaries)}
        | {"tables": [asdict(table.steps) for table in Joining.from_json(recipe["joining"]).tables]}
        | {"items": items, "levels": cleaned.fitted.levels, "plane": plane, "id": recipe["joining"]["id"]},
    )
    imputers = {
        f"imputer_{part}_{name}": array
        for part, imputer in cleaned.fitted.imputers.items()
        for name, array in imputer.items()
    }
    task.save("recipe", **imputers, **layers)


def _weights(cleaned: Cleaned) -> np.ndarray:
    """With a mean of one, and rounded to single precision, so that their unit cannot tip a tie."""
    weights = cleaned.design["weights"][cleaned.rows] if cleaned.design else np.ones(len(cleaned.rows))
    rounded = (weights / weights.mean()).astype(np.float32).astype(np.float64)
    return rounded / rounded.mean()
