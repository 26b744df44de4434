"""The verdict, the advice, and the choice of the method and k, in sentences."""

from collections.abc import Iterator
from contextlib import contextmanager

from epiclust.artifacts.exhibits import Paragraph
from epiclust.evidence.contest import LEAST_P
from epiclust.evidence.verdict import REPRODUCIBLE, SPLITS, STABLE, Evidence, MethodChoice, Verdict
from epiclust.methods import METHODS, MODELS, PLAIN_METHOD, ColumnKind
from epiclust.parameters.fitting import FEWEST_NULLS
from epiclust.report.sheet import Sheet
from epiclust.report.wording import sentences

# The headline and the advice, by the verdict and by whether the partition is reproducible, if that is known.
_READINGS: dict[tuple[Verdict, bool | None], tuple[str, str]] = {
    ("supported", True): ("Distinct groups, reproducible", "Report these clusters as groups."),
    ("supported", False): (
        "Distinct groups, not reproducible",
        "Do not interpret these clusters, since half of the sample would give others: try a smaller k or more rows.",
    ),
    ("weak", True): (
        "Overlapping groups, reproducible",
        "Report these clusters as groups that overlap, and treat each row's membership as a matter of probability.",
    ),
    ("weak", False): (
        "Overlapping groups, not reproducible",
        "There are groups, but do not interpret these clusters as those groups: try another k or method, or more rows.",
    ),
    ("weak", None): (
        "Groups, replication not tested",
        "Before you interpret any clusters, test them with `evidence.bootstraps` above 0 and k above 1.",
    ),
    ("none", True): (
        "No groups, but a reproducible cut",
        "Use these clusters as segments of a continuum, like age bands, and not as natural kinds.",
    ),
    ("none", False): (
        "No groups, and not reproducible",
        "Do not interpret these clusters, since another sample would give others: describe the continuum instead.",
    ),
    ("none", None): ("No groups", "Describe the continuum, and do not take any cut through it for natural kinds."),
    ("untested", True): (
        "Reproducible, groups not tested",
        "Use these clusters as segments, and do not call them groups until that has been tested.",
    ),
    ("untested", False): (
        "Not reproducible, groups not tested",
        "Do not interpret these clusters, since another sample would give others.",
    ),
    ("untested", None): ("Not tested", "Gather the evidence before you interpret any clusters."),
}
_INDICES = {
    "davies_bouldin": "lowest Davies–Bouldin index",
    "silhouette": "highest mean silhouette",
    "bic": "best BIC",
    "icl": "best ICL",
    "stability": "highest mean bootstrap stability",
}
_COLUMNS: dict[ColumnKind, str] = {
    "measurements": "measurements",
    "amounts": "amounts with many zeros",
    "categories": "categories",
    "mixed": "of several kinds",
}


def headline(evidence: Evidence) -> str:
    return _READINGS[evidence.verdict, evidence.reproducible][0]


def advice(evidence: Evidence) -> str:
    if evidence.k == 1 and evidence.verdict == "none":
        return "Analyse the rows as one population."
    return _READINGS[evidence.verdict, evidence.reproducible][1]


@contextmanager
def outcomes_of(sheet: Sheet, evidence: Evidence) -> Iterator[None]:
    """Outcomes that are added inside this block stay out of the key findings if the partition does not reproduce."""
    exhibits = sheet.exhibits
    findings_before, items_before = len(exhibits.findings), len(exhibits.items)
    yield
    if evidence.reproducible is False and len(exhibits.items) > items_before:
        del exhibits.findings[findings_before:]
        sheet.finding("These clusters do not reproduce, so their outcomes are not among the key findings.")
        caution = "These clusters do not reproduce, so the differences below should not be interpreted."
        exhibits.items.insert(items_before, Paragraph(section="outcomes", text=caution))


def why_this_method(choice: MethodChoice | None) -> str | None:
    if choice is None:
        return None
    opening = f"The method was chosen automatically: {_named(choice.method)}"
    match choice.reason:
        case "untested":
            return f"{opening}, the simplest, since the test for groups was not made."
        case "no_groups":
            return f"{opening}, the simplest, since no mixture fits better than a continuum."
        case "coarse":
            return f"{opening}, since a Gaussian mixture would follow the ties in features with few values."
    model = MODELS[choice.columns]
    if choice.reason == "unfitted":
        return f"{opening}, since {_named(model)} could not be fitted."
    reason = {
        "same_groups": "it is the simplest and finds the groups that the test found",
        "closer": "it comes clearly closer to the groups that the test found",
        "suits": f"there are groups and the features are {_COLUMNS[choice.columns]}",
    }[choice.reason]
    return (
        f"{opening}, since {reason}. The adjusted Rand index with the test's groups is "
        f"{choice.agreement[PLAIN_METHOD]:.2f} for k-means and "
        f"{choice.agreement[model]:.2f} for {_named(model)}."
    )


def _named(method: str) -> str:
    title = METHODS[method].title
    return title if method == PLAIN_METHOD else f"a {title}"


def why_this_k(evidence: Evidence) -> str:
    unfitted = ", ".join(map(str, evidence.unfitted))
    return sentences(
        f"k = {evidence.k} {_reason_for_k(evidence)}.",
        f"The evidence pointed to the edge of the default range, so k was tried up to {evidence.added[-1]}."
        if evidence.added
        else None,
        _edge(evidence),
        unfitted and f"No model could be fitted with k = {unfitted}.",
    )


