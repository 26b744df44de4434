"""A table as it was read from one file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import pandas as pd

SHAPES = "__shape__"

Version = Literal["written", "low", "high"]


@dataclass
class Table:
    """Columns are floats or text, apart from `SHAPES`, which holds WKB.

    `problems` maps a column to the reason that it cannot be used, which is raised only if it is used.
    `labels`, `value_labels` (by `names.code_key`) and `nominal` are what the file itself says of its columns.
    `versions` has some of the columns again: as `written`, where reading lost a difference between codes (250.1 and
    250.10, NA and blank), and with suppressed values at their `low` and `high` ends.
    `totals` has the id and the reason of each row that was left out as a total, and `question` asks about any that
    may be one. `unread` are the columns that were passed over. A summarised table has `summaries`, each with its
    value for an id that has no rows, and the names that they were `summarised_from`.
    """

    frame: pd.DataFrame
    file: str = ""
    notes: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    nominal: list[str] = field(default_factory=list)
    crs: str | None = None
    sha256: dict[str, str] = field(default_factory=dict)
    versions: dict[Version, pd.DataFrame] = field(default_factory=dict)
    totals: list[tuple[str | None, str]] = field(default_factory=list)
    question: str | None = None
    unread: list[str] = field(default_factory=list)
    summaries: dict[str, float | None] = field(default_factory=dict)
    summarised_from: list[str] = field(default_factory=list)

    def mapped(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        """With the same change made to the frame and to its versions."""
        versions = {version: change(frame) for version, frame in self.versions.items()}
        return replace(self, frame=change(self.frame), versions=versions)
