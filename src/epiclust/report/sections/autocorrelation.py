"""Moran's I of the rates, outcomes and features, with maps of smoothed rates and of hot spots."""

import numpy as np
import pandas as pd

from epiclust.artifacts.spatial import Autocorrelation, Field
from epiclust.methods import Citation
from epiclust.parameters.presenting import LayerLook
from epiclust.report.plot.maps import MapMaker, Panel
from epiclust.report.sheet import Sheet
from epiclust.report.wording import only_first, p_value, sentences
from epiclust.spatial.autocorrelation import FALSE_DISCOVERY_RATE, FEWEST_PLACES, MOST_PLACES
from epiclust.spatial.geography import Geography
from epiclust.spatial.shading import SHADES, round_classes

BENJAMINI = Citation("Benjamini and Hochberg 1995", "Controlling the false discovery rate. J R Stat Soc B 57:289–300.")
_MOST_FEATURES_MAPPED = 3
_MAPS_IN_A_FIGURE = 6
# As a share of the usual rate. Narrower classes would paint a pattern on rates that hardly differ.
_LEAST_STEP = 0.15
_PATTERNS = {
    "high-high": "#b2182b",
    "high-low": "#f4a582",
    "low-high": "#92c5de",
    "low-low": "#2166ac",
    "not significant": "#e4e4e4",
}


def add(sheet: Sheet, found: Autocorrelation, places: Geography, layers: dict[str, LayerLook]) -> None:
    if not FEWEST_PLACES <= len(found.rows) <= MOST_PLACES:
        limits = f"{FEWEST_PLACES} to {MOST_PLACES:,}"
        sheet.text("spatial", f"Moran's I is computed for {limits} places, and there are {len(found.rows):,}.")
    if not found.fields:
        return
    _table(sheet, found)
    maker = MapMaker(places, layers)
    rates = [field for field in found.fields if field.role == "rate" and not np.isnan(field.values).all()]
    panels = []
    for field in rates:
        series = np.concatenate(
            [other.values for other in rates if (other.series, other.per) == (field.series, field.per)]
        )
        classes, ranges = round_classes(field.values, series, _LEAST_STEP * float(np.nanmedian(series)))
        panels.append(
            Panel(field.label, classes, SHADES[: len(ranges)], key=ranges, key_title=f"Per {field.per:,.10g}")
        )
    caption = (
        "The fewer people a place has, the nearer it is drawn to the overall rate. The classes are equal steps, and "
        "the same in every year of a rate."
    )
    _maps(sheet, maker, panels, name="map_smoothed_rates", title="Smoothed rates", caption=caption)
    _hot_spots(sheet, found, maker)
    sheet.method(
        "Spatial autocorrelation is Moran's I on neighbouring places, with local tests held to a false discovery rate "
        f"of {FALSE_DISCOVERY_RATE:.0%} ({BENJAMINI.key}).",
        BENJAMINI,
    )


def _table(sheet: Sheet, found: Autocorrelation) -> None:
    table = pd.DataFrame(
        {
            "variable": field.label,
            "moran_i": field.moran.i if field.moran else np.nan,
            "p": field.moran.p if field.moran else np.nan,
            "name": field.name,
            "role": field.role,
            "note": None if field.moran else _why_untested(field),
        }
        for field in found.fields
    )
    shown = table.assign(p=table["p"].map(p_value))[["variable", "role", "moran_i", "p", "note"]]
    shown = shown.set_axis(["Variable", "Role", "Moran's I", "p", "Note"], axis=1).dropna(axis=1, how="all")
    caption = sentences(
        "Above 0, neighbouring places resemble each other. Rates are smoothed first.",
        f"{found.links} links join islands to their nearest place." if found.links else None,
    )
    sheet.table("spatial", "moran", table, title="Spatial autocorrelation", caption=caption, shown=shown)


def _why_untested(field: Field) -> str:
    if len(np.unique(field.values[~np.isnan(field.values)])) != 1:
        return "Too few neighbouring places have different values"
    return "Varies no more than chance, so every smoothed rate is the same" if field.role == "rate" else "Does not vary"


def _hot_spots(sheet: Sheet, found: Autocorrelation, maker: MapMaker) -> None:
    tested = [(field, field.moran) for field in found.fields if field.moran]
    asked_for = [(field, moran) for field, moran in tested if field.role != "feature"]
    panels, parts = [], []
    for field, moran in asked_for or tested[:_MOST_FEATURES_MAPPED]:
        patterns = np.where(moran.significant, moran.quadrant, "not significant")
        classes = np.where(np.isnan(moran.local_i), -1, pd.Index(list(_PATTERNS)).get_indexer(patterns))
        panels.append(Panel(field.label, classes, list(_PATTERNS.values()), key=list(_PATTERNS)))
        local = {"value": field.values, "local_i": moran.local_i, "p": moran.local_p, "q": moran.local_q}
        table = pd.DataFrame({"id": found.ids, "variable": field.label, **local})
        parts.append(table.assign(pattern=patterns, name=field.name, role=field.role))
    if panels:
        caption = sentences(
            "High-high is a high value among high neighbours, and so on. "
            f"Only places that pass a false discovery rate of {FALSE_DISCOVERY_RATE:.0%} are coloured.",
            None if asked_for else only_first(len(panels), len(tested), "features"),
        )
        _maps(
            sheet, maker, panels, name="map_local_moran", title="Hot and cold spots (local Moran's I)", caption=caption
        )
        sheet.csv("local_moran", pd.concat(parts))


def _maps(sheet: Sheet, maker: MapMaker, panels: list[Panel], *, name: str, title: str, caption: str) -> None:
    for number, start in enumerate(range(0, len(panels), _MAPS_IN_A_FIGURE), 1):
        figure = maker.figure(panels[start : start + _MAPS_IN_A_FIGURE])
        sheet.figure("spatial", name if number == 1 else f"{name}_{number}", figure, title=title, caption=caption)
