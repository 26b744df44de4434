"""Whether risk is raised near a source, and how counts go with exposures."""

from collections.abc import Mapping, Sequence

import pandas as pd

from epiclust.artifacts.disease import SIGNIFICANCE, Regression, SourceTest
from epiclust.methods import Citation
from epiclust.parameters.presenting import LayerLook
from epiclust.report.sheet import Sheet
from epiclust.report.wording import in_words, interval, p_value, sentences
from epiclust.spatial.scan.focused import FocusedTest

WALLER = Citation(
    "Waller et al. 1992",
    "Chronic disease surveillance and testing of clustering of disease and exposure. Environmetrics 3:281–300.",
)
# With fewer degrees of freedom, an interval is so wide that to cover no effect says nothing.
FEWEST_FREEDOM = 4


def add_focused(
    sheet: Sheet, sources: Sequence[SourceTest], titles: Mapping[str, str], layers: Mapping[str, LayerLook]
) -> None:
    table = pd.DataFrame(
        {
            "rate": one.name,
            "layer": one.layer,
            "within_metres": one.half_distance,
            **{field: getattr(one.test, field) for field in ("observed", "expected", "z", "p", "p_overdispersed")},
            "power_at_double": one.test.power_at_double,
            "finding": _finding(one.test),
        }
        for one in sources
    )
    shown = pd.DataFrame(
        {
            "Outcome": table["rate"].map(titles),
            "Source": [layers[name].label for name in table["layer"]],
            "Within (m)": table["within_metres"].map("{:,.0f}".format),
            "Cases": [f"{count:,.1f}".removesuffix(".0") for count in table["observed"]],
            "Expected": table["expected"].map("{:,.1f}".format),
            "p": table["p_overdispersed"].map(p_value),
            "Finding": table["finding"],
        }
    )
    caption = (
        "A score test against an excess risk that halves with each such distance from the source. p is one-sided, "
        "allows for extra variation between places, and is not adjusted for the number of sources."
    )
    marked = (table["p_overdispersed"] <= SIGNIFICANCE).tolist()
    title = "Risk near the sources"
    sheet.table("disease", "source_tests", table, title=title, caption=caption, shown=shown, marked=marked)
    sheet.method(
        f"Risk near each source was tested with a focused score test ({WALLER.key}), whose power was simulated.",
        WALLER,
        paragraph="disease",
    )


def _finding(test: FocusedTest) -> str:
    if test.p_overdispersed <= SIGNIFICANCE:
        return "Raised near the source"
    if test.has_next_to_no_power:
        return "Cannot tell: the test has next to no power"
    if test.detectable_risk is None:
        return "Not shown, but even a large excess could be missed"
    return f"Not shown; {test.detectable_risk:g} times the risk at the source would usually be"


def add_regressions(sheet: Sheet, regressions: Sequence[Regression], notes: Sequence[str | None]) -> None:
    for number, note in enumerate(notes):
        asked = [one for one in regressions if one.asked == number]
        fullest = {(one.outcome, one.exposure): one for one in asked}
        caveat = "These compare places, and do not show what happens to a person or why."
        sheet.text("associations", sentences(*map(_sentence, fullest.values()), caveat, note))
        table = pd.DataFrame(
            {
                "outcome": one.outcome,
                "exposure": one.exposure,
                "model": "adjusted" if one.adjusted_for else "alone",
                **{key: value for key, value in vars(one.fit.terms[0]).items() if key != "name"},
                **{key: value for key, value in vars(one.fit).items() if key != "terms"},
            }
            for one in asked
        )
        shown = table[["outcome", "exposure", "model", "places"]].rename(columns=str.capitalize)
        shown["Rate ratio (95% interval)"] = [interval(row.ratio, row.low, row.high) for row in table.itertuples()]
        shown["p"] = table["p"].map(p_value)
        shown["Residual autocorrelation"] = table["allows_for_dependence"].map(
            {True: "allowed for", False: "none found"}
        )
        covariates = list(dict.fromkeys(name for one in asked for name in one.adjusted_for))
        caption = sentences(
            "Rate ratios for one unit more of the exposure.",
            f"Adjusted for: {'; '.join(covariates)}." if covariates else None,
        )
        name = f"count_regression_{number + 1}"
        title = "Rates against exposures"
        sheet.table("associations", name, table, title=title, caption=caption, shown=shown)
        sheet.method(
            "Counts were regressed on exposures by quasi-Poisson models, with the expected count as the offset. Where "
            "the residuals were spatially autocorrelated, the standard errors allow for that.",
            paragraph="disease",
        )


def _sentence(one: Regression) -> str:
    term = one.fit.terms[0]
    if term.p <= SIGNIFICANCE:
        found = f"goes with a {'higher' if term.ratio > 1 else 'lower'} rate"
    else:
        found = (
            "cannot be judged, as the test has next to no power"
            if term.freedom < FEWEST_FREEDOM
            else "shows no clear association"
        )
    adjusted = f"adjusted for {in_words(one.adjusted_for)}" if one.adjusted_for else "unadjusted"
    return f"{one.outcome}: {one.exposure} {found}, at {interval(term.ratio, term.low, term.high)} a unit, {adjusted}."
