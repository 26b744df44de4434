"""The tables and figures of one analysis."""

from collections import Counter

import numpy as np
import pandas as pd

from epiclust.errors import InputError
from epiclust.evaluate.groups import Groups
from epiclust.evaluate.outcomes import contrasts
from epiclust.evaluate.privacy import SMALLEST_COUNT, count_text
from epiclust.evaluate.profiles import profile
from epiclust.plot import clusters as plots
from epiclust.report import cluster_section, evidence_section, outcome_section
from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import in_words, only_first
from epiclust.stages.task import Task
from epiclust.stages.view import Analysis, View, open_exhibits


def run(task: Task) -> None:
    view = View(task)
    analysis = view.analysis(task.settings["analysis"])
    exhibits, groups, about = open_exhibits(task, analysis.name), view.shown(analysis.groups), analysis.about
    for number in {task.settings["reference"], *map(int, task.settings["names"][analysis.name])}:
        if analysis.groups.position(number) is None:
            raise InputError(
                f"`reference` or `names` mentions cluster {number}, but there are {about['clusters']}. Change it."
            )
    roles = view.about
    names = list(
        dict.fromkeys(
            about["features"]
            + [
                name
                for role in ("features", "food_groups", "outcomes", "flags", "describe", "adjust_for")
                for name in roles[role]
            ]
        )
    )
    estimates = profile(view.described, names, view.design, groups.index, groups.keys)
    sizes, findings = _tables(view, analysis, exhibits, groups, estimates)
    if view.private:
        exact = (
            estimates
            if groups is analysis.groups
            else profile(view.described, names, view.design, analysis.groups.index, analysis.groups.keys)
        )
        _tables(view, analysis, exhibits.exact(), analysis.groups, exact)
    evidence_section.by_k(exhibits, about["evidence"])
    evidence_section.sensitivity(exhibits, about["sensitivity"], view.described, about["features"])
    evidence_section.suppression(exhibits, about["bounds"], len(groups.index))
    if "probabilities" in analysis.arrays:
        evidence_section.mixture(exhibits, task.read("cluster", "fits"), about, analysis.arrays["probabilities"])
    _model(view, analysis, exhibits, groups)
    phrases = cluster_section.driver_names(
        analysis.arrays["drivers"], view.described, about["features"], labelled=False
    )
    task.save("groups", index=groups.index, why=np.array(["; ".join(filter(None, row)) for row in phrases], str))
    clusters = (
        sizes[["cluster", "name", "rows", "percent"]]
        .assign(percent=sizes["percent"].round(1), colour=view.colours(groups))
        .to_dict("records")
    )
    outliers = cluster_section.outlier_counts(groups, analysis.arrays["outliers"], view.private)[-1]
    exhibits.close(
        clusters=clusters,
        outliers=outliers,
        findings=findings,
        som=task.read("som", "som") if about["via_som"] else None,
    )


