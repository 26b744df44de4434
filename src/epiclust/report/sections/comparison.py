"""A dataset's analyses side by side: their agreement, their consensus and their matched profiles."""

import numpy as np

from epiclust.artifacts.estimated import Agreement, Findings, Overview
from epiclust.methods import Citation
from epiclust.parameters.presenting import Naming
from epiclust.report.naming import legend_of
from epiclust.report.plot import clusters as plots
from epiclust.report.sections.profiles import profile_caption, profile_panels, strongest
from epiclust.report.sheet import Sheet
from epiclust.report.wording import count_text, only_first, sentences

HUBERT = Citation("Hubert and Arabie 1985", "Comparing partitions. J Classif 2:193–218.")
_MOST_COLUMNS = 7


def add(sheet: Sheet, agreement: Agreement, findings: dict[str, Findings], overview: Overview, naming: Naming) -> None:
    caption = sentences(
        "The adjusted Rand index is 1 for the same partition and 0 for unrelated ones. "
        "Methods that disagree are each imposing their own shape.",
        "Near 1 it is rounded down to one decimal." if sheet.is_shared else None,
    )
    shown = agreement.pairs.set_axis(["Analyses", "Clusters", "Adjusted Rand index"], axis=1)
    title = "Agreement between the analyses"
    sheet.table("comparison", "agreement", agreement.pairs, title=title, caption=caption, shown=shown)
    sheet.method(f"Partitions were compared by the adjusted Rand index ({HUBERT.key}).", HUBERT)
    if agreement.best_k:
        _by_k(sheet, agreement)
    sheet.text(
        "comparison",
        f"The consensus of the {len(findings)} analyses has {agreement.clusters} clusters. All agree on "
        f"{count_text(agreement.unanimous)} of the {overview.flow[-1].remaining:,} rows, and a row's mean confidence "
        f"is {agreement.confidence:.2f}. memberships.csv has each row's.",
    )
    _matched_profiles(sheet, findings, overview.headline_outcome, naming)


def _by_k(sheet: Sheet, agreement: Agreement) -> None:
    wide = agreement.wide
    shown = wide.map(lambda ari: None if np.isnan(ari) else f"{ari:.2f}").rename(columns="k = {}".format)
    sheet.table(
        "comparison",
        "agreement_by_k",
        agreement.by_k,
        title="Agreement at each k",
        caption=f"Adjusted Rand indices. The methods agree most at k = {agreement.best_k}.",
        shown=shown.rename_axis("Analyses").reset_index(),
        marked=(wide.index == "Mean").tolist(),
    )


def _matched_profiles(sheet: Sheet, findings: dict[str, Findings], outcome: str | None, naming: Naming) -> None:
    """A row of panels for each analysis, with matching clusters in one column."""
    primary, places, panels = findings[naming.primary], [], []
    for line, (name, one) in enumerate(findings.items()):
        legend = legend_of(name, findings, naming)
        labels, own = profile_panels(one.clusters, primary.fitting.features, legend, outcome)
        places += [(line, hue) for hue in one.clusters.groups.hues]
        panels += own
    drawn = {place: panel for place, panel in zip(places, panels, strict=True) if 0 <= place[1] < _MOST_COLUMNS}
    if not (labels and drawn):
        return
    labels, shorter = strongest(labels, list(drawn.values()))
    at, across = dict(zip(drawn, shorter, strict=True)), max(hue for _, hue in drawn) + 1
    lines = [[at.get((line, hue)) for hue in range(across)] for line in range(len(findings))]
    caption = sentences(
        "Clusters that share the most rows stand in one column and have one colour, and one name if their "
        "profiles are alike.",
        profile_caption(shorter, primary.clusters, outcome),
        only_first(len(drawn), len(panels), "clusters"),
    )
    figure = plots.profile_bars(labels, lines, list(findings))
    sheet.figure("comparison", "matched_profiles", figure, title="The analyses' clusters, matched", caption=caption)
