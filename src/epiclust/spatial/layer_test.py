"""The result of the nearness test, which its table can import without the test's kernels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

FEWEST_PLACES, MOST_PLACES = 20, 5_000


class LayerTest(NamedTuple):
    """The outliers' mean distance to a layer, against that on the `draws` random maps that had outliers.

    `null_low` to `null_high` is their central 95%, and `p` is one-sided.
    """

    layer: str
    outliers: int
    observed: float
    draws: int
    null_mean: float = np.nan
    null_low: float = np.nan
    null_high: float = np.nan
    p: float = np.nan


@dataclass(frozen=True)
class Nearness:
    """`tests` is empty without outliers, or if the test cannot be made of these places and features."""

    tests: list[LayerTest]
    is_testable: bool = True
