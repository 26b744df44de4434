"""Tables to complete rows of features, with a reason for every row that is left out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.cleaned import Cleaned
from epiclust.errors import InputError
from epiclust.parameters.preparing import CleanParameters
from epiclust.prepare.cleaning import Cleaning, clean
from epiclust.prepare.columns import Bound, Columns
from epiclust.prepare.joining import join_tables
from epiclust.prepare.joins import unmatched_ids
from epiclust.prepare.questionnaire import read_items
from epiclust.table import Table

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located

_FEWEST_ROWS = 5
_ENDS: tuple[Bound, Bound] = ("low", "high")


def run(
    parameters: CleanParameters,
    *,
    tables: Mapping[str, Table],
    items: Table | None = None,
    located: "Located | None" = None,
) -> Cleaned:
    recipe, joined = parameters.recipe, join_tables(parameters.joining, tables)
    measure = located.places.measure if located else None
    asked = read_items(items, recipe["questionnaire"]["scales"]) if items and recipe["questionnaire"] else []
    columns = Columns(joined, recipe["variables"], measure)
    done = clean(columns, recipe, asked)
    if len(done.rows) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(done.rows)} rows are left, too few to cluster. Check the filters and the features' gaps."
        )

    def at(bound: Bound) -> Floats:
        fitted = replace(done.fitted, imputers=dict(done.fitted.imputers))
        again = clean(Columns(joined, recipe["variables"], measure, bound), recipe, asked, fitted)
        # A row that the bound would exclude keeps its middle value, so that the same rows are compared.
        found = pd.DataFrame(again.values, again.rows).reindex(done.rows).to_numpy()
        return np.where(np.isnan(found), done.values, found)

    suppressed = columns.suppressed[done.rows]
    return Cleaned(
        names=done.names,
        values=done.values,
        rows=done.rows,
        weights=_weights(done),
        bounds={bound: at(bound) for bound in _ENDS if suppressed.any()},
        nominal=[name for name in done.names if columns.in_file(name).is_nominal],
        named=[name for name in done.names if columns.has_named_codes(name)],
        gaps=done.gaps,
        imputed=done.imputed,
        suppressed=suppressed,
        extremes=done.extremes,
        flow=done.ledger.flow,
        group_features=done.group_features,
        recipe={
            **recipe,
            "id": parameters.joining.id,
            "items": asked,
            "levels": done.fitted.levels,
            "adjustments": done.fitted.adjustments,
            "summaries": list(joined.summaries),
            "tables": [table.steps for table in parameters.joining.tables],
            "placement": located.placement if located else None,
            "crs": located.places.crs if located else None,
        },
        fitted=_fitted_arrays(done, located),
        id_name=str(joined.ids.name),
        ledger=pd.DataFrame({"id": joined.ids, "reason": pd.array(done.ledger.reasons, dtype="str")}),
        eligible=done.eligible,
        fitting_weights=columns.weights,
        design=done.design,
        food_groups={str(name): amounts.to_numpy() for name, amounts in done.groups.items()},
        unmatched=pd.concat([unmatched_ids(joined.ids[:0], "", ""), *joined.unmatched], ignore_index=True),
    )


def _weights(done: Cleaning) -> Floats:
    """With a mean of one, and rounded to single precision, so that their unit cannot tip a tie."""
    weights = done.design.weights[done.rows] if done.design else np.ones(len(done.rows))
    rounded = (weights / weights.mean()).astype(np.float32).astype(np.float64)
    return rounded / rounded.mean()


def _fitted_arrays(done: Cleaning, located: "Located | None") -> dict[str, np.ndarray]:
    arrays = {
        f"imputer_{part}_{name}": array
        for part, imputer in done.fitted.imputers.items()
        for name, array in imputer.items()
    }
    if located:
        from epiclust.shapes import pack_shapes

        arrays |= {f"layer_{name}": pack_shapes(layer) for name, layer in located.places.layers.items()}
    return arrays
