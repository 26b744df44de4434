"""What the rows' places have to do with their values."""

from dataclasses import dataclass
from typing import Literal

from epiclust.arrays import Floats, Ints
from epiclust.spatial.autocorrelation import Moran


@dataclass(frozen=True, kw_only=True)
class Field:
    """One variable over the rows that have a place. `moran` is None where it cannot be computed.

    A rate is `per` so many people, and shares its `series` with its other years.
    """

    name: str
    role: Literal["rate", "outcome", "feature"]
    label: str
    values: Floats
    moran: Moran | None
    series: str = ""
    per: float = 1


@dataclass(frozen=True, kw_only=True)
class Autocorrelation:
    """Of the `rows` that have a place, unless too few or too many do. `links` join islands to the nearest place."""

    rows: Ints
    ids: list[str]
    fields: list[Field]
    links: int