def _tables(
    view: View, analysis: Analysis, exhibits: Exhibits, groups: Groups, estimates: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """All that has both a shareable and an exact version. Returns the clusters' sizes, and the key findings."""
    roles, arrays, features, colours = (
        view.about,
        analysis.arrays,
        analysis.about["features"],
        view.colours(groups),
    )
    estimates = estimates[estimates["variable"].isin(view.tellable(list(estimates["variable"]), exhibits.private))]
    sizes = cluster_section.sizes_table(
        exhibits, groups, view.design, roles["weighted"], analysis.about["jaccard"], arrays["outliers"]
    )
    clustered = estimates[estimates["variable"].isin(features)]
    if len(clustered) and not exhibits.confidential:
        note = view.headline(estimates)
        labels, panels = cluster_section.profile_panels(clustered, groups, colours, exhibits.private, note)
        left_out = only_first(plots.MOST_PANELS, len(panels), "clusters")
        left_out += only_first(plots.MOST_BARS, len(labels), "features", "strongest")
        panels = panels[: plots.MOST_PANELS]
        figure = plots.profile_bars(cluster_section.strongest(labels, panels), plots.in_rows(panels))
        exhibits.figure(
            "clusters", "profiles", figure, "Cluster profiles", cluster_section.profile_caption(panels, note) + left_out
        )
    if len(estimates):
        cluster_section.table_one(exhibits, estimates, groups, features, roles["weighted"])
    cluster_section.cross_tables(
        exhibits, view.described, view.tellable(roles["cross_tables"], exhibits.private), groups
    )
    cluster_section.outlier_boxes(exhibits, groups, colours, arrays, view.task.settings["fence"])
    if doubtful := analysis.about["doubtful_outliers"]:
        exhibits.text(
            "outliers",
            "Rows that lie beyond the fence with a suppressed value in the middle of its interval, but not across the "
            f"whole of it, are not counted as outliers: {count_text(doubtful, None, exhibits.private)}.",
        )
    cluster_section.outlier_features(
        exhibits, cluster_section.driver_names(arrays["drivers"], view.described, features, labelled=True)
    )
    return sizes, _outcomes(view, analysis, exhibits, groups)


def _outcomes(view: View, analysis: Analysis, exhibits: Exhibits, groups: Groups) -> list[str]:
    roles, described, features, colours = (
        view.about,
        view.described,
        analysis.about["features"],
        view.colours(groups),
    )
    reference, case = (
        groups.position(view.task.settings["reference"]) or 0,
        (roles["case_control"] or {}).get("case"),
    )
    outcomes, findings = list(dict.fromkeys(roles["outcomes"] + [case] * bool(case))), []
    tested = [name for name in outcomes if not described.shares_source(name, features)]
    if untested := [described[name][0].label for name in outcomes if name not in tested]:
        exhibits.text(
            "outcomes",
            f"Clustered on, and so described under the characteristics but not tested: {in_words(untested)}.",
        )
    if tested and len(groups.keys) > 1:
        estimates = contrasts(described, tested, case, roles["adjust_for"], view.design, groups, reference)
        covariates = [described[name][0].label for name in roles["adjust_for"]]
        findings += outcome_section.contrasts(
            exhibits, estimates, groups, colours, reference, covariates, roles["weighted"]
        )
    if roles["rates"]:
        sources = {source for name in features for source in described[name][0].sources}
        findings += outcome_section.rates(
            exhibits,
            roles["rates"],
            view.task.load("describe", "variables")["rates"],
            groups,
            colours,
            reference,
            sources,
        )
    return findings


def _model(view: View, analysis: Analysis, exhibits: Exhibits, groups: Groups) -> None:
    task, features, colours = view.task, analysis.about["features"], view.colours(groups)
    matrix, shared = task.load("transform", "matrix"), task.load("cluster", "shared")
    evidence_section.coding(exhibits, analysis.about["coding"]["codes"], view.described)
    if analysis.about["via_som"]:
        blocks, tellable = matrix["blocks"].tolist(), view.tellable(features, view.private)
        planes = {
            column: view.described[features[block]][0].label
            for column, block in enumerate(blocks)
            if Counter(blocks)[block] == 1 and features[block] in tellable
        }
        evidence_section.som(
            exhibits,
            task.read("som", "som"),
            task.load("som", "som"),
            groups,
            colours,
            planes,
            analysis.about["untrained_ari"],
        )
    if "tree" in shared:
        index = groups.index
        if analysis.about["via_som"]:
            # The tree's leaves are the units that hold rows.
            index = pd.Series(index).groupby(task.load("som", "som")["units"]).first().to_numpy()
        figure = plots.dendrogram(
            shared["tree"],
            index,
            groups.titles,
            colours,
            SMALLEST_COUNT if view.private else 1,
            "Map units" if analysis.about["via_som"] else "Rows",
        )
        caption = (
            "The top of the tree; each leaf stands for a whole branch. "
            "Long stems under the cut mean well-separated clusters."
        )
        exhibits.figure("model", "dendrogram", figure, "The tree", caption)
    if not view.private and len(matrix["blocks"]) > 1:
        cluster_section.rows_in_a_plane(
            exhibits,
            matrix["x"],
            view.described.expanded(features),
            groups,
            colours,
            analysis.arrays["outliers"],
        )
