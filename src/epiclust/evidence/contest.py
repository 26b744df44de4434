"""The result of the contest between groups and continua."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Ints
from epiclust.parameters.fitting import ALPHA

MOST_GROUPS = 6
LEAST_LEAD = -np.log(ALPHA)
LEAST_P = 0.001


@dataclass(frozen=True)
class GroupTest:
    """`lead` is the best mixture's log-likelihood less the best continuum's, after penalties and the margin.

    `labels` give the mixture's group for each of `rows`, the rows of the sample that were used, and no
    mixture of fewer than `fewest_groups` beat the continua. Both mean something only if groups were `found`.
    `shares` says that the columns add up to a constant, and `coarse` that most have few values or a spike.
    """

    lead: float
    shares: bool
    rows: Ints
    labels: Ints
    fewest_groups: int = 2
    coarse: bool = False

    @property
    def found(self) -> bool:
        return bool(self.lead >= LEAST_LEAD)

    @property
    def p(self) -> float:
        """One over the likelihood ratio: a bound, which the calibration checks, and not an exact probability."""
        return max(float(np.exp(-max(self.lead, 0))), LEAST_P)

    @property
    def groups(self) -> int:
        return len(np.unique(self.labels))


def deep_gaps_are_enough(test: GroupTest | None, columns: int) -> bool:
    """One column has no bend or corner to open a gap. Coarse ones are blurred, so that no gap is nearly empty."""
    return columns == 1 or (test is not None and test.coarse)
