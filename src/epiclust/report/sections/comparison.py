"""A dataset's analyses side by side: their agreement, their consensus and their matched profiles."""

import numpy as np

from epiclust.artifacts.estimated import Agreement, Findings, Overview
from epiclust.methods import Citation
from epiclust.parameters.presenting import Naming
from epiclust.report.naming import legend_of
from epiclust.report.plot import clusters as plots
from epiclust.report.sections.profiles import profile_caption, profile_panels, strongest
from epiclust.report.sheet import Sheet
from epiclust.report.wording import count_text, in_words, number, only_first, sentences

HUBERT = Citation("Hubert and Arabie 1985", "Comparing partitions. J Classif 2:193–218.")
_MOST_COLUMNS = 7
# Below this adjusted Rand index, two partitions differ more than they agree.
_AGREEING = 0.5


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
    sheet.text("comparison", consensus_text(agreement, overview.flow[-1].remaining))
    _matched_profiles(sheet, findings, overview.headline_outcome, naming)


def consensus_text(agreement: Agreement, rows: int) -> str:
    """A consensus can be made of any partitions, so it is described only if they agree."""
    weakest = agreement.pairs.loc[agreement.pairs["ari"].idxmin()]
    if weakest["ari"] < _AGREEING:
        return (
            f"The analyses disagree: the adjusted Rand index is only {number(weakest['ari'], like=1)} for "
            f"{weakest['analyses']}. The clusters depend on the method, so do not rely on their consensus."
        )
    return (
        f"The consensus of the analyses has {agreement.clusters} clusters. Every analysis supports the consensus for "
        f"{count_text(agreement.unanimous)} of the {rows:,} rows. memberships.csv has each row's consensus cluster."
    )


def _by_k(sheet: Sheet, agreement: Agreement) -> None:
    wide = agreement.wide
    shown = wide.map(lambda ari: None if np.isnan(ari) else f"{ari:.2f}").rename(columns="k = {}".format)
    sheet.table(
        "comparison",
        "agreement_by_k",
        agreement.by_k,
        title="Agreement at each k",
        caption=f"Adjusted Rand indices. Their mean is highest at k = {agreement.best_k}, "
        f"where it is {number(wide.loc['Mean'].max(), like=1)}.",
        shown=shown.rename_axis("Analyses").reset_index(),
        marked=(wide.index == "Mean").tolist(),
    )


def _matched_profiles(sheet: Sheet, findings: dict[str, Findings], outcome: str | None, naming: Naming) -> None:
    """A row of panels for each analysis. A column holds a cluster of the primary one and those that match it."""
    primary = findings[naming.primary]
    columns = [hue for hue in primary.clusters.groups.hues if hue >= 0]
    lines: dict[str, dict[int, plots.Bars]] = {}
    unmatched = []
    for name, one in findings.items():
        groups = one.clusters.groups
        labels, panels = profile_panels(
            one.clusters, primary.fitting.features, legend_of(name, findings, naming), outcome
        )
        if own := {
            hue: panel for hue, panel in zip(groups.hues, panels, strict=True) if hue in columns[:_MOST_COLUMNS]
        }:
            lines[name] = own
        if alone := [key for key, hue in zip(groups.keys, groups.hues, strict=True) if hue >= 0 and hue not in columns]:
            unmatched.append(f"{'cluster' if len(alone) == 1 else 'clusters'} {in_words(alone)} of “{name}”")
    if unmatched:
        sheet.text("comparison", f"No cluster of “{naming.primary}” matches {'; '.join(unmatched)}.")
    if len(lines) < 2 or not labels:
        return
    places = [(name, hue) for name, own in lines.items() for hue in own]
    labels, shorter = strongest(labels, [lines[name][hue] for name, hue in places])
    at = dict(zip(places, shorter, strict=True))
    caption = sentences(
        f"A cluster stands under the cluster of “{naming.primary}” whose rows it matches, and has its colour. "
        "Clusters without a match are left out.",
        profile_caption(shorter, primary.clusters, outcome),
        only_first(_MOST_COLUMNS, len(columns), "clusters"),
    )
    rows = [[at.get((name, hue)) for hue in columns[:_MOST_COLUMNS]] for name in lines]
    figure = plots.profile_bars(labels, rows, list(lines))
    sheet.figure("comparison", "matched_profiles", figure, title="The analyses' clusters, matched", caption=caption)
