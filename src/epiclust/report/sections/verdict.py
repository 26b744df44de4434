"""The verdict and the choice of k, in sentences."""

from epiclust.evidence.verdict import FEWEST_NULLS, STABLE, Evidence
from epiclust.report.wording import sentences

HEADLINES = {
    "supported": "Supported",
    "weak": "Weak evidence",
    "none": "No evidence at this sample size",
    "untested": "Not tested",
}
_INDICES = {
    "davies_bouldin": "lowest Davies–Bouldin index",
    "silhouette": "highest mean silhouette",
    "bic": "best BIC",
    "icl": "best ICL",
    "stability": "highest mean bootstrap stability",
}


def why_this_k(evidence: Evidence) -> str:
    k, index, preferred = evidence.k, _INDICES[evidence.choice.index], evidence.choice.preferred
    if len(evidence.by_k) == 1:
        reason = f"k = {k} is the only number of clusters that was fitted."
    elif preferred is None:
        reason = f"k = {k} is the smallest tried, as none could be said to have the {index}."
    elif preferred == k:
        reason = f"k = {k} has the {index} of the {len(evidence.by_k)} values of k tried."
    else:
        stable = "are stable and " if evidence.by_k[k].is_stable else ""
        reason = (
            f"k = {k} is the largest number at which all clusters {stable}lie further apart than in "
            f"data without clusters, which outweighs the {index}, at k = {preferred}."
        )
    unfitted = ", ".join(map(str, evidence.unfitted))
    return sentences(reason, unfitted and f"No model could be fitted with k = {unfitted}.")


def explanation(evidence: Evidence) -> str:
    if evidence.ground == "untested":
        stability = _stability(evidence) if evidence.bootstraps and evidence.k > 1 else None
        return sentences("Whether the clusters are real was not tested.", _obstacle(evidence), stability)
    if evidence.k == 1:
        return sentences(_opening(evidence), "With k = 1 all rows are in one group.")
    return sentences(_opening(evidence), _gap(evidence), _stability(evidence))


def _opening(evidence: Evidence) -> str:
    more_distinct, comparison = (
        "The clusters are more distinct than chance would make them",
        evidence.by_k[evidence.k].tested,
    )
    match evidence.ground:
        case "distinct":
            return "The clusters are distinct and stable."
        case "sometimes_missed":
            return "The clusters lie clearly apart, though the method misses them in some resamples."
        case "shallow":
            return f"{more_distinct}, but the gap between them is shallow."
        case "unstable":
            doubt = "they are not all stable" if evidence.bootstraps else "their stability is unknown"
            return f"{more_distinct}, but {doubt}."
        case "at_another_k":
            other = max(k for k, found in evidence.by_k.items() if found.is_well_separated)
            return f"The data hold distinct clusters at k = {other}, but not at k = {evidence.k}."
        case "partial" if comparison:
            return (
                f"A gap divides some clusters from the rest (p = {comparison.widest.p:.3g}), "
                "but others run into each other."
            )
    use = ", though the partition can still serve to segment a continuum" if evidence.k > 1 else ""
    return f"There is no evidence at this sample size of distinct clusters{use}."


def _obstacle(evidence: Evidence) -> str:
    needed = f"The test takes at least {FEWEST_NULLS} simulated data sets without clusters"
    if evidence.nulls < FEWEST_NULLS:
        return f"{needed}, and `evidence.nulls` is {evidence.nulls}."
    if evidence.k == 1:
        return "No partition into two or more clusters could be compared with data without clusters."
    comparison = evidence.by_k[evidence.k].comparison
    fitted = comparison.nulls if comparison else 0
    return f"{needed}, and {fitted} of the {evidence.nulls} could be fitted. Try a smaller k or a simpler model."


def _gap(evidence: Evidence) -> str:
    comparison = evidence.by_k[evidence.k].comparison
    assert comparison is not None
    gap, compared = comparison.narrowest, sum(bool(found.comparison) for found in evidence.by_k.values())
    allowance = ", allowing for the choice of k" if compared > 1 else ""
    where = "Between the closest two"
    if evidence.rows_used < evidence.rows_in_all:
        where = f"In a random sample of {evidence.rows_used:,} rows, between the closest two"
    return (
        f"{where} clusters, the density of rows {_density(gap.ratio, ' of the lower peak')}, "
        f"and in {comparison.nulls} similar data sets simulated without clusters "
        f"it typically {_density(gap.null_ratio)} (p = {gap.p:.3g}{allowance})."
    )


def _density(ratio: float, of_what: str = "") -> str:
    if ratio >= 0.995:
        return "does not fall"
    return (f"falls to {ratio:.0%}" if ratio >= 0.01 else "falls below 1%") + of_what


def _stability(evidence: Evidence) -> str:
    least = evidence.by_k[evidence.k].stability.least
    if not evidence.bootstraps:
        return "The evidence on stability was not gathered."
    if least is None:
        return f"Most of the {evidence.bootstraps} bootstrap samples could not be fitted."
    return (
        f"Over {evidence.bootstraps} bootstrap samples the least stable cluster has a mean Jaccard "
        f"similarity of {int(least * 100) / 100:.2f}, where {STABLE} or more counts as stable."
    )
