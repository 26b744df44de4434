"""A mixture's outcomes, corrected for rows put in the wrong class."""

import pandas as pd

from epiclust.artifacts.estimated import Findings
from epiclust.methods import Citation
from epiclust.report.sections.outcomes import joint_p_cell
from epiclust.report.sheet import Sheet
from epiclust.report.wording import estimate_cell, sentences, stacked

_COLUMNS = ["outcome", "cluster", "measure", "model", "estimate", "low", "high", "p", "global_p", "reference", "rows"]
_BCH = Citation(
    "Bolck, Croon and Hagenaars 2004",
    "Estimating latent structure models with categorical variables. Political Analysis 12:3–27.",
)
_VERMUNT = Citation(
    "Vermunt 2010",
    "Latent class modeling with covariates: two improved three-step approaches. Political Analysis 18:450–469.",
)


def add(sheet: Sheet, findings: Findings) -> None:
    if (table := findings.corrected) is None:
        return
    lines = []
    for (outcome, measure, model), rows in table.groupby(["outcome", "measure_name", "model"], sort=False):
        line = {"Outcome": outcome, "Measure": f"{measure.capitalize()}, {model}"}
        line |= {f"Cluster {key}": "reference" for key in findings.clusters.groups.keys}
        line |= {f"Cluster {row.cluster}": stacked(estimate_cell(row)) for row in rows.itertuples()}
        lines.append(
            line | {"p, any difference": None if measure in ("mean", "percent") else joint_p_cell(rows, "global_p")}
        )
    caption = sentences(
        "Putting each row in its likeliest class draws the classes' outcomes together. These three-step estimates "
        "undo that, with 95% intervals. A dash marks what the correction cannot give.",
        "They hold only if the classes are real, and if within a class the features say nothing more of the outcome.",
        "The verdict does not show that these classes are real, so prefer the uncorrected estimates."
        if findings.fitting.evidence.verdict != "supported"
        else None,
    )
    title, saved = "Outcomes, corrected for uncertain membership", table[[*_COLUMNS, "adjusted_for", "suppressed"]]
    sheet.table("outcomes", "three_step", saved, title=title, caption=caption, shown=pd.DataFrame(lines))
    sheet.method(
        "For mixtures, outcomes were also corrected for uncertain membership by the three-step method "
        f"({_BCH.key}; {_VERMUNT.key}).",
        _BCH,
        _VERMUNT,
    )
