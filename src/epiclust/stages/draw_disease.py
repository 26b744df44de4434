"""The tables, maps and lists of where disease is high. For people, they are only ever confidential."""

from pathlib import Path

from epiclust.artifacts.disease import Scans, Tallies
from epiclust.artifacts.exhibits import Exhibits
from epiclust.artifacts.located import Located
from epiclust.artifacts.spatial import Autocorrelation
from epiclust.parameters.disease import MOST_LOCATIONS_UNASKED, DrawDiseaseParameters
from epiclust.report.plot.maps import MapMaker
from epiclust.report.priority_list import priority_list, write_lists
from epiclust.report.sections import disease, sources
from epiclust.report.sheet import Sheet


def run(
    parameters: DrawDiseaseParameters,
    *,
    output: Path,
    tallies: Tallies,
    scans: Scans | None = None,
    autocorrelation: Autocorrelation | None = None,
    located: Located | None = None,
) -> Exhibits:
    sheet = Sheet(output, parameters.look)
    places = located.places.take(tallies.rows) if located else None
    maker = MapMaker(places, parameters.layers) if places and places.placed.any() else None
    if not (scans and scans.scans):
        needs = (
            f"It takes 2 to {MOST_LOCATIONS_UNASKED:,} locations, or more if `scan` has a `max_share`."
            if scans
            else "It needs `geometry`, and `scan` turned on."
        )
        sheet.text("disease", f"No search for disease clusters was made. {needs}")
    lists = {}
    for tally in tallies.tallies:
        own = [one for one in (scans.scans if scans else ()) if one.alarm.name == tally.name]
        disease.add_notes(sheet, tally, own)
        if maker and tally.kind != "series":
            with_zones = [one for one in own if one.alarm.kind != "connected" and disease.outlined(one)]
            disease.add_map(sheet, maker, tally, next(iter(with_zones or own), None))
        for scanned in own:
            disease.add_clusters(sheet, scanned, is_first=scanned is own[0])
        if tally.kind == "rate":
            lists[tally.name] = priority_list(tallies, tally, own, autocorrelation)
            disease.add_first_places(sheet, tally, lists[tally.name])
    if lists:
        write_lists(output, lists, places)
    if scans and scans.sources:
        sources.add_focused(sheet, scans.sources, {one.name: one.title for one in tallies.tallies}, parameters.layers)
    sources.add_regressions(sheet, tallies.regressions, parameters.notes)
    return sheet.exhibits
