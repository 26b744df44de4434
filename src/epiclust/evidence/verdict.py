"""The evidence on an analysis, and the standards that it is held to."""

from dataclasses import dataclass
from typing import Literal

from epiclust.evidence.contrasts import Comparison, Contrast
from epiclust.evidence.stability import Stability
from epiclust.methods import ColumnKind
from epiclust.parameters.fitting import ALPHA, FEWEST_NULLS

LEAST_Z = 1.5
DEEP_RATIO = 2 / 3
EMPTY_RATIO = 0.1
NEARLY_EMPTY = 0.25
STABLE = 0.75
FAIRLY_STABLE = 0.6
SPLITS = 10
REPRODUCIBLE = 0.7

Verdict = Literal["supported", "weak", "none", "untested"]
Reason = Literal[
    "only", "named_index", "gaps", "groups", "index", "finest_reproducible", "most_replicable", "none_reproducible"
]
MethodReason = Literal["untested", "no_groups", "coarse", "unfitted", "same_groups", "closer", "suits"]


@dataclass(frozen=True)
class Replication:
    """The mean agreement over the splits, from 0 to 1, and its least and greatest."""

    score: float
    low: float
    high: float

    @property
    def reproducible(self) -> bool:
        return self.score >= REPRODUCIBLE


@dataclass(frozen=True)
class AtK:
    """The evidence on one partition. An index is None where it is undefined. `gap` is the narrowest one's z."""

    stability: Stability
    comparison: Comparison | None
    deep_is_enough: bool = False
    gap: float | None = None
    replication: Replication | None = None
    davies_bouldin: float | None = None
    silhouette: float | None = None
    calinski_harabasz: float | None = None
    bic: float | None = None
    icl: float | None = None

    @property
    def tested(self) -> Comparison | None:
        """The comparison, if enough nulls could be fitted for it to count."""
        return self.comparison if self.comparison and self.comparison.nulls >= FEWEST_NULLS else None

    @property
    def is_separate(self) -> bool:
        return self.tested is not None and _is_real(self.tested.narrowest)

    @property
    def is_well_separated(self) -> bool:
        return self.tested is not None and self.is_separate and _is_deep(self.tested.narrowest)

    @property
    def dividing_gap(self) -> Contrast | None:
        """A gap that shows groups by itself. A bend or a corner in a continuum opens shallower ones."""
        if self.tested is None:
            return None
        if _is_real(self.tested.widest) and _is_deep(self.tested.widest, NEARLY_EMPTY):
            return self.tested.widest
        return self.tested.narrowest if self.deep_is_enough and self.is_well_separated else None

    @property
    def is_supported(self) -> bool:
        if self.tested is None or not self.is_well_separated:
            return False
        # Among many noise features a method can miss, in some resamples, a gap that is plainly there.
        is_empty = _is_deep(self.tested.narrowest, EMPTY_RATIO)
        return (self.stability.least or 0) >= (FAIRLY_STABLE if is_empty else STABLE)

    def score(self, index: str) -> float | None:
        """Higher is better."""
        value = self.stability.mean if index == "stability" else getattr(self, index)
        return -value if value is not None and index == "davies_bouldin" else value


@dataclass(frozen=True)
class Decision:
    """`at_edge` says that the evidence points to the largest k tried, so that a larger one may be better."""

    verdict: Verdict
    k: int
    reason: Reason
    at_edge: bool


@dataclass(frozen=True, kw_only=True)
class MethodChoice:
    """What `auto` took. `agreement` has each method's with the test's groups, at the k nearest their number."""

    method: str
    reason: MethodReason
    columns: ColumnKind
    agreement: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Contest:
    """What a `GroupTest` says of no single row."""

    found: bool
    p: float
    groups: int
    rows: int


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """`bootstraps` and `nulls` are the numbers asked for, which are drawn only where they can count or are shown.

    `unfitted` lists the values of k that could not be fitted, and `added` those tried beyond the default range.
    """

    by_k: dict[int, AtK]
    decision: Decision
    index: str
    contest: Contest | None
    bootstraps: int
    nulls: int
    rows_used: int
    rows_in_all: int
    unfitted: list[int]
    added: tuple[int, ...] = ()

    @property
    def k(self) -> int:
        return self.decision.k

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def replication(self) -> Replication | None:
        return self.by_k[self.k].replication

    @property
    def reproducible(self) -> bool | None:
        return None if self.replication is None else self.replication.reproducible

    @property
    def dividing_gap(self) -> Contrast | None:
        """The gap that shows groups, where the contest does not."""
        if self.verdict not in ("supported", "weak") or (self.contest and self.contest.found):
            return None
        gaps = [one.dividing_gap for one in self.by_k.values() if one.dividing_gap]
        return min(gaps, key=lambda gap: (gap.p, gap.ratio))

    @property
    def p(self) -> float | None:
        """That of the test on which the verdict rests."""
        if gap := self.dividing_gap:
            return gap.p
        if self.contest:
            return self.contest.p
        comparison = self.by_k[self.k].comparison
        return comparison.narrowest.p if comparison else None


def _is_real(gap: Contrast) -> bool:
    """The floor on z keeps data that are merely flatter than the nulls from counting as having a gap."""
    return gap.p <= ALPHA and gap.observed >= LEAST_Z


def _is_deep(gap: Contrast, most: float = DEEP_RATIO) -> bool:
    """With thousands of rows a slight misfit of the null is significant, so the gap must also be large."""
    return gap.ratio <= most * min(1, gap.null_ratio)
