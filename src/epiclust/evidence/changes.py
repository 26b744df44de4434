"""What becomes of a partition when something about the analysis changes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["variable", "coding", "seed", "ties"]


class Change(NamedTuple):
    """`ari` is the adjusted Rand index between the fitted partition and the one after the change."""

    kind: Kind
    name: str
    ari: float


@dataclass(frozen=True, kw_only=True)
class AtBound:
    """What changes when every suppressed value is put at one end of its interval."""

    bound: str
    ari: float
    moved: int
    moved_suppressed: int
    outliers: int
    outliers_kept: int
