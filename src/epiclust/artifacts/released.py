"""All that may be passed on about people."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from epiclust.artifacts.disease import Alarm
from epiclust.artifacts.estimated import Agreement, Findings, Overview, Painted

if TYPE_CHECKING:
    from epiclust.spatial.geography import Geography


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Squares of `side` metres in place of homes, painted by analysis."""

    side: float
    squares: "Geography"
    painted: dict[str, Painted]


@dataclass(frozen=True, kw_only=True)
class Release:
    overview: Overview
    findings: dict[str, Findings]
    agreement: Agreement | None
    grid: Grid | None
    alarms: list[Alarm]
