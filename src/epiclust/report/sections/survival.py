"""Times to events by cluster: curves, rates and hazard ratios."""

import pandas as pd

from epiclust.artifacts.estimated import Findings, Overview
from epiclust.estimate.survival_tables import PER, Hazards, SurvivalCurves
from epiclust.methods import Citation
from epiclust.report.naming import Legend
from epiclust.report.plot.survival import survival_curves
from epiclust.report.sections.outcomes import add_findings, adjustment_note, joint_p_cell
from epiclust.report.sheet import Sheet
from epiclust.report.wording import HIDDEN, estimate_cell, in_words, number, p_value, sentences

_COLUMNS = ["outcome", "cluster", "model", "estimate", "low", "high", "p", "rows", "events", "reference", "status"]
_TESTS = {
    "global_p": "p, any difference between clusters",
    "proportional_p": "p, the clusters' hazards are proportional",
    "all_proportional_p": "p, all terms' hazards are proportional",
}
_NO_RATIO = {"no_events": "no events", "no_rows": "no follow-up", "undetermined": "cannot be estimated"}
_EFRON = Citation("Efron 1977", "The efficiency of Cox's likelihood function for censored data. JASA 72:557–565.")
_BINDER = Citation("Binder 1992", "Fitting Cox's proportional hazards models from survey data. Biometrika 79:139–147.")
_GRAMBSCH = Citation(
    "Grambsch and Therneau 1994",
    "Proportional hazards tests and diagnostics based on weighted residuals. Biometrika 81:515–526.",
)


def add(sheet: Sheet, findings: Findings, overview: Overview, legend: Legend) -> None:
    survival = findings.clusters.survival
    if not survival:
        return
    for hazards, curves in zip(survival, findings.curves, strict=True):
        _curves(sheet, hazards, curves, legend, overview.is_weighted)
    _rates(sheet, survival, overview.is_weighted)
    ratios = pd.concat([one.ratios for one in survival], ignore_index=True)
    _ratios(sheet, ratios, legend.keys, overview)
    for hazards in survival:
        _remarks(sheet, hazards)
    add_findings(sheet, ratios, overview.labels)
    _methods(sheet, survival, overview.is_weighted)


def _curves(sheet: Sheet, hazards: Hazards, curves: SurvivalCurves, legend: Legend, is_weighted: bool) -> None:
    caption = sentences(
        f"{'Weighted ' if is_weighted else ''}Kaplan–Meier curves, not adjusted for any covariate. "
        "Any bands are 95% intervals.",
        "Numbers at risk are unweighted." if is_weighted else None,
        None if curves.since is None else f"The curves are of those who reached {curves.since:g} without the event.",
        "Events of other causes are censored, so the fall of a curve overstates the share who have this one."
        if hazards.is_cause_specific
        else None,
        "For privacy, a curve has a point only where it rests on at least five more events, or none, and numbers at "
        "risk are rounded down to fives. confidential/report.html has the steps."
        if sheet.is_shared
        else None,
    )
    figure = survival_curves(curves, legend, hazards.clock, is_coarse=sheet.is_shared)
    name = f"survival_curves_{hazards.name}"
    sheet.figure("outcomes", name, figure, title=f"{hazards.label}, by cluster", caption=caption)
    sheet.csv(name, curves.points[["cluster", "time", "survival", "low", "high", "at_risk"]])


