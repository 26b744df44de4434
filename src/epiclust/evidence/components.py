"""A continuum, by row and by feature."""

from dataclasses import dataclass

from epiclust.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Components:
    """`loadings` (features × components) are correlations, or correlation ratios for the `unsigned` features.

    `sway` is the most that one row adds to each. `beyond_noise` counts the components that stand out.
    """

    scores: Floats
    loadings: Floats
    unsigned: list[bool]
    sway: Floats
    explained: Floats
    beyond_noise: int
