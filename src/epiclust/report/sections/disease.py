"""Each rate's disease clusters, their map, and the places to go to first."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epiclust.artifacts.disease import BORDERLINE, SIGNIFICANCE, Scanned, Tally
from epiclust.methods import Citation
from epiclust.report.plot.maps import MapMaker, Panel
from epiclust.report.plot.style import FAINT
from epiclust.report.sections.alarms import KINDS
from epiclust.report.sheet import Sheet
from epiclust.report.wording import in_words, interval, number, only_first, p_value, sentences
from epiclust.spatial.shading import RATIO_SHADES, ratio_classes

CLAYTON = Citation(
    "Clayton and Kaldor 1987",
    "Empirical Bayes estimates of age-standardized relative risks for use in disease mapping. Biometrics 43:671–681.",
)
FAY = Citation("Fay and Feuer 1997", "Confidence intervals for directly standardized rates. Stat Med 16:791–801.")
_PLACES_LISTED = 10
_CLUSTERS_OUTLINED = 10
_FEWEST_EXPECTED = 1
_CASE_COLOUR = "#b2182b"


def add_notes(sheet: Sheet, tally: Tally, scans: Sequence[Scanned]) -> None:
    has_suppressed = len(tally.counts) > 1
    text = sentences(
        f"Expected counts allow for {in_words(tally.adjusted_for)}." if tally.adjusted_for else None,
        "Suppressed counts enter at the middle of their intervals." if has_suppressed else None,
        "Each scan is repeated with all of them at the low end, and at the high end."
        if has_suppressed and scans
        else None,
        "The scan takes no account of covariates or survey weights." if tally.kind == "cases" else None,
        *tally.notes,
    )
    if text:
        sheet.text("disease", f"{tally.title}. {text}")


def add_clusters(sheet: Sheet, scanned: Scanned, is_first: bool) -> None:
    """A rate's first scan has the plain file name. Connected zones are shown only where they find something."""
    alarm = scanned.alarm
    table = scanned.table
    name = f"{alarm.name}.disease_clusters" + ("" if is_first else f"_{alarm.kind}")
    if table.empty or (alarm.kind == "connected" and alarm.verdict != "found"):
        sheet.csv(name, table)
        return
    listed = table[(table["p"] <= BORDERLINE) | (table["rank"] == 1)].head(_CLUSTERS_OUTLINED)
    shown = pd.DataFrame({"Cluster": listed["rank"]})
    if alarm.leading and alarm.leading.names:
        shown["Chiefly"] = listed["names"]
        shown["Places"] = listed["places"]
    else:
        shown["People"] = listed["places"]
    if alarm.kind == "space_time":
        shown["Years"] = [
            f"{row.first_year}–{row.last_year}" if row.first_year != row.last_year else str(row.first_year)
            for row in listed.itertuples()
        ]
    shown["Cases"] = [f"{count:,.1f}".removesuffix(".0") for count in listed["observed"]]
    shown["Expected"] = listed["expected"].map("{:,.1f}".format)
    shown["Ratio"] = listed["observed"] / listed["expected"]
    shown["p"] = listed["p"].map(p_value)
    shown["p, with extra variation"] = listed["p_overdispersed"].map(p_value)
    if "p_at_lower_bounds" in listed:
        shown["At the bounds"] = (
            listed["p_at_lower_bounds"].map(p_value) + ", " + listed["p_at_upper_bounds"].map(p_value)
        )
    caption = sentences(
        f"By the {alarm.model.capitalize()} model. The places' counts vary {scanned.dispersion:.2f} times as much as "
        "it allows, and a highlighted cluster stands out even so.",
        "These zones can take any shape, and tend to take in places that are high by chance."
        if alarm.kind == "connected"
        else None,
        "The file also has the less likely clusters." if len(listed) < len(table) else None,
    )
    marked = (listed["p_overdispersed"] <= SIGNIFICANCE).tolist()
    title = f"Disease clusters {KINDS[alarm.kind]}: {alarm.title}"
    sheet.table("disease", name, table, title=title, caption=caption, shown=shown, marked=marked)


def outlined(scanned: Scanned | None) -> dict[str, np.ndarray]:
    """The rows of each cluster that is worth a look, by its label on the map."""
    if scanned is None:
        return {}
    table = scanned.table.head(_CLUSTERS_OUTLINED)
    return {
        f"{rank}" if verdict == "found" else f"{rank}?": scanned.ranks == rank
        for rank, verdict in zip(table["rank"], table["verdict"], strict=True)
        if verdict in ("found", "borderline") or (verdict == "uneven" and rank == 1)
    }


