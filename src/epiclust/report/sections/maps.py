"""Where an analysis's clusters and outliers are."""

from epiclust.artifacts.estimated import Fitting, Painted
from epiclust.disclose.audit import FEWEST
from epiclust.report.naming import Legend, colours_of
from epiclust.report.plot.maps import MapMaker, Panel
from epiclust.report.plot.style import FAINT
from epiclust.report.sheet import Sheet
from epiclust.report.wording import sentences


def add_rows(sheet: Sheet, maker: MapMaker, painted: Painted, fitting: Fitting, legend: Legend) -> None:
    by_construction = "Location is a feature, so compact regions arise by construction and show no excess risk."
    caption = sentences("Each place in its cluster's colour.", by_construction if fitting.is_by_location else None)
    figure = maker.figure([Panel("", painted.index, legend.colours)], legend.titles, legend.colours)
    sheet.figure("maps", "map_clusters", figure, title="Where the clusters are", caption=caption)
    if painted.flagged.any():
        panel = Panel("", painted.index, legend.colours, painted.flagged, faded=True)
        caption = "Outliers are outlined and in full colour. The eye finds lines and edges in any such map."
        figure = maker.figure([panel], legend.titles, legend.colours)
        sheet.figure("maps", "map_outliers", figure, title="Where the outliers are", caption=caption)


def add_squares(sheet: Sheet, maker: MapMaker, painted: Painted, side: float, legend: Legend) -> None:
    titles, colours = legend.titles, legend.colours
    if (painted.index == len(titles)).any():
        titles, colours = [*titles, "Mixed"], [*colours, FAINT]
    panel = Panel("", painted.index, colours, painted.flagged)
    caption = (
        f"Each square is {side:,.0f} m across and shows its commonest cluster. Squares with fewer than {FEWEST} people "
        "are left out, and a mixed square has no cluster of that many. The exact maps are in confidential/report.html."
    )
    figure = maker.figure([panel], titles, colours, f"{FEWEST} or more outliers")
    sheet.figure("maps", "map_clusters", figure, title="Where the clusters are", caption=caption)


def add_untrained(
    sheet: Sheet, maker: MapMaker, painted: Painted, *, fitting: Fitting, legend: Legend, chosen_colours: list[str]
) -> None:
    if painted.untrained is None:
        return
    groups, index = painted.untrained
    panels = [
        Panel("Clusters of the SOM's units", painted.index, [*legend.colours, FAINT]),
        Panel("Clusters of the untrained rows", index, [*colours_of(groups.hues, chosen_colours), FAINT]),
    ]
    caption = (
        f"Matching clusters share a colour. The two agree at an adjusted Rand index of {fitting.untrained_ari:.2f}."
    )
    figure = maker.figure(panels, legend.titles, legend.colours)
    sheet.figure(
        "maps", "map_som_and_untrained", figure, title="With and without the self-organising map", caption=caption
    )