def _rates(sheet: Sheet, survival: list[Hazards], is_weighted: bool) -> None:
    table = pd.concat(
        [one.rates.assign(unit="years" if one.is_in_years else one.clock) for one in survival], ignore_index=True
    )
    is_in_years = all(one.is_in_years for one in survival)
    time = "Person-years" if is_in_years else "Time at risk"
    shown = pd.DataFrame(
        {
            "Outcome": table["outcome"],
            "Cluster": table["cluster"],
            "Events": table["events"].astype(object).fillna(HIDDEN),
            time: [HIDDEN if row.suppressed else number(row.person_time, 2) for row in table.itertuples()],
            f"Rate per {PER:,} (95% interval)": [estimate_cell(row, "rate") for row in table.itertuples()],
        }
    )
    if not is_in_years:
        shown.insert(4, "Unit of time", table["unit"])
    caption = sentences(
        "Rates are weighted, with design-based intervals. Events and time at risk are unweighted."
        if is_weighted
        else "The intervals are exact Poisson intervals.",
        None if is_in_years else "For rates per person-year, give the `unit` under `survival`.",
    )
    saved = table[["outcome", "cluster", "events", "person_time", "unit", "rate", "low", "high", "suppressed"]]
    sheet.table("outcomes", "event_rates", saved, title="Events and their rates", caption=caption, shown=shown)


def _ratios(sheet: Sheet, table: pd.DataFrame, keys: list[str], overview: Overview) -> None:
    lines = []
    for outcome, models in table.groupby("outcome", sort=False):
        columns = {}
        for model, rows in models.groupby("model", sort=False):
            cells = {f"Cluster {key}": "1 (reference)" for key in keys}
            cells |= {
                f"Cluster {row.cluster}": _NO_RATIO.get(row.status, estimate_cell(row)) for row in rows.itertuples()
            }
            counts = {"Rows": rows["rows"].iloc[0], "Events": rows["events"].astype(object).fillna(HIDDEN).iloc[0]}
            tests = {words: joint_p_cell(rows, column) for column, words in _TESTS.items()}
            columns[f"{str(model).capitalize()} hazard ratio"] = cells | counts | tests
        lines.append(pd.DataFrame(columns).rename_axis("Term").reset_index().assign(Outcome=outcome))
    shown = pd.concat(lines, ignore_index=True)
    shown = shown[["Outcome", *shown.columns.drop("Outcome")]]
    caption = sentences(
        f"Cox models, with {'design-based ' if overview.is_weighted else ''}95% intervals.",
        "They take the clusters as given.",
        adjustment_note(table, "outcome", overview.covariates),
        "A small p for proportional hazards says that a ratio changes over time.",
    )
    saved = table[[*_COLUMNS, *_TESTS, "adjusted_for", "suppressed"]]
    sheet.table("outcomes", "survival", saved, title="Hazard ratios by cluster", caption=caption, shown=shown)


def _remarks(sheet: Sheet, hazards: Hazards) -> None:
    rates, fullest = hazards.rates, hazards.ratios.iloc[-1]
    if without := rates.loc[(rates["events"] == 0).fillna(False), "cluster"].tolist():
        which = (
            f"cluster {without[0]}, so it has" if len(without) == 1 else f"clusters {in_words(without)}, so they have"
        )
        sheet.text("outcomes", f"{hazards.label}: there were no events in {which} no hazard ratio.")
    if fullest["proportional_p"] < 0.05:
        sheet.text(
            "outcomes",
            f"{hazards.label}: the clusters' {fullest['model']} hazard ratios change over time "
            f"(p: {p_value(fullest['proportional_p'])}), so read each as an average over the follow-up.",
        )


def _methods(sheet: Sheet, survival: list[Hazards], is_weighted: bool) -> None:
    variance = f" and a design-based variance ({_BINDER.key})" if is_weighted else ""
    text = sentences(
        "Times to events were described by Kaplan–Meier curves and rates, and compared by Cox regression with "
        f"Efron's rule for ties ({_EFRON.key}){variance}.",
        "Rows were at risk from their entry." if any(one.has_entry for one in survival) else None,
        "For one cause, events of other or unknown causes were censored."
        if any(one.is_cause_specific for one in survival)
        else None,
        f"Clusters were compared together by {'an adjusted' if is_weighted else 'a'} Wald test, and proportional "
        f"hazards were checked by a score test ({_GRAMBSCH.key}).",
    )
    sheet.method(text, _EFRON, _GRAMBSCH, *([_BINDER] if is_weighted else []))
