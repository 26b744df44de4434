"""The figures behind the verdict: the indices at each k, the models compared, and what moves the result."""

from dataclasses import asdict

import pandas as pd

from epiclust.artifacts.estimated import CONFIDENT, Findings, Fitting, Overview
from epiclust.evidence.verdict import REPRODUCIBLE, SPLITS, AtK, Evidence
from epiclust.methods import Citation
from epiclust.report.plot import evidence as plots
from epiclust.report.sections.verdict import why_this_k, why_this_method
from epiclust.report.sheet import Sheet
from epiclust.report.wording import count_text, in_words, only_first, p_value, sentences

DAVIES_BOULDIN = Citation(
    "Davies and Bouldin 1979", "A cluster separation measure. IEEE Trans Pattern Anal Mach Intell 1:224–227."
)
HENNIG = Citation("Hennig 2007", "Cluster-wise assessment of cluster stability. Comput Stat Data Anal 52:258–271.")
BAUER_CURRAN = Citation(
    "Bauer and Curran 2003",
    "Distributional assumptions of growth mixture models: implications for overextraction of latent trajectory "
    "classes. Psychol Methods 8:338–363.",
)
_HEADINGS = {
    "k": "k",
    "davies_bouldin": "Davies–Bouldin",
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski–Harabasz",
    "bic": "BIC",
    "replication": "Replication",
    "stability": "Stability",
    "least_stable": "Least stable",
    "observed": "Gap",
    "null_mean": "Gap without clusters",
    "p": "p",
}
_OF_THE_GAP = ("null_mean", "null_low", "null_high", "p")
_FOR_ALL_ANALYSES = "evidence"


def add(sheet: Sheet, findings: Findings, overview: Overview) -> None:
    if reason := why_this_method(findings.fitting.choice):
        sheet.text("evidence", reason)
        sheet.finding(reason)
    _by_k(sheet, findings.fitting.evidence)
    _sensitivity(sheet, findings.fitting, overview)
    _suppression(sheet, findings, overview.flow[-1].remaining)
    _mixture(sheet, findings, overview.flow[-1].remaining)
    _methods(sheet, findings.fitting.evidence, overview.is_weighted)


def _row(k: int, found: AtK) -> dict[str, float | None]:
    gap = found.comparison and found.comparison.narrowest
    return {
        "k": k,
        "davies_bouldin": found.davies_bouldin,
        "silhouette": found.silhouette,
        "calinski_harabasz": found.calinski_harabasz,
        "bic": found.bic,
        "stability": found.stability.mean,
        "least_stable": found.stability.least,
        "observed": found.gap,
        **{name: getattr(gap, name, None) for name in _OF_THE_GAP},
        "replication": found.replication.score if found.replication else None,
    }


def _by_k(sheet: Sheet, evidence: Evidence) -> None:
    table = pd.DataFrame([_row(k, found) for k, found in evidence.by_k.items()], dtype=float).astype({"k": int})
    shown = table[list(_HEADINGS)].dropna(axis=1, how="all").rename(columns=_HEADINGS)
    if "p" in shown:
        shown["p"] = table["p"].map(p_value)
    if "Replication" in shown:
        shown["Replication"] = table["replication"].map("{:.2f}".format, na_action="ignore")
    sheet.text("evidence", why_this_k(evidence))
    sheet.finding(why_this_k(evidence))
    several = len(table) > 1
    if plots.indices_to_draw(table):
        caption = sentences(
            "The gap says how far the rows thin out between the closest two clusters."
            if table["observed"].notna().any()
            else None,
            f"Grey bars show its range in {evidence.nulls} data sets with the same spread, skew and "
            "correlation but no clusters."
            if table["null_mean"].notna().any()
            else None,
            "The other indices always favour some k, even in noise. The shaded k is the chosen one."
            if several
            else None,
        )
        title = "The evidence at each k" if several else "The evidence"
        sheet.figure("evidence", "evidence", plots.indices_by_k(table, evidence.k), title=title, caption=caption)
    sheet.table(
        "evidence",
        "evidence",
        table,
        title="The evidence, in figures",
        caption=sentences(
            "The highlighted row is the chosen k." if several else None,
            "Stability is measured there, and wherever it could change the choice."
            if several and evidence.bootstraps
            else None,
        ),
        shown=shown,
        marked=(table["k"] == evidence.k).tolist() if several else (),
    )


def _sensitivity(sheet: Sheet, fitting: Fitting, overview: Overview) -> None:
    changes = fitting.sensitivity
    if not changes:
        return
    if ties := [change.ari for change in changes if change.kind == "ties"]:
        outcome = (
            f"gives clusters that agree with these at an adjusted Rand index of {min(ties):.2f} to {max(ties):.2f}"
        )
        sheet.text(
            "evidence",
            "Breaking ties between equal distances in another order "
            f"{'leaves the clusters as they are' if min(ties) > 0.999 else outcome}. "
            "The order of the rows in the file never matters.",
        )
    named = [
        change._replace(name=overview.labels[change.name]) if change.name in fitting.features else change
        for change in changes
    ]
    caption = sentences(
        "Each row repeats the analysis at the chosen k with one change. At 1 the clusters are the same; "
        "near 0 they are unrelated. What stands at the top decides the result.",
        only_first(plots.MOST_CHANGES, len(changes), "changes"),
    )
    sheet.figure(
        "evidence", "sensitivity", plots.sensitivity_dots(named), title="What moves the result", caption=caption
    )
    sheet.csv("sensitivity", pd.DataFrame(changes))


