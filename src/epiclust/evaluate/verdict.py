"""The rules that choose k and give the verdict, and the sentences that explain them."""

from dataclasses import dataclass
from typing import Any

from epiclust.errors import InputError
from epiclust.evaluate.comparison import Comparison, Contrast

ALPHA = 0.05
FEWEST_NULLS = round(1 / ALPHA) - 1
LEAST_Z = 1.5
DEEP_RATIO = 2 / 3
EMPTY_RATIO = 0.1
STABLE = 0.75
FAIRLY_STABLE = 0.6

INDICES = {
    "davies_bouldin": "lowest Davies–Bouldin index",
    "silhouette": "highest mean silhouette",
    "bic": "best BIC",
    "icl": "best ICL",
    "stability": "highest mean bootstrap stability",
}


@dataclass(frozen=True)
class Findings:
    """`rows` holds the indices and the stability for each k."""

    rows: dict[int, dict[str, Any]]
    comparisons: dict[int, Comparison]
    bootstraps: int
    nulls: int
    rows_used: int
    rows_in_all: int

    def is_tested(self, k: int) -> bool:
        return k in self.comparisons and self.comparisons[k].nulls >= FEWEST_NULLS

    def is_separate(self, k: int) -> bool:
        return self.is_tested(k) and _is_real(self.comparisons[k].narrowest)

    def is_well_separated(self, k: int) -> bool:
        return self.is_separate(k) and _is_deep(self.comparisons[k].narrowest)

    def is_partly_separated(self, k: int) -> bool:
        return self.is_tested(k) and _is_real(gap := self.comparisons[k].widest) and _is_deep(gap)

    def is_stable(self, k: int, least: float = STABLE) -> bool:
        return (self.rows[k]["least_stable"] or 0) >= least

    def is_supported(self, k: int) -> bool:
        if not self.is_well_separated(k):
            return False
        # Among many noise features a method can miss, in some resamples, a gap that is plainly there.
        is_empty = _is_deep(self.comparisons[k].narrowest, EMPTY_RATIO)
        return self.is_stable(k, FAIRLY_STABLE if is_empty else STABLE)


def _is_real(gap: Contrast) -> bool:
    """The floor on z keeps data that are merely flatter than the nulls from counting as having a gap."""
    return gap.p <= ALPHA and gap.observed >= LEAST_Z


def _is_deep(gap: Contrast, most: float = DEEP_RATIO) -> bool:
    """With thousands of rows a slight misfit of the null is significant, so the gap must also be large."""
    return gap.ratio <= most * min(1, gap.null_ratio)


def choose_k(findings: Findings, index: str, scores: dict[int, float | None], may_overrule: bool) -> tuple[int, str]:
    """The k that `index` prefers, unless the null comparison may overrule it and does; and the reason."""
    ks = sorted(scores)
    if len(ks) == 1:
        return ks[0], f"k = {ks[0]} is the only number of clusters that was fitted."
    sign = -1 if index == "davies_bouldin" else 1
    known = {k: sign * score for k in ks if (score := scores[k]) is not None}
    if not known and index in ("bic", "icl"):
        raise InputError(f"This method has no {index.upper()}. Choose k by davies_bouldin or silhouette.")
    if not known:
        return ks[0], f"k = {ks[0]} is the smallest tried, as none could be said to have the {INDICES[index]}."
    preferred = max(known, key=lambda k: known[k])
    # Merging real clusters leaves the gaps open and splitting one closes a gap, so the largest k is right.
    clear = [k for k in ks if findings.is_supported(k)]
    if not clear and not findings.is_separate(preferred):
        clear = [k for k in ks if findings.is_well_separated(k)]
    if may_overrule and clear and clear[-1] != preferred:
        stable = "are stable and " if findings.is_stable(clear[-1]) else ""
        return clear[-1], (
            f"k = {clear[-1]} is the largest number at which all clusters {stable}lie further apart than in "
            f"data without clusters, which outweighs the {INDICES[index]}, at k = {preferred}."
        )
    return preferred, f"k = {preferred} has the {INDICES[index]} of the {len(ks)} values of k tried."


