"""Classes for a map of one variable. Their breaks are round numbers, so that equal colours mean similar values."""

from itertools import pairwise

import numpy as np

from epiclust.arrays import Floats, Ints

SHADES = ["#fde9c9", "#fbbf7d", "#ef8548", "#c94730", "#7f1919"]
RATIO_SHADES = ["#2166ac", "#67a9cf", "#d1e5f0", "#ececec", "#fddbc7", "#ef8a62", "#b2182b"]
_RATIO_BREAKS = (0.5, 0.8, 0.9, 1.1, 1.25, 2)
_ROUND_STEPS = (1, 2, 2.5, 5, 10)


def round_classes(values: Floats, among: Floats | None = None, least_step: float = 0) -> tuple[Ints, list[str]]:
    """Each value's class (−1 for a gap), and the classes' ranges, in equal steps over the bulk of `among`.

    Maps that share `among` share their breaks. Without a `least_step`, a few distinct values are each a class.
    """
    pool = values if among is None else among
    distinct = np.unique(pool[~np.isnan(pool)])
    if len(distinct) == 1 or (len(distinct) <= len(SHADES) and not least_step):
        return np.where(np.isnan(values), -1, np.searchsorted(distinct, values)), [f"{one:.4g}" for one in distinct]
    low, high = np.nanpercentile(pool, [5, 95])
    least = max(((high - low) or np.ptp(distinct)) / len(SHADES), least_step)
    power = 10.0 ** np.floor(np.log10(least))
    step = next(size * power for size in _ROUND_STEPS if size * power >= least * (1 - 1e-9))
    breaks = step * (np.floor(low / step) + np.arange(1, len(SHADES)))
    return _classes(values, breaks[: max(1, np.count_nonzero(breaks <= distinct[-1]))])


def ratio_classes(ratios: Floats) -> tuple[Ints, list[str]]:
    """The same breaks on every map, with a neutral class round 1."""
    return _classes(ratios, np.array(_RATIO_BREAKS))


def _classes(values: Floats, breaks: Floats) -> tuple[Ints, list[str]]:
    texts = [f"{edge:.10g}" for edge in breaks]
    labels = [f"under {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"{texts[-1]} or more"]
    return np.where(np.isnan(values), -1, np.searchsorted(breaks, values, side="right")), labels
