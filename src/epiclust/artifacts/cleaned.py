"""The complete rows of features that all of a dataset's analyses share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.artifacts.saved_model import SavedRecipe
from epiclust.prepare.design import SurveyDesign
from epiclust.prepare.extremes import Extreme
from epiclust.prepare.ledger import Step

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Cleaned:
    """`values` has a column for each of `names`, and a row for each of `rows`, which are positions in the input.

    `bounds` has the values again with suppressed ones at their low and high ends, if there are any. `nominal` and
    `named` list the features whose codes the files call unordered, or name. `recipe` and `fitted` go into saved models.
    """

    names: list[str]
    values: Floats
    rows: Ints
    weights: Floats
    bounds: dict[str, Floats]
    nominal: list[str]
    named: list[str]
    gaps: list[int]
    imputed: int
    suppressed: np.ndarray
    extremes: list[Extreme]
    flow: list[Step]
    group_features: list[str]
    recipe: SavedRecipe
    fitted: dict[str, np.ndarray]
    # The rest spans all the input rows. `ledger` has each one's `id`, and the `reason` if it was left out.
    id_name: str
    ledger: "pd.DataFrame"
    eligible: np.ndarray
    fitting_weights: Floats
    design: SurveyDesign | None
    food_groups: dict[str, Floats]
    unmatched: "pd.DataFrame"
