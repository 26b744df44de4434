"""Choosing features that draw on every file, and that together leave most rows complete."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from epiclust.commands.init.columns import Column

MOST_FEATURES = 20
# With this many measurements, columns of a few codes would only add steps for the clusters to split on.
_ENOUGH_MEASUREMENTS = 6
_LEAST_FILLED = 0.75
_LEAST_MEASURED = 0.6
_NEARLY_FULL = 0.85
_LEAST_COMPLETE = 0.8
_LEAST_SUBSAMPLE = 0.2
_SAME = 0.98
_ROWS_TO_TRY = 20_000
_UNIT = re.compile(r"\([^)]*(/|\b(kg|[cm]m|[mµu]?g|gm|mcg|kcal)\b|%)[^)]*\)|mm ?hg", re.IGNORECASE)


@dataclass
class Choice:
    """`complete` marks the rows tried that have every feature, and `left_out` gives the reason for each column."""

    complete: pd.Series
    features: list[Column] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def offer(self, column: Column, fewest_rows: float) -> None:
        kept = self.complete & column.values[self.complete.index].notna()
        if reason := self._objection(column, kept.index[kept], fewest_rows):
            self.left_out[column.name] = reason
        else:
            self.features.append(column)
            self.complete = kept

    def _objection(self, column: Column, rows: pd.Index, fewest_rows: float) -> str | None:
        measurements = sum(feature.kind == "measurement" for feature in self.features)
        if len(rows) < fewest_rows:
            return "Too many gaps"
        if column.kind != "measurement" and measurements >= _ENOUGH_MEASUREMENTS:
            return "A few codes, beside enough measurements"
        if len(self.features) == MOST_FEATURES:
            return f"Usable, but beyond the first {MOST_FEATURES}"
        if any(one.values[rows].nunique() < 2 for one in (*self.features, column)):
            return "Known only where a feature has one value"
        numeric = [one.values[rows] for one in self.features if one.values.dtype == np.float64]
        own = column.values[rows]
        if own.dtype == np.float64 and any(abs(own.corr(other)) > _SAME for other in numeric):
            return "Nearly the same as a feature"
        return None


def choose_features(candidates: Sequence[Column], rows_in: dict[str, int]) -> Choice:
    """`rows_in` says how many of the rows each file has."""
    index = candidates[0].values.index
    choice = Choice(pd.Series(True, index[:: len(index) // _ROWS_TO_TRY + 1]))
    ranked = _in_turns(candidates, rows_in)
    # Each file was given for its measurements, though they may be a subsample's, so its best comes first.
    leaders: dict[str, Column] = {}
    for column in ranked:
        if column.kind == "measurement" and _is_filled(column, rows_in[column.file]):
            leaders.setdefault(column.file, column)
    first = list(leaders.values()) or [max(ranked, key=lambda column: column.values.count())]
    for column in first:
        choice.offer(column, _LEAST_SUBSAMPLE * choice.complete.sum() if choice.features else 0)
    fewest_rows = _LEAST_COMPLETE * choice.complete.sum()
    for column in ranked:
        if not any(column is leader for leader in first):
            choice.offer(column, fewest_rows)
    order = [column.name for column in candidates]
    choice.features.sort(key=lambda column: order.index(column.name))
    return choice


def _is_filled(column: Column, rows: int) -> bool:
    """The gaps of a question are mostly skips, which select people. Those of what has a unit are mostly by design."""
    return column.values.count() >= rows * (_LEAST_MEASURED if _UNIT.search(column.label) else _LEAST_FILLED)


def _in_turns(candidates: Sequence[Column], rows_in: dict[str, int]) -> list[Column]:
    """Measurements with a unit, then other measurements, then codes. Within each, the files take turns."""

    def tier(column: Column) -> int:
        if column.kind != "measurement":
            return 2
        return 0 if _UNIT.search(column.label) else 1

    def is_patchy(column: Column) -> bool:
        least = _LEAST_COMPLETE if tier(column) == 0 else _NEARLY_FULL
        return column.values.count() < least * rows_in[column.file]

    seen: Counter[tuple[str, int]] = Counter()
    turns = {}
    # Columns that would exclude many of their file's rows wait for the fuller ones.
    for column in sorted(candidates, key=is_patchy):
        seen[column.file, tier(column)] += 1
        turns[column.name] = (tier(column), seen[column.file, tier(column)])
    return sorted(candidates, key=lambda column: turns[column.name])
