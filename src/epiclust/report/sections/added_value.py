"""Whether the clusters help to predict each outcome."""

import pandas as pd

from epiclust.estimate.prediction import FOLDS
from epiclust.report.sheet import Sheet
from epiclust.report.wording import HIDDEN, signed, stacked

_MEASURES = {"c_index": "C index", "auc": "AUC", "r_squared": "R²"}
_HEADINGS = {
    ("covariates", ""): "Covariates alone",
    ("clusters", ""): "With clusters",
    ("features", ""): "With features",
    ("both", ""): "With both",
    ("clusters", "covariates"): "Clusters' gain over covariates",
    ("both", "features"): "Clusters' gain over features",
}
_COLUMNS = ["outcome", "measure", "predictors", "over", "estimate", "low", "high", "rows", "suppressed"]


def add(sheet: Sheet, table: pd.DataFrame | None) -> None:
    if table is None:
        return
    lines, answers = [], []
    for outcome, rows in table.groupby("outcome", sort=False):
        found = {(row["predictors"], row["over"]): row for _, row in rows.iterrows()}
        line = {"Outcome": outcome, "Measure": _MEASURES[rows["measure"].iloc[0]], "Rows": rows["rows"].iloc[0]}
        lines.append(line | {heading: stacked(_cell(found[key])) for key, heading in _HEADINGS.items()})
        if not rows["suppressed"].any():
            answers.append(f"{outcome}: {_answer(found)}")
    caption = (
        f"How well rows that were held out are predicted, in up to {FOLDS} folds. Every model has the covariates, if "
        "there are any. Chance gives a C index or AUC of 0.5, and an R² of 0. The 95% intervals are approximate."
    )
    title = "What the clusters add to prediction"
    sheet.table("outcomes", "added_value", table[_COLUMNS], title=title, caption=caption, shown=pd.DataFrame(lines))
    for answer in answers:
        sheet.text("outcomes", answer)
    sheet.method(
        "Prediction from the covariates alone, with the clusters, with the features and with both was compared by "
        f"{FOLDS}-fold cross-validation of ridge regressions."
    )


def _cell(row: pd.Series) -> str:
    if row["suppressed"]:
        return HIDDEN
    estimate, low, high = (signed(f"{round(row[name], 3) + 0:g}") for name in ("estimate", "low", "high"))
    return f"{estimate} ({low} to {high})" if row["over"] else estimate


def _answer(found: dict[tuple[str, str], pd.Series]) -> str:
    alone, beside, against = (
        found[key] for key in (("clusters", "covariates"), ("both", "features"), ("clusters", "features"))
    )
    baseline = "the covariates" if alone["has_covariates"] else "chance"
    if round(against["high"], 3) < 0:
        rank = "The features themselves predict better than the clusters."
    elif round(against["low"], 3) > 0:
        rank = "The clusters predict better than the features do as straight lines."
    else:
        rank = "Neither the clusters nor the features are shown to predict better."
    return (
        f"the clusters {_gain(alone)} beyond {baseline}, and {_gain(beside)} beyond the features that made them. {rank}"
    )


def _gain(row: pd.Series) -> str:
    """A model loses a little by estimating useless terms, so a loss is no evidence of harm."""
    if round(row["estimate"], 3) <= 0:
        return "add nothing"
    if round(row["low"], 3) > 0:
        return f"add {round(row['estimate'], 3):g} to the {_MEASURES[row['measure']]}"
    return "are not shown to add anything"
