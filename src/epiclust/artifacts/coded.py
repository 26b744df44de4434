"""The matrix that a method clusters."""

from dataclasses import dataclass

from epiclust.arrays import Floats, Ints
from epiclust.evidence.sample import Sample
from epiclust.prepare.coding import Code, Coder


@dataclass(frozen=True, kw_only=True)
class Coded:
    """`rows` are positions in the input. `blocks` has each column's feature, and `positions` each feature's column
    among the cleaned values.
    """

    x: Floats
    weights: Floats
    rows: Ints
    strata: Ints | None
    units: Ints | None
    blocks: Ints
    positions: list[int]
    coder: Coder
    codes: list[Code]

    @property
    def features(self) -> list[str]:
        return [code["name"] for code in self.codes]

    @property
    def sample(self) -> Sample:
        return Sample(self.x, self.weights, self.strata, self.units, self.blocks)
