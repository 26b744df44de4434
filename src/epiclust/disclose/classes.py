"""What may be passed on of a mixture's classes.

An estimate in which rows count by their probabilities is all but a total over the class's members. So it is shown
only where the audit would show that total, and is rounded until four people could not be told from it.
"""

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.disclose.audit import FEWEST
from epiclust.disclose.cells import Cells, Grouping
from epiclust.disclose.pooling import pool_levels
from epiclust.disclose.rounding import rounded, unit_above
from epiclust.disclose.tables import hide
from epiclust.estimate.classes import Classes, Responses
from epiclust.estimate.groups import Groups
from epiclust.estimate.variables import Variable
from epiclust.evidence.class_fits import ClassFit, ClassTable

_FINEST_PROBABILITY = 0.01
_SHOWN = ["item", "answer", "label", "measure", "group", "estimate", "standardised", "suppressed"]


def release_classes(table: ClassTable, exact: Responses, groups: Groups, grouping: Grouping, cells: Cells) -> Classes:
    """`groups` are the pooled ones."""
    pooled = [exact.probabilities[:, np.array(numbers) - 1].sum(axis=1) for numbers in groups.numbers]
    responses = Responses(items=pool_levels(exact.items), weights=exact.weights, probabilities=np.column_stack(pooled))
    items = [
        _item(responses, variable, grouping, cells)
        for variable in responses.items.variables
        if not variable.is_location
    ]
    units = _probability_unit(np.bincount(grouping.index))
    posteriors = rounded(responses.posteriors(grouping.index), units[:, None])
    return Classes(
        # Rows that the fit left out are fewer than five, and would show in the exact size.
        table=ClassTable([_fit(fit, cells.size) for fit in table.fits], cells.size, table.is_sampled),
        items=pd.concat(items, ignore_index=True) if items else pd.DataFrame(columns=_SHOWN),
        posteriors=np.where(grouping.shown[:, None], posteriors, np.nan),
    )


def _probability_unit(rows: Floats | pd.Series | int) -> Floats:
    return unit_above(np.maximum(FEWEST / np.asarray(rows), _FINEST_PROBABILITY))


def _fit(exact: ClassFit, size: int) -> ClassFit:
    """The sizes of classes at other ks are not audited, so none is given."""
    assert exact.smallest_share is not None and exact.smallest_rows is not None
    share = float(rounded(exact.smallest_share, _probability_unit(size)))
    is_few = min(exact.smallest_rows, exact.smallest_share * size) < FEWEST
    return ClassFit(
        k=exact.k,
        model=exact.model,
        loglik=round(exact.loglik),
        parameters=exact.parameters,
        uncertainty=round(exact.uncertainty),
        entropy=None if exact.entropy is None else round(exact.entropy, 2),
        smallest_share=None if is_few else share,
        smallest_rows=None,
        restarts=exact.restarts,
        test=exact.test,
    )


def _item(responses: Responses, variable: Variable, grouping: Grouping, cells: Cells) -> pd.DataFrame:
    values = responses.items[variable.name][1]
    exact = responses.estimates(variable, values)
    level, group = (exact[column].to_numpy(np.int64) for column in ("level", "group"))
    if variable.kind == "number":
        unit = unit_above(np.maximum(FEWEST * exact["spread"] / exact["effective_rows"], exact["sway"]))
    else:
        unit = _probability_unit(exact["effective_rows"])
    estimate = rounded(exact["estimate"], unit)
    moved = (estimate - exact["estimate"]) / exact["overall_spread"].replace(0, 1)
    table = exact.assign(estimate=estimate, standardised=rounded(exact["standardised"] + moved, 0.01))
    shown = cells.shown(variable, values, grouping)
    table["standardised"] = table["standardised"].where(shown[level, -1] & (variable.kind == "number"))
    # Where no member has a value, the estimate rests on whichever other rows come nearest to the class.
    is_of_many = exact["effective_rows"].to_numpy() >= FEWEST
    return hide(table, shown[level, group] & is_of_many, ["estimate", "standardised"])[_SHOWN]