def judge(findings: Findings, k: int) -> tuple[str, str]:
    """The verdict on the partition into k clusters, and two or three sentences that explain it."""
    elsewhere = [other for other in findings.rows if other != k and findings.is_well_separated(other)]
    if not (findings.is_tested(k) or (k == 1 and any(map(findings.is_tested, findings.rows)))):
        stability = f" {_stability(findings, k)}" if findings.bootstraps and k > 1 else ""
        return "untested", f"Whether the clusters are real was not tested. {_obstacle(findings, k)}{stability}"
    if findings.is_supported(k):
        outcome, opening = "supported", "The clusters are distinct and stable."
        if not findings.is_stable(k):
            opening = "The clusters lie clearly apart, though the method misses them in some resamples."
    elif findings.is_separate(k):
        flaw = "the gap between them is shallow"
        if findings.is_well_separated(k):
            flaw = "they are not all stable" if findings.bootstraps else "their stability is unknown"
        outcome, opening = "weak", f"The clusters are more distinct than chance would make them, but {flaw}."
    elif elsewhere:
        outcome = "weak"
        opening = f"The data hold distinct clusters at k = {elsewhere[-1]}, but not at k = {k}."
    elif findings.is_partly_separated(k):
        outcome = "weak"
        opening = (
            f"A gap divides some clusters from the rest (p = {findings.comparisons[k].widest.p:.3g}), "
            "but others run into each other."
        )
    else:
        outcome, opening = "none", "There is no evidence at this sample size of distinct clusters"
        opening += "." if k == 1 else ", though the partition can still serve to segment a continuum."
    if k == 1:
        return outcome, f"{opening} With k = 1 all rows are in one group."
    return outcome, f"{opening} {_gap(findings, k)} {_stability(findings, k)}"


def _obstacle(findings: Findings, k: int) -> str:
    needed = f"The test takes at least {FEWEST_NULLS} simulated data sets without clusters"
    if findings.nulls < FEWEST_NULLS:
        return f"{needed}, and `evidence.nulls` is {findings.nulls}."
    if k == 1:
        return "No partition into two or more clusters could be compared with data without clusters."
    fitted = findings.comparisons[k].nulls if k in findings.comparisons else 0
    return f"{needed}, and {fitted} of the {findings.nulls} could be fitted. Try a smaller k or a simpler model."


def _gap(findings: Findings, k: int) -> str:
    gap = findings.comparisons[k].narrowest
    allowance = ", allowing for the choice of k" if len(findings.comparisons) > 1 else ""
    where = "Between the closest two"
    if findings.rows_used < findings.rows_in_all:
        where = f"In a random sample of {findings.rows_used:,} rows, between the closest two"
    return (
        f"{where} clusters, the density of rows {_density(gap.ratio)}, "
        f"and in {findings.comparisons[k].nulls} similar data sets simulated without clusters "
        f"it typically {_density(gap.null_ratio, brief=True)} (p = {gap.p:.3g}{allowance})."
    )


def _density(ratio: float, brief: bool = False) -> str:
    if ratio >= 0.995:
        return "does not fall"
    share = f"falls to {ratio:.0%}" if ratio >= 0.01 else "falls below 1%"
    return share if brief else f"{share} of the lower peak"


def _stability(findings: Findings, k: int) -> str:
    least = findings.rows[k]["least_stable"]
    if not findings.bootstraps:
        return "The evidence on stability was not gathered."
    if least is None:
        return f"Most of the {findings.bootstraps} bootstrap samples could not be fitted."
    return (
        f"Over {findings.bootstraps} bootstrap samples the least stable cluster has a mean Jaccard "
        f"similarity of {int(least * 100) / 100:.2f}, where {STABLE} or more counts as stable."
    )
