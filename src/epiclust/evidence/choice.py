"""The rules that choose the method and k, and give the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit
from epiclust.evidence.agreement import weighted_rand
from epiclust.evidence.contest import MOST_GROUPS, GroupTest
from epiclust.evidence.verdict import Decision, MethodChoice, MethodReason, Reason, Replication, Verdict
from epiclust.methods import MODELS, PLAIN_METHOD, ColumnKind

CLEARLY_CLOSER = 0.1
SAME_GROUPS = 0.95
# Kass and Raftery's "not worth more than a bare mention".
ICL_TIE = 2
FURTHER_LIMITS = (10, 16)


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """The evidence on one k of one method. In `index` (the method's own) and `icl`, larger is better.

    `tested`: enough nulls were fitted. `separate`: every two clusters have a real gap between them.
    `deep`: so are those gaps. `distinct`: the clusters are stable too. `divided`: a gap shows groups by itself.
    """

    k: int
    index: float | None = None
    icl: float | None = None
    tested: bool = False
    separate: bool = False
    deep: bool = False
    distinct: bool = False
    divided: bool = False
    replication: Replication | None = None

    @property
    def reproducible(self) -> bool:
        return self.replication is not None and self.replication.reproducible


def methods_to_fit(columns: ColumnKind, test: GroupTest | None) -> tuple[str, ...]:
    """For `auto`, the preferred first."""
    return (PLAIN_METHOD,) if _against_a_model(columns, test) else (MODELS[columns], PLAIN_METHOD)


def _against_a_model(columns: ColumnKind, test: GroupTest | None) -> MethodReason | None:
    if test is None:
        return "untested"
    # Without groups a model has nothing to find, and k-means cuts most evenly.
    if not test.found:
        return "no_groups"
    # A Gaussian mixture would sit on the ties.
    return "coarse" if columns == "measurements" and test.coarse else None


def choose_method(
    fits: Mapping[str, Mapping[int, Fit]], columns: ColumnKind, test: GroupTest | None, weights: Floats
) -> MethodChoice:
    """The model among `fits`, unless k-means finds the test's very groups, or comes clearly closer to them."""
    model = next((method for method in fits if method != PLAIN_METHOD), None)
    if test is None or model is None:
        reason = _against_a_model(columns, test) or "unfitted"
        return MethodChoice(method=PLAIN_METHOD, reason=reason, columns=columns, agreement={})
    agreement = {}
    for method, by_k in fits.items():
        labels = by_k[min(by_k, key=lambda k: abs(k - test.groups))].labels
        agreement[method] = round(weighted_rand(labels[test.rows], test.labels, weights[test.rows]), 2)
    if agreement[PLAIN_METHOD] >= SAME_GROUPS:
        return MethodChoice(method=PLAIN_METHOD, reason="same_groups", columns=columns, agreement=agreement)
    if agreement[PLAIN_METHOD] > agreement[model] + CLEARLY_CLOSER:
        return MethodChoice(method=PLAIN_METHOD, reason="closer", columns=columns, agreement=agreement)
    return MethodChoice(method=model, reason="suits", columns=columns, agreement=agreement)


def decide(candidates: Sequence[Candidate], test: GroupTest | None, index_is_named: bool = False) -> Decision:
    """With `index_is_named`, the user chose the index, and nothing overrules it."""
    ordered = sorted(candidates, key=lambda one: one.k)
    found = test is not None and test.found
    # Shares crowd into the corners of their simplex, which opens gaps that the nulls do not have.
    gaps_count = found or test is None or not test.shares
    has_groups = found or (gaps_count and any(one.divided for one in ordered))
    is_tested = test is not None or any(one.tested for one in ordered)
    proposed = _proposed(ordered, None if index_is_named else test)
    reason: Reason
    if len(ordered) == 1 or index_is_named:
        chosen, reason = proposed[0], "only" if len(ordered) == 1 else "named_index"
    elif has_groups:
        chosen, reason = _among_groups(ordered, *proposed, test)
    elif is_tested:
        chosen, reason = _along_continuum(ordered, proposed[0])
    else:
        chosen, reason = proposed
    verdict: Verdict = "none" if is_tested else "untested"
    if has_groups:
        verdict = "supported" if chosen.distinct else "weak"
    reached = max(chosen.k, proposed[0].k) if found else chosen.k
    # Too few clusters merge groups now one way and now another, so deep gaps point further even if unstable.
    at_edge = reached == ordered[-1].k or (has_groups and ordered[-1].deep)
    return Decision(verdict, chosen.k, reason, at_edge=len(ordered) > 1 and at_edge)


def further_ks(decision: Decision, largest: int) -> tuple[int, ...]:
    """What to add to the default range. Ever finer cuts of a continuum reproduce, so it is extended only once.

    Where no cut reproduces, the best of more would only be the luckiest.
    """
    if not decision.at_edge or decision.verdict == "untested" or decision.reason == "most_replicable":
        return ()
    limits = FURTHER_LIMITS[:1] if decision.verdict == "none" else FURTHER_LIMITS
    limit = next((limit for limit in limits if limit > largest), largest)
    return tuple(range(largest + 1, limit + 1))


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


def _among_groups(
    ordered: list[Candidate], proposed: Candidate, reason: Reason, test: GroupTest | None
) -> tuple[Candidate, Reason]:
    """Merging real groups leaves the gaps open, so gaps give the least k. Overlapping groups can add to it."""
    clear = [one for one in ordered if one.distinct or (one.separate and one.reproducible and one.k <= proposed.k)]
    if not clear:
        return proposed, reason
    # A mixture also gains by splitting a skewed group, so the test, which takes skew out, has to count more too.
    counts_more = test is not None and test.groups > min(clear[-1].k, MOST_GROUPS - 1)
    is_confirmed = proposed.separate or (proposed.reproducible and counts_more)
    if reason == "groups" and is_confirmed and proposed.k > clear[-1].k:
        return proposed, reason
    return clear[-1], "gaps"


def _along_continuum(ordered: list[Candidate], proposed: Candidate) -> tuple[Candidate, Reason]:
    if reproducible := [one for one in ordered if one.reproducible]:
        return reproducible[-1], "finest_reproducible"
    if scored := [(one.replication.score, one) for one in ordered if one.replication is not None]:
        if ordered[0].k == 1:
            return ordered[0], "none_reproducible"
        return max(scored, key=lambda pair: pair[0])[1], "most_replicable"
    return proposed, "index"