def _suppression(sheet: Sheet, findings: Findings, rows: int) -> None:
    if not findings.bounds:
        return
    table = pd.DataFrame(map(asdict, findings.bounds))
    headings = ["Bound", "Agreement (ARI)", "Rows that change cluster", "Of which suppressed", "Outliers"]
    caption = sentences(
        "The analysis puts each suppressed value in the middle of its interval. "
        f"Here it is repeated with all of them at the low, and then the high, end ({rows:,} rows).",
        "Counts are rounded down to a multiple of 5." if sheet.is_shared else None,
    )
    shown = table.set_axis([*headings, "Of which outliers before"], axis=1)
    title = "What the suppressed values could change"
    sheet.table("evidence", "suppressed_bounds", table, title=title, caption=caption, shown=shown)
    sheet.finding(
        "With suppressed values at the ends of their intervals, the clusters agree with these at an "
        f"adjusted Rand index of {in_words([format(bound.ari, '.2f') for bound in findings.bounds])}."
    )


def _mixture(sheet: Sheet, findings: Findings, rows: int) -> None:
    fitting = findings.fitting
    if findings.unsure is not None:
        sheet.text(
            "evidence",
            f"Of {rows:,} rows, {count_text(findings.unsure)} have a probability below {CONFIDENT} of belonging to "
            "their cluster. memberships.csv has each row's probabilities.",
        )
    if models := [row for scores in fitting.scores.values() for row in scores.get("table", ())]:
        table, k = pd.DataFrame(models).astype({"bic": float, "icl": float}), fitting.evidence.k
        failed, chosen = int((table["status"] != "ok").sum()), fitting.scores[k]["model"]
        caption = sentences(
            "The letters say whether volume, shape and orientation are equal, variable or (I) along the axes. "
            f"{chosen} was chosen.",
            f"{failed} of {len(table)} fits were singular or collapsed, and are left out." if failed else None,
        )
        figure = plots.bic_lines(table, fitting.options.get("criterion", "bic"), (chosen, k))
        sheet.figure("evidence", "bic", figure, title="The covariance models compared", caption=caption)
        sheet.csv("bic", table)


def _methods(sheet: Sheet, evidence: Evidence, is_weighted: bool) -> None:
    reason, own = why_this_k(evidence), sheet.prefix
    cited = reason.replace("Davies–Bouldin index", f"Davies–Bouldin index ({DAVIES_BOULDIN.key})")
    ks = sorted(evidence.by_k)
    if len(ks) > 1:
        tried = f"from {ks[0]} to {ks[-1]}" if len(ks) == ks[-1] - ks[0] + 1 else f"at {in_words(ks)}"
        sheet.method(f"The number of clusters, k, was tried {tried}.", paragraph=own)
    if evidence.rows_used < evidence.rows_in_all and (evidence.bootstraps or evidence.nulls):
        sample = f"Resampling used a random sample of {evidence.rows_used:,} of the {evidence.rows_in_all:,} rows."
        sheet.method(sample, paragraph=own)
    sheet.method(cited, *([] if cited == reason else [DAVIES_BOULDIN]), paragraph=own)
    if evidence.contest:
        sheet.method(
            f"Mixtures also fit skewed or curved data without groups ({BAUER_CURRAN.key}), so we tested for groups by "
            "comparing the penalised likelihood of mixtures with that of skewed, bounded and curved continua. "
            "Groups were found if a mixture was at least 20 times as likely, or if a deep gap divided the rows.",
            BAUER_CURRAN,
            paragraph=_FOR_ALL_ANALYSES,
        )
    if evidence.replication:
        sheet.method(
            f"Replication is the mean adjusted Rand index between fits to independent halves, over {SPLITS} splits"
            f"{' that keep any primary units whole' if is_weighted else ''}; {REPRODUCIBLE} or more counted as "
            "reproducible.",
            paragraph=_FOR_ALL_ANALYSES,
        )
    if evidence.bootstraps:
        design = ", drawn by the survey design" if is_weighted else ""
        text = f"Stability is the mean Jaccard similarity over {evidence.bootstraps} bootstrap samples{design}"
        sheet.method(f"{text} ({HENNIG.key}).", HENNIG, paragraph=_FOR_ALL_ANALYSES)
    if any(found.comparison for found in evidence.by_k.values()):
        sheet.method(
            f"The gap between clusters was compared with that found by the same procedure in {evidence.nulls} "
            "simulated data sets with the same spread, skew, discreteness and correlation but no clusters.",
            paragraph=_FOR_ALL_ANALYSES,
        )
