"""A dataset's analyses side by side: their agreement, their consensus and their matched profiles."""

from itertools import combinations

import numpy as np
import pandas as pd

from epiclust.evaluate.agreement import adjusted_rand, consensus
from epiclust.evaluate.privacy import count_text
from epiclust.evaluate.profiles import profile
from epiclust.plot import clusters as plots
from epiclust.report import cluster_section
from epiclust.report.exhibits import Exhibits
from epiclust.stages.task import Task
from epiclust.stages.view import Analysis, View, open_exhibits

_MOST_COLUMNS = 7


def run(task: Task) -> None:
    view, exhibits = View(task), open_exhibits(task)
    names = sorted(task.settings["names"], key=lambda name: (name != task.settings["primary"], name))
    analyses = [view.analysis(name) for name in names]
    pairs = list(combinations(analyses, 2))
    chosen = [adjusted_rand(first.arrays["numbers"], second.arrays["numbers"]) for first, second in pairs]
    headings = [f"{first.name} – {second.name}" for first, second in pairs]
    table = pd.DataFrame(
        {
            "analyses": headings,
            "clusters": [f"{first.about['clusters']} and {second.about['clusters']}" for first, second in pairs],
            "ari": chosen,
        }
    )
    caption = (
        "The adjusted Rand index is 1 for the same partition and 0 for unrelated ones. "
        "Methods that disagree are each imposing their own shape."
    )
    exhibits.table(
        "comparison",
        "agreement",
        table,
        "Agreement between the analyses",
        caption,
        table.set_axis(["Analyses", "Clusters", "Adjusted Rand index"], axis=1),
    )
    best = _by_k(task, exhibits, analyses)
    labels, confidence = consensus(
        [analysis.arrays["numbers"] - 1 for analysis in analyses], analyses[0].about["clusters"]
    )
    task.save("consensus", numbers=labels + 1, confidence=confidence)
    unanimous = count_text(int((confidence == 1).sum()), len(labels), view.private)
    exhibits.text(
        "comparison",
        f"The consensus of the {len(analyses)} analyses has {labels.max() + 1} clusters. "
        f"All agree on {unanimous} of the {len(labels):,} rows, "
        f"and a row's mean confidence is {confidence.mean():.2f}. memberships.csv has each row's.",
    )
    _matched_profiles(view, exhibits, analyses)
    exhibits.close(agreement=dict(zip(headings, np.round(chosen, 4).tolist(), strict=True)), k_of_most_agreement=best)


def _by_k(task: Task, exhibits: Exhibits, analyses: list[Analysis]) -> int | None:
    """The pairwise table at every k that two analyses share; returns the k at which all agree most."""
    fitted = {one.name: [row["k"] for row in one.about["evidence"]["by_k"] if row["k"] > 1] for one in analyses}
    rows = [
        {
            "k": k,
            "analyses": f"{first} – {second}",
            "ari": adjusted_rand(
                *(task.load(f"cluster_{name}", f"rows_{k}")["labels"].astype(np.int64) for name in (first, second))
            ),
        }
        for first, second in combinations(fitted, 2)
        for k in sorted(set(fitted[first]) & set(fitted[second]))
    ]
    if len({row["k"] for row in rows}) < 2:
        return None
    wide = pd.DataFrame(rows).pivot_table("ari", "analyses", "k", sort=False).sort_index(axis=1)
    comparable = wide.dropna() if len(wide.dropna()) else wide
    wide.loc["Mean"] = comparable.mean()
    best = int(wide.loc["Mean"].idxmax())
    shown = (
        wide.map(lambda ari: None if np.isnan(ari) else f"{ari:.2f}")
        .rename(columns="k = {}".format)
        .rename_axis("Analyses")
        .reset_index()
    )
    caption = f"Adjusted Rand indices. The methods agree most at k = {best}."
    exhibits.table(
        "comparison",
        "agreement_by_k",
        pd.DataFrame(rows),
        "Agreement at each k",
        caption,
        shown,
        (wide.index == "Mean").tolist(),
    )
    return best


def _matched_profiles(view: View, exhibits: Exhibits, analyses: list[Analysis]) -> None:
    """A row of panels for each analysis, with matching clusters in one column."""
    features = view.tellable(analyses[0].about["features"], view.private)
    if not features:
        return
    labels: list[str] = []
    lines, note = [], None
    for analysis in analyses:
        groups = view.shown(analysis.groups)
        estimates = profile(
            view.described,
            list(dict.fromkeys(features + list(filter(None, [view.headline_outcome])))),
            view.design,
            groups.index,
            groups.keys,
        )
        note = view.headline(estimates)
        labels, panels = cluster_section.profile_panels(
            estimates[estimates["variable"].isin(features)], groups, view.colours(groups), view.private, note
        )
        by_hue = dict(zip(groups.hues, panels, strict=True))
        lines.append([by_hue.get(hue) for hue in range(min(max(by_hue) + 1, _MOST_COLUMNS))])
    if drawn := [panel for line in lines for panel in line if panel]:
        figure = plots.profile_bars(
            cluster_section.strongest(labels, drawn), lines, [analysis.name for analysis in analyses]
        )
        caption = (
            "Clusters that share the most rows stand in one column and have one colour, and one name if their "
            "profiles are alike. "
        )
        exhibits.figure(
            "comparison",
            "matched_profiles",
            figure,
            "The analyses' clusters, matched",
            caption + cluster_section.profile_caption(drawn, note),
        )
