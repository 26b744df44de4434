"""The tables and the figure that set a dataset's analyses side by side."""

from collections.abc import Mapping
from pathlib import Path

from epiclust.artifacts.estimated import Compared, Description, Estimates
from epiclust.artifacts.exhibits import Exhibits
from epiclust.artifacts.presented import presented
from epiclust.artifacts.released import Release
from epiclust.parameters.presenting import DrawComparisonParameters
from epiclust.report.sections import comparison
from epiclust.report.sheet import Sheet


def run(
    parameters: DrawComparisonParameters,
    *,
    output: Path,
    release: Release | None = None,
    description: Description | None = None,
    estimates: Mapping[str, Estimates] | None = None,
    compared: Compared | None = None,
) -> Exhibits:
    sheet, numbers = Sheet(output, parameters.look), presented(release, description, estimates, compared)
    assert numbers.agreement is not None
    findings = {name: numbers.findings[name] for name in parameters.analyses}
    comparison.add(sheet, numbers.agreement, findings, numbers.overview, parameters.naming)
    return sheet.exhibits
