"""The tables and figures that do not depend on the clusters."""

from pathlib import Path
from typing import TYPE_CHECKING

from epiclust.artifacts.estimated import Description
from epiclust.artifacts.exhibits import Exhibits
from epiclust.artifacts.presented import presented
from epiclust.artifacts.released import Release
from epiclust.parameters.presenting import DrawDataParameters
from epiclust.report.sections import associations, data
from epiclust.report.sheet import Sheet

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located
    from epiclust.artifacts.spatial import Autocorrelation


def run(
    parameters: DrawDataParameters,
    *,
    output: Path,
    release: Release | None = None,
    description: Description | None = None,
    autocorrelation: "Autocorrelation | None" = None,
    located: "Located | None" = None,
) -> Exhibits:
    sheet, overview = Sheet(output, parameters.look), presented(release, description).overview
    data.add(sheet, overview, parameters)
    associations.add(sheet, overview, parameters.notes)
    if autocorrelation and located:
        from epiclust.report.sections.autocorrelation import add

        add(sheet, autocorrelation, located.places.take(autocorrelation.rows), parameters.layers)
    return sheet.exhibits
