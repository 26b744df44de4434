"""The rows that the evidence is gathered on."""

from dataclasses import dataclass

from epiclust.arrays import Floats, Ints


@dataclass(frozen=True)
class Sample:
    """The rows as the method takes them, with weights that sum to their number.

    `strata` and `units` are integer codes per row, under a survey design. `blocks` holds an integer per
    column, equal for the one-hot columns of one categorical variable.
    """

    x: Floats
    weights: Floats
    strata: Ints | None = None
    units: Ints | None = None
    blocks: Ints | None = None