def _reason_for_k(evidence: Evidence) -> str:
    index, tried = _INDICES[evidence.index], f"of the {len(evidence.by_k)} values of k tried"
    match evidence.decision.reason:
        case "only":
            return "was the only candidate for the number of clusters"
        case "gaps":
            return "is the largest number that the gaps between the clusters bear out"
        case "groups" if evidence.by_k[evidence.k].icl is not None:
            return "is the number of groups that the test for groups and the ICL point to"
        case "groups":
            return f"is the nearest, {tried}, to the number of groups that the test for groups found"
        case "finest_reproducible":
            return f"gives the finest partition that reproduces, {tried}"
        case "most_replicable":
            return f"replicates best {tried}, though none is reproducible"
        case "none_reproducible":
            return "was kept, since there are no groups and no partition reproduces"
    if evidence.by_k[evidence.k].score(evidence.index) is None:
        return f"is the smallest tried, as none could be said to have the {index}"
    return f"has the {index} {tried}"


def _edge(evidence: Evidence) -> str | None:
    if not evidence.decision.at_edge:
        return None
    if evidence.decision.reason == "finest_reproducible":
        return "It is the largest tried, and a finer cut may reproduce too."
    if evidence.decision.reason == "most_replicable":
        return "It is the largest tried."
    return f"The evidence points to the largest k tried, {max(evidence.by_k)}, so a larger one may do better."


def explanation(evidence: Evidence) -> str:
    if evidence.k == 1:
        return sentences(_groups(evidence), "With k = 1 all rows are in one group.")
    return sentences(_groups(evidence), _separation(evidence), _replication(evidence), _stability(evidence))


def _groups(evidence: Evidence) -> str:
    contest = evidence.contest
    if evidence.verdict == "untested":
        return sentences("Whether there are groups was not tested.", _obstacle(evidence))
    if gap := evidence.dividing_gap:
        return (
            f"A deep gap divides the rows: their density {_density(gap.ratio, ' of the lower peak')}, and in "
            f"similar data without clusters it typically {_density(gap.null_ratio)} (p = {gap.p:.3g})."
        )
    none = "There is no evidence at this sample size of groups"
    if contest is None:
        return f"{none}: no gap is deep enough to show them, and mixtures could not be compared with continua."
    p = f"p ≤ {LEAST_P}" if contest.p <= LEAST_P else f"p = {contest.p:.2g}"
    where = f"in a sample of {contest.rows:,} rows, " if contest.rows < evidence.rows_in_all else ""
    if contest.found:
        return f"There are groups: {where}a mixture fits better than any skewed, bounded or curved continuum ({p})."
    return f"{none}: {where}no mixture fits clearly better than a continuum ({p})."


def _obstacle(evidence: Evidence) -> str:
    needed = f"The test takes at least {FEWEST_NULLS} simulated data sets without clusters"
    if evidence.nulls < FEWEST_NULLS:
        return f"{needed}, and `evidence.nulls` is {evidence.nulls}."
    if evidence.k == 1:
        return "No partition into two or more clusters could be compared with data without clusters."
    comparison = evidence.by_k[evidence.k].comparison
    fitted = comparison.nulls if comparison else 0
    return f"{needed}, and {fitted} of the {evidence.nulls} could be fitted. Try a smaller k or a simpler model."


def _separation(evidence: Evidence) -> str | None:
    if evidence.verdict not in ("supported", "weak"):
        return None
    chosen = evidence.by_k[evidence.k]
    distinct = [k for k, found in evidence.by_k.items() if found.is_supported and not chosen.is_supported]
    elsewhere = f"At k = {max(distinct)} the clusters are distinct." if distinct else None
    if chosen.comparison and not chosen.tested:
        return sentences("Too few data sets without clusters could be fitted to test the gaps at this k.", elsewhere)
    if chosen.tested is None or not chosen.is_separate:
        return sentences("The closest two clusters run into each other.", elsewhere)
    gap = chosen.tested.narrowest
    where = "Between the closest two"
    if evidence.rows_used < evidence.rows_in_all:
        where = f"In a random sample of {evidence.rows_used:,} rows, between the closest two"
    measured = (
        f"{where} clusters, the density of rows {_density(gap.ratio, ' of the lower peak')}, "
        f"and in {chosen.tested.nulls} similar data sets simulated without clusters "
        f"it typically {_density(gap.null_ratio)} (p = {gap.p:.3g})."
    )
    return sentences(measured, None if chosen.is_well_separated else "That gap is shallow.", elsewhere)


def _replication(evidence: Evidence) -> str | None:
    found = evidence.replication
    if found is None:
        return None
    rows = f" of {evidence.rows_used:,} sampled rows" if evidence.rows_used < evidence.rows_in_all else ""
    return (
        f"Fits to independent halves{rows} agree at an adjusted Rand index of {found.score:.2f} ({found.low:.2f} to "
        f"{found.high:.2f} over {SPLITS} splits), where {REPRODUCIBLE} or more counts as reproducible."
    )


def _density(ratio: float, of_what: str = "") -> str:
    if ratio >= 0.995:
        return "does not fall"
    return (f"falls to {ratio:.0%}" if ratio >= 0.01 else "falls below 1%") + of_what


def _stability(evidence: Evidence) -> str:
    least = evidence.by_k[evidence.k].stability.least
    if not evidence.bootstraps:
        return "The evidence on replication and stability was not gathered."
    if least is None:
        return f"Most of the {evidence.bootstraps} bootstrap samples could not be fitted."
    return (
        f"Over {evidence.bootstraps} bootstrap samples the least stable cluster has a mean Jaccard "
        f"similarity of {int(least * 100) / 100:.2f}, where {STABLE} or more counts as stable."
    )
