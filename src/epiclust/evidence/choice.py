"""The rules that choose the method and k, and give the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.evidence.contrasts import Contrast
from epiclust.evidence.verdict import ALPHA, LEAST_Z
from epiclust.evidence.groups import GroupTest
from epiclust.evidence.mixtures import MOST_GROUPS
from epiclust.evidence.replication import Replication, weighted_rand

Verdict = Literal["supported", "weak", "none", "untested"]
Columns = Literal["measurements", "amounts", "categories", "mixed"]
Reason = Literal["only", "named_index", "gaps", "groups", "index", "finest_reproducible", "most_replicable"]

PLAIN_METHOD = "kmeans"
MODELS: dict[Columns, str] = {
    "measurements": "gmm",
    "amounts": "two_part",
    "categories": "latent_class",
    "mixed": "mixed",
}
CLEARLY_CLOSER = 0.1
SAME_GROUPS = 0.95
NEARLY_EMPTY = 0.25
# Kass and Raftery's "not worth more than a bare mention".
ICL_TIE = 2
FURTHER_LIMITS = (10, 16)


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """The evidence on one k of one method. In `index` (the method's own) and `icl`, larger is better.

    `tested`: enough nulls were fitted. `separate`: every two clusters have a real gap between them.
    `distinct`: those gaps are deep and the clusters stable. `divided`: the widest gap `is_nearly_empty`.
    """

    k: int
    index: float | None = None
    icl: float | None = None
    tested: bool = False
    separate: bool = False
    distinct: bool = False
    divided: bool = False
    replication: Replication | None = None

    @property
    def reproducible(self) -> bool:
        return self.replication is not None and self.replication.reproducible


@dataclass(frozen=True)
class Decision:
    """`at_edge` says that the evidence points to the largest k tried, so that a larger one may be better."""

    verdict: Verdict
    k: int
    reason: Reason
    at_edge: bool


@dataclass(frozen=True)
class MethodChoice:
    """`agreement` holds, for each method, its agreement with the test's groups, at the k nearest their number."""

    method: str
    agreement: dict[str, float]


def is_nearly_empty(gap: Contrast) -> bool:
    """Whether a gap shows groups by itself. A bend or a corner in a continuum opens shallower ones."""
    return gap.p <= ALPHA and gap.observed >= LEAST_Z and gap.ratio <= NEARLY_EMPTY * min(1, gap.null_ratio)


def methods_to_fit(columns: Columns, test: GroupTest | None) -> tuple[str, ...]:
    """For `auto`, the preferred first. Without groups a model has nothing to find, and k-means cuts most evenly."""
    if test is None or not test.found:
        return (PLAIN_METHOD,)
    # A Gaussian mixture would sit on the ties.
    if columns == "measurements" and test.coarse:
        return (PLAIN_METHOD,)
    return MODELS[columns], PLAIN_METHOD


def choose_method(fits: Mapping[str, Mapping[int, Fit]], test: GroupTest | None, weights: Floats) -> MethodChoice:
    """The first method of `fits`, unless k-means finds the test's very groups, or another comes clearly closer."""
    preferred = next(iter(fits))
    if test is None or not test.found:
        return MethodChoice(preferred, {})
    agreement = {}
    for method, by_k in fits.items():
        labels = by_k[min(by_k, key=lambda k: abs(k - test.groups))].labels
        agreement[method] = weighted_rand(labels[test.rows], test.labels, weights[test.rows])
    if agreement.get(PLAIN_METHOD, 0) >= SAME_GROUPS:
        return MethodChoice(PLAIN_METHOD, agreement)
    closest = max(agreement, key=lambda method: agreement[method])
    is_clear = agreement[closest] > agreement[preferred] + CLEARLY_CLOSER
    return MethodChoice(closest if is_clear else preferred, agreement)


def decide(candidates: Sequence[Candidate], test: GroupTest | None, index_is_named: bool = False) -> Decision:
    """With `index_is_named`, the user chose the index, and nothing overrules it."""
    ordered = sorted(candidates, key=lambda one: one.k)
    found = test is not None and test.found
    # Shares crowd into the corners of their simplex, which opens gaps that the nulls do not have.
    gaps_count = found or test is None or not test.shares
    has_groups = found or (gaps_count and any(one.divided for one in ordered))
    proposed = _proposed(ordered, None if index_is_named else test)
    reason: Reason
    if len(ordered) == 1 or index_is_named:
        chosen, reason = proposed[0], "only" if len(ordered) == 1 else "named_index"
    elif has_groups:
        chosen, reason = _among_groups(ordered, *proposed)
    else:
        chosen, reason = _along_continuum(ordered, proposed[0])
    verdict: Verdict = "none" if test is not None or any(one.tested for one in ordered) else "untested"
    if has_groups:
        verdict = "supported" if chosen.distinct else "weak"
    reached = max(chosen.k, proposed[0].k) if found else chosen.k
    return Decision(verdict, chosen.k, reason, at_edge=len(ordered) > 1 and reached == ordered[-1].k)


def further_ks(decision: Decision, largest: int) -> tuple[int, ...]:
    """What to add to the default range. Ever finer cuts of a continuum reproduce, so it is extended only once."""
    limits = FURTHER_LIMITS if decision.verdict in ("supported", "weak") else FURTHER_LIMITS[:1]
    limit = next((limit for limit in limits if limit > largest), largest)
    return tuple(range(largest + 1, limit + 1)) if decision.at_edge else ()


def _proposed(ordered: list[Candidate], test: GroupTest | None) -> tuple[Candidate, Reason]:
    # On coarse columns a group is far from normal, and mixtures count too many.
    if test is not None and test.found and not test.coarse:
        # ICL alone would merge groups that overlap much. Needing every group that the test has tells no number.
        fewest = test.fewest_groups if test.fewest_groups < MOST_GROUPS else 1
        if with_icl := [(one.icl, one) for one in ordered if one.icl is not None and one.k >= fewest]:
            best = max(icl for icl, _ in with_icl)
            return [one for icl, one in with_icl if icl >= best - ICL_TIE][-1], "groups"
        # The test's largest number stands for that many or more.
        if test.groups < MOST_GROUPS or ordered[-1].k <= MOST_GROUPS:
            return min(ordered, key=lambda one: abs(one.k - test.groups)), "groups"
    indexed = [(one.index, one) for one in ordered if one.index is not None]
    return max(indexed, key=lambda pair: pair[0], default=(0, ordered[0]))[1], "index"


def _among_groups(ordered: list[Candidate], proposed: Candidate, reason: Reason) -> tuple[Candidate, Reason]:
    """Merging real groups leaves the gaps open, so gaps give the least k. Overlapping groups can add to it."""
    clear = [one for one in ordered if one.distinct or (one.separate and one.reproducible and one.k <= proposed.k)]
    is_confirmed = reason == "groups" and (proposed.reproducible or proposed.separate)
    if not clear or (is_confirmed and proposed.k > clear[-1].k):
        return proposed, reason
    return clear[-1], "gaps"


def _along_continuum(ordered: list[Candidate], proposed: Candidate) -> tuple[Candidate, Reason]:
    if reproducible := [one for one in ordered if one.reproducible]:
        return reproducible[-1], "finest_reproducible"
    if scored := [(one.replication.score, one) for one in ordered if one.replication is not None]:
        return max(scored, key=lambda pair: pair[0])[1], "most_replicable"
    return proposed, "index"
