"""A table as it was read from one file."""

from dataclasses import dataclass, field

import pandas as pd

SHAPES = "__shape__"


@dataclass
class Table:
    """Columns are floats or text, apart from `SHAPES`, which holds WKB.

    `problems` maps a column to the reason that it cannot be used, which is raised only if it is used.
    `labels`, `value_labels` (by `names.code_key`) and `nominal` are what the file itself says of its columns.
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
