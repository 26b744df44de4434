"""The tables and figures of one analysis."""

from collections.abc import Mapping
from pathlib import Path

from epiclust.artifacts.estimated import Description, Estimates
from epiclust.artifacts.exhibits import Exhibits
from epiclust.artifacts.presented import presented
from epiclust.artifacts.released import Release
from epiclust.errors import InputError
from epiclust.parameters.presenting import DrawParameters
from epiclust.report.naming import legend_of
from epiclust.report.sections import (
    added_value,
    classes,
    continuum,
    evidence,
    model,
    outcomes,
    outliers,
    profiles,
    replication,
    survival,
    three_step,
    verdict,
)
from epiclust.report.sheet import Sheet


def run(
    parameters: DrawParameters,
    *,
    output: Path,
    release: Release | None = None,
    description: Description | None = None,
    estimates: Mapping[str, Estimates] | None = None,
) -> Exhibits:
    numbers, name = presented(release, description, estimates), parameters.analysis
    findings, overview = numbers.findings[name], numbers.overview
    if unknown := [one for one in parameters.naming.given[name] if findings.clusters.groups.position(one) is None]:
        raise InputError(f"`names` mentions cluster {unknown[0]}, and there is none of that number. Change it.")
    sheet, legend = Sheet(output, parameters.look, name), legend_of(name, numbers.findings, parameters.naming)
    outliers.add_findings(sheet, findings, overview)
    model.add_methods(sheet, name, findings)
    profiles.add(sheet, findings, overview, legend)
    if estimates and (replicated := estimates[name].replication):
        replication.add(sheet, replicated)
    evidence.add(sheet, findings, overview)
    if findings.classes:
        classes.add(sheet, findings.classes, findings.fitting.evidence.k, legend, overview.is_weighted)
    continuum.add(sheet, findings.loadings)
    with verdict.outcomes_of(sheet, findings.fitting.evidence):
        outcomes.add(sheet, findings.clusters, overview, legend)
        survival.add(sheet, findings, overview, legend)
        three_step.add(sheet, findings)
        added_value.add(sheet, findings.added_value)
    outliers.add(sheet, findings, legend, parameters.fence)
    model.add(sheet, findings, legend)
    return sheet.exhibits
