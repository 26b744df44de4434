"""Associations that do not depend on the clusters: of cases with exposures, and between places."""

import pandas as pd

from epiclust.artifacts.estimated import Overview
from epiclust.estimate.outcomes import CELLS
from epiclust.methods import Citation
from epiclust.report.sections.outcomes import adjustment_note
from epiclust.report.sections.sources import FEWEST_FREEDOM
from epiclust.report.sheet import Sheet, heading
from epiclust.report.wording import HIDDEN, estimate_cell, in_words, interval, p_value, sentences, signed

CONLEY = Citation("Conley 1999", "GMM estimation with cross sectional dependence. J Econom 92:1–45.")


def add(sheet: Sheet, overview: Overview, notes: list[str | None]) -> None:
    if overview.exposure_odds is not None:
        _exposures(sheet, overview.exposure_odds, overview.covariates)
    for number, ((covariates, table), note) in enumerate(zip(overview.associations, notes, strict=True), 1):
        sheet.text(
            "associations",
            sentences(
                *(_finding(str(exposure), tests) for exposure, tests in table.groupby("exposure", sort=False)),
                "These are ecological associations: they compare places, "
                "and do not show what happens to a person or why.",
                note,
            ),
        )
        _slopes(sheet, f"associations_{number}", table, covariates)


def _exposures(sheet: Sheet, estimates: pd.DataFrame, covariates: list[str]) -> None:
    figures = ["estimate", "low", "high", "p", "rows", "events", "adjusted_for", "suppressed"]
    table = estimates[["exposure", *CELLS, "model", *figures]]
    shown = table[["exposure", "exposed_cases", "exposed_controls", "model", "rows", "events"]]
    shown = shown.astype(object).fillna(HIDDEN).rename(columns={"events": "cases"}).rename(columns=heading)
    shown["Odds ratio (95% interval)"] = [estimate_cell(row) for row in table.itertuples()]
    shown["p"] = table["p"].map(p_value)
    caption = sentences(
        "The odds of being a case among the exposed, against the unexposed. These do not depend on the clusters.",
        adjustment_note(table, "exposure", covariates),
    )
    title = "Odds ratios for each exposure"
    sheet.table("associations", "exposure_odds_ratios", table, title=title, caption=caption, shown=shown)


def _finding(exposure: str, tests: pd.DataFrame) -> str:
    last = tests[tests["model"] == tests["model"].iloc[-1]]
    counts = {"higher": int((last["low"] > 0).sum()), "lower": int((last["high"] < 0).sum())}
    found = [f"{word} in {count} of {len(last)} outcomes" for word, count in counts.items() if count]
    what = f"goes with values that are {in_words(found)}" if found else "no clear association"
    if not found and (freedom := last["freedom"].max()) < FEWEST_FREEDOM:
        what = f"cannot be judged, as the test has next to no power on {freedom:.1f} degrees of freedom"
    return f"{exposure}: {what} ({'after adjustment' if len(tests) > len(last) else 'unadjusted'})."


def _slopes(sheet: Sheet, name: str, table: pd.DataFrame, covariates: list[str]) -> None:
    lines = []
    for (exposure, outcome), models in table.groupby(["exposure", "outcome"], sort=False):
        line = {"Exposure": exposure, "Outcome": outcome, "Spearman": signed(f"{models['spearman'].iloc[0]:.2f}")}
        for row in models.itertuples():
            line |= {
                f"Places, {row.model}": str(row.areas),
                f"Slope {row.model}": interval(row.slope, row.low, row.high),
            }
        lines.append(line)
    caption = sentences(
        "Slopes are standard deviations of the outcome per standard deviation of the exposure, with 95% "
        "intervals that allow for spatial autocorrelation (Conley).",
        f"Adjusted for: {'; '.join(covariates)}." if covariates else None,
    )
    title = "Associations between places"
    sheet.table("associations", name, table, title=title, caption=caption, shown=pd.DataFrame(lines))
    sheet.method(
        f"Associations between places are least-squares slopes with spatially robust intervals ({CONLEY.key}).", CONLEY
    )
