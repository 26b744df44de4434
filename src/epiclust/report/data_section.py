"""The report's account of the data: the variables, who was left out, and what holds before any clustering."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.evaluate.outcomes import CELLS, FIGURES, exposure_odds, without_few_events
from epiclust.evaluate.privacy import SMALLEST_COUNT, count_text, is_small
from epiclust.evaluate.profiles import ALL, hidden_cells, profile, shareable
from epiclust.evaluate.survey import Design
from epiclust.evaluate.variables import Described, Variable
from epiclust.plot import variables as plots
from epiclust.report.exhibits import Exhibits
from epiclust.report.outcome_section import adjustment_note
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, in_words, interval, p_value
from epiclust.spatial.association import ecological_association

NOTABLE_RATIO = 0.05
_MOST_RANKED_ROWS = 50_000


def variables_table(
    exhibits: Exhibits,
    described: Described,
    features: Mapping[str, Any],
    left_out: Mapping[str, Any],
    gaps: Mapping[str, int],
) -> None:
    rows = [
        {
            "variable": name,
            "label": entry.get("label") or name,
            "domain": entry.get("domain"),
            "clustered_on": name in features,
            "gaps": count_text(gaps[name], len(described.values), exhibits.private) if name in gaps else None,
            "reason": entry.get("reason"),
        }
        for name, entry in (*features.items(), *sorted(left_out.items()))
    ]
    table = pd.DataFrame(rows).dropna(axis=1, how="all")
    shown = table.drop(columns="label") if table["label"].equals(table["variable"]) else table
    domains = Counter(entry["domain"] for entry in features.values() if entry.get("domain"))
    by_domain = (
        f" By domain: {in_words([f'{name} {count}' for name, count in domains.most_common()])}." if domains else ""
    )
    caption = f"Gaps are counted after the filters, and before rows are excluded or filled in for them.{by_domain}"
    exhibits.table("data", "variables", shown, "The variables", caption)
    if domains:
        exhibits.table(None, "domains", pd.DataFrame(domains.most_common(), columns=["domain", "variables"]))


def correlations(exhibits: Exhibits, described: Described, features: list[str], threshold: float) -> None:
    ordered = [name for name in features if described[name][0].kind != "category"]
    if len(ordered) < 2:
        return
    labels, columns = described.expanded(ordered)
    step = len(columns) // _MOST_RANKED_ROWS + 1
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.corrcoef(pd.DataFrame(columns[::step]).rank().to_numpy(), rowvar=False)
    # Between two flags, a precise correlation and the two shares would give every cell of their table.
    matrix = matrix.round(2 if exhibits.private else 10)
    pairs = [
        (labels[row], labels[column], matrix[row, column])
        for row, column in zip(*np.nonzero(np.triu(np.abs(matrix) > threshold, 1)), strict=True)
    ]
    found = f"{len(pairs)} {'pair is' if len(pairs) == 1 else 'pairs are'} outlined" if pairs else "No pair is"
    caption = (
        f"{found} beyond ±{threshold:g}. Closely correlated features count much the same thing twice, and so "
        "weigh more in the clusters. Unweighted."
    )
    exhibits.figure(
        "data",
        "correlations",
        plots.correlation_heat_map(matrix, labels, threshold),
        "Correlations between the features",
        caption,
    )
    exhibits.table(
        None,
        "correlations",
        pd.DataFrame(matrix, columns=ordered).set_axis(pd.Index(ordered, name="Feature ")).reset_index(),
    )
    if pairs:
        table = pd.DataFrame(pairs, columns=["feature", "other_feature", "spearman"])
        exhibits.table(
            "data",
            "correlated_pairs",
            table,
            f"Pairs correlated beyond ±{threshold:g}",
            "Consider keeping one of each pair.",
        )


def _everyone(variable: Variable, values: Floats) -> tuple[Floats, np.ndarray]:
    hidden: Any = hidden_cells(variable, values, np.zeros(len(values), dtype=np.int64)).any(axis=1)
    means = np.nanmean(variable.as_columns(values), axis=0) * (1 if variable.kind == "number" else 100)
    return means, hidden[:2].any(keepdims=True) if variable.kind == "flag" else hidden[: len(means)]


def before_and_after(
    exhibits: Exhibits, described: Described, before: Mapping[str, Floats], after: Mapping[str, Floats]
) -> None:
    parts = []
    for name in before:
        variable = described[name][0]
        (first, thin), (then, thinner) = _everyone(variable, before[name]), _everyone(variable, after[name])
        figures = {
            "before": first,
            "after": then,
            "ratio": then / np.where(first == 0, np.nan, first),
            # The difference between the two would be the mean of the few who left.
            "hidden": thin | thinner | is_small(np.isfinite(before[name]).sum() - np.isfinite(after[name]).sum()),
        }
        parts.append(
            pd.DataFrame(
                {
                    "variable": variable.row_labels,
                    "measure": "mean" if variable.kind == "number" else "percent",
                    **figures,
                }
            )
        )
    if not parts:
        return
    for target in exhibits.versions():
        table = shareable(pd.concat(parts), target.private, ["before", "after", "ratio"])
        table["notable"] = (table["ratio"] - 1).abs() > NOTABLE_RATIO
        shown = table[["variable", "measure", "before", "after", "ratio"]].astype(object).rename(columns=str.capitalize)
        shown.loc[table["suppressed"].to_numpy(), ["Before", "After", "Ratio"]] = HIDDEN
        caption = (
            "Unweighted, among those with a value: everyone in the study's population, and those who were analysed. "
            f"A highlighted ratio lies beyond 1 ± {NOTABLE_RATIO}, where the exclusions may have changed who "
            "is represented."
        )
        target.table(
            "data",
            "before_and_after",
            table,
            "Before and after the exclusions",
            caption + HIDDEN_NOTE * bool(table["suppressed"].any()),
            shown,
            table["notable"].tolist(),
        )


def non_consumers(exhibits: Exhibits, described: Described, groups: list[str], design: Design) -> None:
    amounts = {described[name][0].label: described[name][1] for name in groups}
    flags = Described(
        [Variable(label, label, "flag", [([0], ""), ([1], "")]) for label in amounts],
        (np.array(list(amounts.values())).T == 0).astype(np.float64),
    )
    estimates = profile(flags, list(amounts), design, np.zeros(len(flags.values), dtype=np.int64), ["everyone"])
    estimates = estimates.loc[estimates["cluster"] == ALL, ["label", "mean", "low", "high", "hidden"]].set_axis(
        ["food_group", "percent", "low", "high", "hidden"], axis=1
    )
    for target in exhibits.versions():
        table = shareable(estimates, target.private, ["percent", "low", "high"])
        cells = [
            HIDDEN if row.suppressed else interval(row.percent, row.low, row.high, unit="%")
            for row in table.itertuples()
        ]
        shown = pd.DataFrame({"Food group": table["food_group"], "Non-consumers (95% interval)": cells})
        caption = "A Gaussian mixture cannot model a spike at zero. Where these shares are large, prefer two_part."
        target.table(
            "data",
            "non_consumers",
            table,
            "Non-consumers of each food group",
            caption + HIDDEN_NOTE * bool(table["suppressed"].any()),
            shown,
        )
    caption = "The dark bar at the left is the non-consumers. Unweighted, up to the 99th percentile."
    exhibits.figure(
        "data",
        "food_groups",
        plots.histograms(amounts, SMALLEST_COUNT if exhibits.private else 1),
        "How much of each food group people eat",
        caption,
    )


def exposures(
    exhibits: Exhibits,
    described: Described,
    study: Mapping[str, Any],
    covariates: list[str],
    design: Design,
    weighted: bool,
) -> None:
    odds = exposure_odds(described, study["case"], study["exposures"], covariates, design, weighted)
    for target in exhibits.versions():
        table = without_few_events(odds, target.private).astype(dict.fromkeys(CELLS, "Int64"))
        table = shareable(table, target.private, [*CELLS, *FIGURES])
        shown = table[["exposure", "exposed_cases", "exposed_controls", "model", "rows"]].rename(
            columns=lambda name: name.replace("_", " ").capitalize()
        )
        shown["Cases"] = table["events"].astype(object).fillna(HIDDEN)
        shown["Odds ratio (95% interval)"] = [
            HIDDEN if row.suppressed else interval(row.estimate, row.low, row.high) for row in table.itertuples()
        ]
        shown["p"] = table["p"].map(p_value)
        adjusted = adjustment_note(table, "exposure", [described[name][0].label for name in covariates])
        caption = (
            "The odds of being a case among the exposed, against the unexposed. "
            f"These do not depend on the clusters.{adjusted}"
        )
        target.table(
            "associations",
            "exposure_odds_ratios",
            table,
            "Odds ratios for each exposure",
            caption + HIDDEN_NOTE * bool((shown == HIDDEN).any(axis=None)),
            shown,
        )


def association(
    exhibits: Exhibits, number: int, described: Described, asked: Mapping[str, Any], xy: Floats | None
) -> None:
    if xy is None:
        raise InputError("`associations` allow for spatial autocorrelation, and so need `geometry`. Add it.")
    rows = []
    for exposure in asked["exposures"]:
        covariates = [name for name in asked["adjust_for"] if name != exposure]
        for outcome in asked["outcomes"]:
            labels, pair = described.expanded([outcome, exposure])
            for model, terms in (
                {"alone": None} | ({"adjusted": described.expanded(covariates)[1]} if covariates else {})
            ).items():
                rows.append(
                    {"exposure": labels[1], "outcome": labels[0], "model": model}
                    | ecological_association(pair[:, 0], pair[:, 1], terms, xy)
                )
    table = pd.DataFrame(rows)
    table["slope_text"] = [interval(row.slope, row.low, row.high) for row in table.itertuples()]
    shown = table[table["model"] == "alone"][["exposure", "outcome", "areas", "spearman", "slope_text"]].set_axis(
        ["Exposure", "Outcome", "Places", "Spearman", "Slope alone"], axis=1
    )
    shown["Spearman"] = shown["Spearman"].map(lambda value: f"{value:.2f}".replace("-", "−"))
    adjusted = table[table["model"] == "adjusted"].set_index(["exposure", "outcome"])
    if len(adjusted):
        pairs = list(zip(shown["Exposure"], shown["Outcome"], strict=True))
        shown["Places, adjusted"] = pd.array([adjusted["areas"].get(pair) for pair in pairs], dtype="Int64")
        shown["Slope adjusted"] = [adjusted["slope_text"].get(pair) for pair in pairs]
    covariates = [described[name][0].label for name in asked["adjust_for"]]
    caption = (
        "Slopes are standard deviations of the outcome per standard deviation of the exposure, with 95% "
        "intervals that allow for spatial autocorrelation (Conley)."
    )
    caption += f" Adjusted for: {'; '.join(covariates)}." if covariates else ""
    findings = []
    for exposure, tests in table.groupby("exposure", sort=False):
        last = tests[tests["model"] == tests["model"].iloc[-1]]
        higher, lower = int((last["low"] > 0).sum()), int((last["high"] < 0).sum())
        found = [
            f"{word} in {count} of {len(last)} outcomes"
            for word, count in (("higher", higher), ("lower", lower))
            if count
        ]
        how = "after adjustment" if len(tests) > len(last) else "unadjusted"
        findings.append(
            f"{exposure}: "
            + (f"goes with values that are {in_words(found)}" if found else "no clear association")
            + f" ({how})."
        )
    ecological = (
        "These are ecological associations: they compare places, and do not show what happens to a person or why."
    )
    exhibits.text("associations", " ".join([*findings, ecological, asked["note"] or ""]).strip())
    exhibits.table(
        "associations",
        f"associations_{number}",
        table.drop(columns="slope_text"),
        "Associations between places",
        caption,
        shown,
    )