def add_map(sheet: Sheet, maker: MapMaker, tally: Tally, scanned: Scanned | None) -> None:
    zones = outlined(scanned)
    if tally.places is None:
        counts = tally.counts[0]
        classes = np.where(counts.tested[:, 0] > 0, counts.observed[:, 0], -1).astype(np.int64)
        panel = Panel("", classes, [FAINT, _CASE_COLOUR], key=["Control", "Case"], zones=zones)
        what = "People who share a home hide each other."
    else:
        table = tally.places
        classes, ranges = ratio_classes(table["smoothed_ratio"].to_numpy())
        marks = {
            "Count suppressed": table["suppressed"].to_numpy(),
            f"Under {_FEWEST_EXPECTED} case expected": (table["expected"] < _FEWEST_EXPECTED).to_numpy(),
        }
        panel = Panel(
            "", classes, RATIO_SHADES, key=ranges, key_title="Times the expected cases", zones=zones, marks=marks
        )
        what = sentences(
            "Smoothed ratios of observed to expected cases: the fewer people a place has, the nearer it is drawn to 1.",
            "So a cluster can stand out where no single place does." if zones else None,
            f"The colours are of all the years, {tally.years[0]} to {tally.years[-1]}."
            if len(tally.years) > 1
            else None,
        )
    outlines = None
    if scanned and zones:
        outlines = f"The clusters {KINDS[scanned.alarm.kind]} are outlined and numbered."
        if any(label.endswith("?") for label in zones):
            outlines += " One marked ? may only reflect the extra variation between places."
        outlines += only_first(len(zones), scanned.alarm.clusters or 0, "clusters")
    elif scanned:
        outlines = "No cluster stands out, so none is outlined."
    title = f"Where disease is high: {tally.title}"
    sheet.figure(
        "disease", f"{tally.name}.map_disease", maker.figure([panel]), title=title, caption=sentences(what, outlines)
    )


def add_first_places(sheet: Sheet, tally: Tally, listed: pd.DataFrame) -> None:
    """`listed` is the rate's part of places.csv."""
    top = listed.dropna(subset="rank").head(_PLACES_LISTED)
    if top.empty:
        sheet.text("disease", f"{tally.title}: there are no events, so the places cannot be ranked.")
        return
    rows = list(top.itertuples())
    names = top["name"]
    shown = pd.DataFrame(
        {
            "Rank (95% interval)": [f"{row.rank:,}\n({row.rank_low:,} to {row.rank_high:,})" for row in rows],
            "Place": names.where(~listed["name"].duplicated(keep=False), names + "\n" + top.iloc[:, 0]).to_numpy(),
            "Cases": ["suppressed" if row.suppressed else f"{row.events:,.1f}".removesuffix(".0") for row in rows],
            "Expected": [f"{row.expected:,.1f}" for row in rows],
            "Smoothed ratio": [interval(row.smoothed_ratio, row.smoothed_low, row.smoothed_high) for row in rows],
            f"Smoothed rate per {tally.per:,.10g}": [number(row.smoothed_rate) for row in rows],
            "Excess cases": [number(row.excess, like=10) for row in rows],
        }
    )
    if "disease_cluster" in top:
        shown["In cluster"] = [
            None if pd.isna(rank) else f"{rank}" if verdict == "found" else f"{rank}?"
            for rank, verdict in zip(top["disease_cluster"], top["disease_cluster_verdict"], strict=True)
        ]
    if "hot_spot" in top:
        shown["Hot spot"] = top["hot_spot"].astype(object).to_numpy()
    caption = (
        f"The first {len(top)} of {listed['rank'].count():,} places, by smoothed risk. Where the intervals of ranks "
        "are wide, the order is largely chance. Excess cases follow the smoothed ratio. places.csv has them all."
    )
    title = f"Where to go first: {tally.title}"
    sheet.table("disease", f"{tally.name}.first_places", top, title=title, caption=caption, shown=shown)
    sheet.method(
        "Expected counts are by indirect standardisation, and ratios have exact Poisson intervals. Places were ranked "
        f"by their posterior mean risk under a Poisson–gamma model ({CLAYTON.key}).",
        CLAYTON,
        paragraph="disease",
    )
    if "standardised_rate" in top:
        sheet.method(f"Directly standardised rates have gamma intervals ({FAY.key}).", FAY, paragraph="disease")
