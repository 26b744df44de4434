"""From coded rows to one chosen partition."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from epiclust.arrays import Floats, Ints, Singles
from epiclust.artifacts.coded import Coded
from epiclust.artifacts.saved_model import SavedModel
from epiclust.cluster.fit import Fit, Scores
from epiclust.estimate.models import SomSummary
from epiclust.evidence.changes import AtBound, Change
from epiclust.evidence.components import Components
from epiclust.evidence.contest import GroupTest
from epiclust.evidence.verdict import Evidence, MethodChoice
from epiclust.methods import Options

if TYPE_CHECKING:
    from epiclust.cluster.procedure import Procedure


@dataclass(frozen=True, kw_only=True)
class TrainedMap:
    """`units` has each row's unit. The other arrays are by unit."""

    summary: SomSummary
    codebook: Floats
    positions: Floats
    u_matrix: Floats
    hits: Ints
    units: Ints


@dataclass(frozen=True)
class GroupSearch:
    """None where the rows are too few for the test, or no mixture could be fitted."""

    test: GroupTest | None


@dataclass(frozen=True)
class Fits:
    """`choice` is there under `method: auto`."""

    procedure: "Procedure"
    by_k: dict[int, Fit]
    choice: MethodChoice | None = None


@dataclass(frozen=True, kw_only=True)
class Picked(Coded, Fits):
    """The method that `auto` took. Each method has its own coding, so this stands in for both artifacts."""


@dataclass(frozen=True, kw_only=True)
class Partition:
    """The chosen clusters, by row. `numbers` run from 1 for the largest, with 0 for the residual group.

    `drivers` has a row for each outlier. `untrained` are the numbers without the self-organising map.
    `doubtful_outliers` counts the rows that are outliers at only some of their suppressed values.
    `further` has the fits at every k if the range grew, and `components` the continuum if there are no groups.
    """

    method: str
    options: Options
    features: list[str]
    numbers: Ints
    distances: Floats
    outliers: np.ndarray
    drivers: Ints
    doubtful_outliers: int
    probabilities: Floats | None
    tree: Floats | None
    untrained: Ints | None
    untrained_ari: float | None
    evidence: Evidence
    choice: MethodChoice | None
    further: dict[int, Fit]
    components: Components | None
    jaccard: list[float | None]
    scores: dict[int, Scores]
    sensitivity: list[Change]
    bounds: list[AtBound]
    model: SavedModel


@dataclass(frozen=True)
class Patterns:
    """None where the places are too few or too many for the nearness test."""

    by_reach: Singles | None
