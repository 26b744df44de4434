"""The numbers that a report presents, whether they are exact or have come through the gate."""

from collections.abc import Mapping
from dataclasses import dataclass

from epiclust.artifacts.estimated import Agreement, Compared, Description, Estimates, Findings, Overview
from epiclust.artifacts.released import Release


@dataclass(frozen=True)
class Presented:
    overview: Overview
    findings: dict[str, Findings]
    agreement: Agreement | None


def presented(
    release: Release | None,
    description: Description | None,
    estimates: Mapping[str, Estimates] | None = None,
    compared: Compared | None = None,
) -> Presented:
    """A job that makes what is passed on is given the `release` and nothing else."""
    if release:
        return Presented(release.overview, release.findings, release.agreement)
    assert description is not None
    findings = {name: one.findings for name, one in (estimates or {}).items()}
    return Presented(description.overview, findings, compared.agreement if compared else None)
