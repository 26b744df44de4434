"""The data before any clustering: the variables, who was left out, and the food groups."""

from collections import Counter

import numpy as np
import pandas as pd

from epiclust.artifacts.estimated import Overview
from epiclust.estimate.overview import Correlations
from epiclust.names import find
from epiclust.parameters.presenting import DrawDataParameters, Remark
from epiclust.report.plot import variables as plots
from epiclust.report.sheet import Sheet, heading
from epiclust.report.wording import HIDDEN, count_text, estimate_cell, in_words, sentences

NOTABLE_RATIO = 0.05


def add(sheet: Sheet, overview: Overview, parameters: DrawDataParameters) -> None:
    _flow(sheet, overview)
    if overview.features:
        _variables(sheet, overview, parameters.remarks)
    if overview.correlations:
        _correlations(sheet, overview.correlations, parameters.correlation_threshold)
    if overview.before_and_after is not None:
        _before_and_after(sheet, overview.before_and_after)
    if overview.non_consumers is not None:
        _non_consumers(sheet, overview.non_consumers)
        caption = sentences(
            "The dark bar at the left is the non-consumers. Unweighted, and without the highest hundredth.",
            "Counts are rounded down to a multiple of 5, and at least five people are left off."
            if sheet.is_shared
            else None,
        )
        title = "How much of each food group people eat"
        sheet.figure("data", "food_groups", plots.histograms(overview.histograms), title=title, caption=caption)


def _flow(sheet: Sheet, overview: Overview) -> None:
    steps = [f"{step.removed:,} ({step.step})" for step in overview.flow if step.removed]
    caption = f"Excluded, each at the first step that applies: {in_words(steps)}." if steps else "No row was excluded."
    sheet.figure(
        "data", "flow", plots.flow_diagram(overview.flow), title="From the rows read to those analysed", caption=caption
    )


def _variables(sheet: Sheet, overview: Overview, remarks: dict[str, Remark]) -> None:
    features = {name: remarks.get(find(name, remarks) or "", Remark()) for name in overview.features}
    left_out = {name: remark for name, remark in sorted(remarks.items()) if remark.reason and not find(name, features)}
    rows = [
        {
            "variable": name,
            "label": overview.labels.get(name) or remark.label or name,
            "domain": remark.domain,
            "clustered_on": name in features,
            "gaps": count_text(overview.gaps[name]) if name in overview.gaps else None,
            "reason": remark.reason,
        }
        for name, remark in (features | left_out).items()
    ]
    table = pd.DataFrame(rows).dropna(axis=1, how="all")
    table = table.drop(columns="label") if table["label"].equals(table["variable"]) else table
    domains = Counter(remark.domain for remark in features.values() if remark.domain).most_common()
    caption = sentences(
        "Gaps are counted after the filters, and before rows are excluded or filled in for them.",
        "Gaps in the questionnaire's answers are not counted here: they were filled before food groups were summed."
        if overview.non_consumers is not None and overview.imputed
        else None,
        f"By domain: {in_words([f'{name} {count}' for name, count in domains])}." if domains else None,
    )
    sheet.table("data", "variables", table, title="The variables", caption=caption)
    if domains:
        sheet.csv("domains", pd.DataFrame(domains, columns=["domain", "variables"]))


def _correlations(sheet: Sheet, found: Correlations, threshold: float) -> None:
    matrix, labels = found.spearman, found.labels
    pairs = [
        (labels[row], labels[column], matrix[row, column])
        for row, column in zip(*np.nonzero(np.triu(np.abs(matrix) > threshold, 1)), strict=True)
    ]
    outlined = f"{len(pairs)} {'pair is' if len(pairs) == 1 else 'pairs are'} outlined" if pairs else "No pair is"
    caption = sentences(
        f"{outlined} beyond ±{threshold:g}. Closely correlated features count much the same thing twice, and so "
        "weigh more in the clusters. Unweighted.",
        "Each is rounded, or left blank, so that it tells of no few people." if sheet.is_shared else None,
    )
    figure = plots.correlation_heat_map(matrix, labels, threshold)
    sheet.figure("data", "correlations", figure, title="Correlations between the features", caption=caption)
    sheet.csv("correlations", pd.DataFrame(matrix, pd.Index(found.names, name="Feature "), found.names).reset_index())
    if pairs:
        table = pd.DataFrame(pairs, columns=["feature", "other_feature", "spearman"])
        title = f"Pairs correlated beyond ±{threshold:g}"
        sheet.table("data", "correlated_pairs", table, title=title, caption="Consider keeping one of each pair.")


def _before_and_after(sheet: Sheet, estimates: pd.DataFrame) -> None:
    table = estimates[["label", "measure", "before", "after", "ratio", "suppressed"]].rename(
        columns={"label": "variable"}
    )
    table["notable"] = (table["ratio"] - 1).abs() > NOTABLE_RATIO
    shown = table.drop(columns=["suppressed", "notable"]).astype(object).rename(columns=heading)
    shown.loc[table["suppressed"], ["Before", "After", "Ratio"]] = HIDDEN
    caption = (
        "Unweighted, among those with a value: everyone in the study's population, and those who were analysed. "
        f"A highlighted ratio lies beyond 1 ± {NOTABLE_RATIO}, "
        "where the exclusions may have changed who is represented."
    )
    title, marked = "Before and after the exclusions", table["notable"].tolist()
    sheet.table("data", "before_and_after", table, title=title, caption=caption, shown=shown, marked=marked)


def _non_consumers(sheet: Sheet, estimates: pd.DataFrame) -> None:
    cells = [estimate_cell(row, "mean", "%") for row in estimates.itertuples()]
    shown = pd.DataFrame({"Food group": estimates["label"], "Non-consumers (95% interval)": cells})
    table = estimates[["label", "mean", "low", "high", "suppressed"]]
    table = table.rename(columns={"label": "food_group", "mean": "percent"})
    caption = "A Gaussian mixture cannot model a spike at zero. Where these shares are large, prefer two_part."
    sheet.table("data", "non_consumers", table, title="Non-consumers of each food group", caption=caption, shown=shown)
