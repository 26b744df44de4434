"""Every input row's place, and the layers round them."""

from dataclasses import dataclass

import pandas as pd

from epiclust.parameters.placement import Placement
from epiclust.spatial.geography import Geography


@dataclass(frozen=True, kw_only=True)
class Located:
    """`unmatched` lists the rows without a shape, and the shapes without a row."""

    places: Geography
    placement: Placement
    notes: list[str]
    unmatched: pd.DataFrame
