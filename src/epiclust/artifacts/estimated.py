"""Numbers for the report. `disclose` makes a second set of the same types for people, without the row-level parts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Scores
from epiclust.estimate.classes import Classes, Responses
from epiclust.estimate.clusters import ByCluster, Members
from epiclust.estimate.groups import Groups
from epiclust.estimate.loadings import Loadings
from epiclust.estimate.models import CodedFeature, Plane, SomSummary, TreeTop, UnitMap
from epiclust.estimate.overview import Correlations, Histogram
from epiclust.estimate.replication import Replication
from epiclust.estimate.study import Attrition, Study
from epiclust.estimate.surroundings import Buffer
from epiclust.estimate.survival_tables import SurvivalCurves
from epiclust.evidence.changes import AtBound, Change
from epiclust.evidence.components import Components
from epiclust.evidence.verdict import Evidence, MethodChoice
from epiclust.methods import METHODS, Options
from epiclust.parameters.preparing import Coding
from epiclust.prepare.ledger import Step

# A count, or where it is hidden, which end it lies at.
Count = int | Literal["few", "nearly all"]
CONFIDENT = 0.8


@dataclass(frozen=True, kw_only=True)
class Overview:
    """The data before any clustering. `labels` and `gaps` are by variable, and `unmatched` by file and problem."""

    flow: list[Step]
    labels: dict[str, str]
    features: list[str]
    headline_outcome: str | None
    covariates: list[str]
    is_weighted: bool
    gaps: dict[str, Count]
    imputed: Count
    suppressed: Count
    unplaced: Count
    unmatched: list[tuple[str, str, Count]]
    notes: list[str]
    extremes: list[str]
    correlations: Correlations | None
    before_and_after: pd.DataFrame | None
    non_consumers: pd.DataFrame | None
    histograms: list[Histogram]
    exposure_odds: pd.DataFrame | None
    associations: list[tuple[list[str], pd.DataFrame]]


@dataclass(frozen=True, kw_only=True)
class Description:
    """`rows` are the analysed rows' positions in the input. `table` has their variables, as they are exported.

    `intervals` has, for each variable that depends on a suppressed value, each row's value at the two ends.
    """

    overview: Overview
    study: Study
    attrition: Attrition
    rows: Ints
    intervals: dict[str, Floats]
    table: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """How an analysis was fitted, and the evidence for it. Nothing here is of single rows."""

    method: str
    options: Options
    is_contiguous: bool
    features: list[str]
    coding: Coding
    is_by_location: bool
    som: SomSummary | None
    untrained_ari: float | None
    evidence: Evidence
    choice: MethodChoice | None
    jaccard: list[float | None]
    scores: dict[int, Scores]
    sensitivity: list[Change]

    @property
    def title(self) -> str:
        method = METHODS[self.method]
        model = f" ({self.scores[self.evidence.k]['model']})" if method.model_sentence else ""
        return f"{method.title}{model}{' on a self-organising map' if self.som else ''}"


@dataclass(frozen=True, kw_only=True)
class Findings:
    """One analysis. `outlier_features` counts the outliers by their main feature, and `unsure` the rows whose
    probability of being in their cluster is below `CONFIDENT`. The standardised differences of the `transformed`
    features are on the scale that was clustered.
    """

    fitting: Fitting
    clusters: ByCluster
    transformed: list[str]
    curves: list[SurvivalCurves]
    corrected: pd.DataFrame | None
    added_value: pd.DataFrame | None
    coded: list[CodedFeature]
    outlier_features: dict[str, int]
    doubtful_outliers: Count
    unsure: Count | None
    classes: Classes | None
    bounds: list[AtBound]
    unit_map: UnitMap | None
    tree: TreeTop | None
    plane: Plane | None
    loadings: Loadings | None
    layer_distances: pd.DataFrame | None
    buffer: Buffer | None


@dataclass(frozen=True, kw_only=True)
class Painted:
    """What a map shows of an analysis, by row or by square. A square of no clear group has one past the last."""

    index: Ints
    flagged: np.ndarray
    untrained: tuple[Groups, Ints] | None


@dataclass(frozen=True, kw_only=True)
class RowsBehind:
    """What the findings were computed from, by row, for the gate and for the files that list rows.

    `reasons` has a phrase for each outlier. `leaves` are rows that stand for the leaves of the `tree`.
    """

    members: Members
    untrained: tuple[Groups, Ints] | None
    reasons: list[str]
    transformed: dict[str, Floats]
    risky: dict[str, np.ndarray]
    responses: Responses | None
    tree: Floats | None
    leaves: Ints | None
    metres: dict[str, Floats]
    sides: Ints | None
    components: Components | None

    @property
    def painted(self) -> Painted:
        return Painted(index=self.members.index, flagged=self.members.flagged, untrained=self.untrained)


@dataclass(frozen=True)
class Estimates:
    findings: Findings
    rows: RowsBehind
    replication: Replication | None


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """`pairs` and `by_k` have adjusted Rand indices. The rest is of the consensus."""

    pairs: pd.DataFrame
    by_k: pd.DataFrame
    clusters: int
    unanimous: Count
    confidence: float

    @property
    def wide(self) -> pd.DataFrame:
        """Pairs × k, and a last row with the mean of the pairs that have every k, if any do."""
        wide = self.by_k.pivot_table("ari", "analyses", "k", sort=False).sort_index(axis=1)
        wide.loc["Mean"] = (wide.dropna() if len(wide.dropna()) else wide).mean()
        return wide

    @property
    def best_k(self) -> int | None:
        """Where the analyses agree most, if they share several."""
        return int(self.wide.loc["Mean"].idxmax()) if self.by_k["k"].nunique() > 1 else None


@dataclass(frozen=True, kw_only=True)
class Compared:
    """`numbers` and `confidence` are each row's in the consensus."""

    agreement: Agreement
    numbers: Ints
    confidence: Floats
