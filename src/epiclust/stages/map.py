"""The maps of one analysis."""

from collections.abc import Mapping
from pathlib import Path

from epiclust.artifacts.estimated import Description, Estimates
from epiclust.artifacts.exhibits import Exhibits
from epiclust.artifacts.located import Located
from epiclust.artifacts.presented import presented
from epiclust.artifacts.released import Release
from epiclust.parameters.presenting import MapParameters
from epiclust.report.naming import legend_of
from epiclust.report.plot.maps import MapMaker
from epiclust.report.sections import maps, outliers
from epiclust.report.sheet import Sheet


def run(
    parameters: MapParameters,
    *,
    output: Path,
    release: Release | None = None,
    description: Description | None = None,
    estimates: Mapping[str, Estimates] | None = None,
    located: Located | None = None,
) -> Exhibits:
    name, numbers = parameters.analysis, presented(release, description, estimates)
    sheet, legend = Sheet(output, parameters.look, name), legend_of(name, numbers.findings, parameters.naming)
    fitting, maker = numbers.findings[name].fitting, None
    if release and release.grid and len(release.grid.squares.xy):
        maker, painted = MapMaker(release.grid.squares, parameters.layers), release.grid.painted[name]
        maps.add_squares(sheet, maker, painted, release.grid.side, legend)
    elif description and estimates and located and (places := located.places.take(description.rows)).placed.any():
        maker, painted = MapMaker(places, parameters.layers), estimates[name].rows.painted
        maps.add_rows(sheet, maker, painted, fitting, legend)
    if maker:
        maps.add_untrained(
            sheet, maker, painted, fitting=fitting, legend=legend, chosen_colours=parameters.naming.colours
        )
    elif release:
        sheet.text("maps", "Too few people live close together for a map that is safe to pass on.")
    else:
        sheet.text("maps", "None of the analysed rows has a place.")
    outliers.add_surroundings(sheet, numbers.findings[name], parameters.layers)
    return sheet.exhibits
