"""Whether totals over sets of people can be combined into a total over a few.

Each released total is a vector over the people. Whatever a reader can work out by adding and subtracting lies in
the span of those vectors. The span holds a vector on four people or fewer only if the projection onto it keeps
such a vector whole, which the projection's entries (the leverages of regression) rule out. For one set alone the
test is the usual threshold, since each of its n people has a leverage of 1/n.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epiclust.arrays import Floats, Ints

FEWEST = 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Audit:
    """People who are in all the same sets form an atom. `basis` (atoms × rank) spans the released totals.

    `masses` run from 0 to 1: how much each person can add to a total, and so how much cover she gives the others.
    """

    masses: Floats
    atoms: Ints
    totals: Floats
    largest: Floats
    basis: Floats

    @classmethod
    def of(cls, masses: Floats) -> Self:
        atoms = np.zeros(len(masses), dtype=np.int64)
        return cls(masses, atoms, masses.sum(keepdims=True), masses.max(keepdims=True), np.empty((1, 0)))

    def split(self, labels: Ints) -> tuple[Self, Ints]:
        """With atoms that never mix two labels, and each atom's label. Labels run from 0."""
        width = int(labels.max()) + 1
        crossed = self.atoms * width + labels
        occurs = np.bincount(crossed) > 0
        atoms, kept = (np.cumsum(occurs) - 1)[crossed], np.flatnonzero(occurs)
        largest = np.zeros(len(kept))
        np.maximum.at(largest, atoms, self.masses)
        totals = np.bincount(atoms, self.masses).astype(np.float64)
        basis = self.basis[kept // width]
        return replace(self, atoms=atoms, totals=totals, largest=largest, basis=basis), kept % width

    def releasing(self, chosen: np.ndarray) -> Self | None:
        """The audit once the total over these atoms is known too, or None if that would tell of a few people."""
        rest = chosen.astype(np.float64)
        for _ in range(2):
            rest = rest - self.basis @ (self.basis.T @ (self.totals * rest))
        size = np.sqrt(self.totals @ rest**2)
        if size <= _ROUNDING * np.sqrt(self.totals @ chosen):
            return self
        extended = replace(self, basis=np.column_stack([self.basis, rest / size]))
        return None if extended._isolates_a_few() else extended

    def _isolates_a_few(self) -> bool:
        """By Gershgorin's bound: a vector on a few people has a row whose entries for them add up to one."""
        most = FEWEST - 1
        rows = self.basis * np.sqrt(self.largest)[:, None]
        leverages = (rows**2).sum(axis=1)
        if leverages.max() * most < 1 - _ROUNDING:
            return False
        suspects = rows[leverages * leverages.max() * most**2 >= 1 - _ROUNDING]
        people = np.ceil(self.totals / np.where(self.largest > 0, self.largest, 1) - _ROUNDING)
        entries = np.repeat(np.abs(suspects @ rows.T), np.minimum(people, most).astype(np.int64), axis=1)
        return bool((np.sort(entries, axis=1)[:, -most:].sum(axis=1) >= 1 - _ROUNDING).any())
