"""A survey's weights, strata and primary units."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.errors import InputError
from epiclust.parameters.tables import CYCLE
from epiclust.parameters.variables import SurveyColumns
from epiclust.prepare.ledger import Ledger

if TYPE_CHECKING:
    from epiclust.prepare.columns import Columns


class SurveyDesign(NamedTuple):
    """Over all input rows. A stratum or unit that is unknown is −1."""

    weights: Floats
    strata: Ints | None
    units: Ints | None


def survey_weights(columns: "Columns", survey: SurveyColumns) -> Floats:
    columns.exempt([survey["weight"], survey["strata"], survey["units"]])
    return np.nan_to_num(columns.numbers(survey["weight"])) * columns.joined.weight_share


def survey_design(columns: "Columns", survey: SurveyColumns, weights: Floats, ledger: Ledger) -> SurveyDesign:
    if (weights < 0).any() or not (weights[ledger.kept] > 0).any():
        problem = "has negative weights" if (weights < 0).any() else "has no weight above zero"
        raise InputError(
            f"{columns.where(survey['weight'])} {problem}. "
            "Check that it is the sampling weight, and its `missing` codes."
        )
    ledger.exclude("Zero or missing survey weight", weights == 0)
    for name in filter(None, (survey["strata"], survey["units"])):
        if columns.values(name)[ledger.kept].isna().any():
            raise InputError(
                f"{columns.where(name)} is missing for rows with a weight. Fill it in, or filter them out."
            )

    def codes(*names: str | None) -> Ints | None:
        nesting = [columns.values(name) for name in names if name]
        return nesting[0].groupby(nesting).ngroup().fillna(-1).to_numpy(np.int64) if nesting else None

    # Cycles are separate samples, even where they number their strata alike.
    cycle = CYCLE if np.ndim(columns.joined.weight_share) else None
    units = codes(cycle, survey["strata"], survey["units"]) if survey["units"] else None
    return SurveyDesign(weights, codes(cycle, survey["strata"]), units)
