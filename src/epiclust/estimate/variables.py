"""The variables that a report describes, as rows of a table: one for a measurement, one for each category."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints


class Level(NamedTuple):
    """The name is empty for a plain 0 or 1."""

    codes: list[float]
    name: str


@dataclass(frozen=True)
class Variable:
    """A flag's levels are no and yes. `sources` are the columns and layers that it is computed from."""

    name: str
    label: str
    kind: Literal["number", "flag", "category"]
    levels: list[Level] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    is_location: bool = False

    @classmethod
    def flag(cls, name: str, label: str = "", sources: Sequence[str] = ()) -> "Variable":
        """For values of 0 and 1."""
        return cls(name, label or name, "flag", [Level([0], ""), Level([1], "")], list(sources))

    @property
    def shown_levels(self) -> list[Level]:
        """A flag is told by its second level alone."""
        return self.levels[1:] if self.kind == "flag" else self.levels

    @property
    def row_labels(self) -> list[str]:
        if self.kind == "number":
            return [self.label]
        return [f"{self.label}: {name}" if name else self.label for _, name in self.shown_levels]

    def as_columns(self, values: Floats) -> Floats:
        """A column for each of `row_labels`: the values, or an indicator of each level."""
        if self.kind == "number":
            return values[:, None]
        indicators = np.column_stack([np.isin(values, codes) for codes, _ in self.shown_levels])
        return np.where(np.isnan(values)[:, None], np.nan, indicators)

    def positions(self, values: Floats) -> Ints:
        """Each row's level, with one more than the last for a gap."""
        positions = np.full(len(values), len(self.levels))
        for position, level in enumerate(self.levels):
            positions[np.isin(values, level.codes)] = position
        return positions


@dataclass(frozen=True)
class Described:
    """`values` has a column for each variable, over the analysed rows."""

    variables: list[Variable]
    values: Floats

    def __getitem__(self, name: str) -> tuple[Variable, Floats]:
        position = [variable.name for variable in self.variables].index(name)
        return self.variables[position], self.values[:, position]

    def only(self, rows: np.ndarray) -> "Described":
        return self if rows.all() else Described(self.variables, self.values[rows])

    def variable(self, name: str) -> Variable:
        return self[name][0]

    def labels(self, names: Sequence[str]) -> list[str]:
        return [self.variable(name).label for name in names]

    def sources(self, names: Sequence[str]) -> set[str]:
        return {source for name in names for source in self.variable(name).sources}

    def expanded(self, names: list[str]) -> tuple[list[str], Floats]:
        """The row labels and the columns of these variables, side by side."""
        found = [self[name] for name in names]
        columns = [variable.as_columns(values) for variable, values in found] or [np.empty((len(self.values), 0))]
        return [label for variable, _ in found for label in variable.row_labels], np.hstack(columns)


def idle_covariates(described: Described, covariates: list[str]) -> list[str]:
    """Those that are constant, or that follow from the ones before them. No row may have a gap."""
    idle, basis = [], np.empty((len(described.values), 0))
    for name in covariates:
        rank, values = basis.shape[1], described[name][1]
        # A formula that cancels out leaves rounding error, and not one exact value.
        varies = np.ptp(values) > 1e-13 * max(np.abs(values).max(), 10)
        for column in described.expanded([name])[1].T if varies else ():
            centred = column - column.mean()
            rest = centred - basis @ (basis.T @ centred)
            if (size := np.linalg.norm(rest)) > 1e-7 * np.linalg.norm(centred):
                basis = np.column_stack([basis, rest / size])
        if basis.shape[1] == rank:
            idle.append(name)
    return idle
