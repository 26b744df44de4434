"""How far rows lie from their clusters, what makes the outliers, and what lies round them."""

import numpy as np
import pandas as pd

from epiclust.artifacts.estimated import Findings, Overview
from epiclust.estimate.surroundings import Buffer
from epiclust.methods import Citation
from epiclust.parameters.presenting import LayerLook
from epiclust.report.naming import Legend
from epiclust.report.sheet import Sheet
from epiclust.report.wording import (
    HIDDEN,
    HIDDEN_NOTE,
    count_text,
    counted,
    in_words,
    number,
    only_first,
    sentences,
)

TUKEY = Citation("Tukey 1977", "Exploratory Data Analysis. Addison-Wesley.")
_MOST_FEATURES_SHOWN = 10


def add_findings(sheet: Sheet, findings: Findings, overview: Overview) -> None:
    if (outliers := findings.clusters.outliers) is not None:
        sheet.finding(
            f"{outliers:,} of them {'is an outlier' if outliers == 1 else 'are outliers'} within their cluster."
        )
    if overview.extremes:
        sheet.finding(
            f"Left out for a value of {in_words(list(dict.fromkeys(overview.extremes)))} far beyond all others, a "
            f"probable error: {counted(len(overview.extremes), 'row')}, at the top of outliers.csv. If the value is "
            "real, give the variable a `transform`, or list the value under its `valid`."
        )


def add(sheet: Sheet, findings: Findings, legend: Legend, fence: float) -> None:
    _boxes(sheet, findings, legend, fence)
    if findings.doubtful_outliers:
        sheet.text(
            "outliers",
            "Rows that lie beyond the fence with a suppressed value in the middle of its interval, but not across the "
            f"whole of it, are not counted as outliers: {count_text(findings.doubtful_outliers)}.",
        )
    if findings.outlier_features:
        table = pd.DataFrame(findings.outlier_features.items(), columns=["main_feature", "outliers"])
        caption = sentences(
            "The feature that adds most to each outlier's distance.",
            "Counts are rounded down to a multiple of 5." if sheet.is_shared else None,
        )
        shown = table.head(_MOST_FEATURES_SHOWN).set_axis(["Main feature", "Outliers"], axis=1)
        sheet.table(
            "outliers", "outlier_features", table, title="What makes the outliers", caption=caption, shown=shown
        )
    sheet.method(
        f"Outliers lie beyond the third quartile of their cluster's distances plus {fence:g} interquartile ranges "
        f"({TUKEY.key}).",
        TUKEY,
        paragraph=sheet.prefix,
    )


def _boxes(sheet: Sheet, findings: Findings, legend: Legend, fence: float) -> None:
    from epiclust.report.plot import clusters as plots

    boxes, counts = findings.clusters.boxes, findings.clusters.sizes["outliers"]
    if not boxes:
        sheet.text("outliers", "The clusters are too small for box plots that are safe to pass on.")
        return
    notes = [HIDDEN if pd.isna(count) else counted(count, "outlier") for count in counts]
    shared = (
        "Single people are not drawn: a box takes 20 people, "
        "and whiskers, from the 10th to the 90th percentile, take 50."
    )
    caption = sentences(
        f"Each box spans the middle half of a cluster's rows. An outlier lies more than {fence:g} box-lengths beyond "
        "its box (Tukey's fence), which some rows do by chance.",
        shared if sheet.is_shared else "Circles are the outliers.",
        only_first(plots.MOST_BOXES, len(boxes), "clusters"),
        HIDDEN_NOTE if any(notes[box.group] == HIDDEN for box in boxes) else None,
    )
    figure = plots.distance_boxes(boxes[: plots.MOST_BOXES], legend, notes)
    sheet.figure("outliers", "outliers", figure, title="How far rows lie from their cluster's centre", caption=caption)


def add_surroundings(sheet: Sheet, findings: Findings, layers: dict[str, LayerLook]) -> None:
    if (table := findings.layer_distances) is not None:
        table = table.assign(layer=[layers[name].label for name in table["layer"]])
        headings = ["Layer", "Outliers: median (m)", "Others: median (m)", "Near is within (m)"]
        shown = (
            table.astype(object).fillna(HIDDEN).set_axis([*headings, "Outliers near (%)", "Others near (%)"], axis=1)
        )
        title = "How far the outliers lie from each layer"
        caption = "From the nearest edge of each place. A description, not a test."
        sheet.table("maps", "outlier_distances", table, title=title, caption=caption, shown=shown)
    if findings.buffer:
        _buffer(sheet, findings.buffer)


def _buffer(sheet: Sheet, buffer: Buffer) -> None:
    if buffer.means is None:
        sheet.text(
            "maps",
            f"Too few rows lie on one side of a line {buffer.metres:,.0f} m round the outliers for the two sides to be "
            "compared. Try another `buffer`.",
        )
    elif len(buffer.means):
        table = buffer.means[["label", "measure", "cluster", "mean", "suppressed"]].rename(
            columns={"cluster": "buffer"}
        )
        cells = [
            HIDDEN if row.suppressed else number(row.mean) + ("%" if row.measure == "percent" else "")
            for row in table.itertuples()
        ]
        inside, outside = buffer.sizes
        shown = pd.DataFrame(
            np.reshape(cells, (-1, 2)), columns=[f"Inside\nn = {inside:,}", f"The rest\nn = {outside:,}"]
        )
        shown.insert(0, "Variable", table["label"].to_numpy()[::2])
        caption = (
            "Means, with the outliers counted inside. Neighbouring rows resemble each other and the outliers were "
            "picked for their values, so no test is made."
        )
        title = f"Within {buffer.metres:,.0f} m of an outlier, against the rest"
        sheet.table("maps", "outlier_buffer", table, title=title, caption=caption, shown=shown)
