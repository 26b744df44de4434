"""The two-part family: for each food and component, a chance of consuming and a log-normal amount."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.fit import Model
from epiclust.cluster.mixtures.categorical import CategoricalBlock, maximise_categories
from epiclust.cluster.mixtures.em import LOG_2PI, NO_PAIRS, Place
from epiclust.compiled import helper

_LEAST_PROBABILITY = 1e-6
_LEAST_VARIANCE = 0.05
_MOST_ANSWERS = 32


class AmountsBlock(NamedTuple):
    """`means` and `variances` (k × foods) are those of the standardised logs."""

    consuming: CategoricalBlock
    variance_floors: Floats
    means: Floats
    variances: Floats


class Amounts:
    """`coding` reads a food's amounts as logs of amount ∕ `reference`, with mean `centre` and SD `scale`.

    A food with few distinct amounts has `answers` (padded with infinity). Each stands for an interval of logs
    that reaches half way to its neighbours, with one of the `midpoints` and the variance `rounding`.
    """

    pairs = NO_PAIRS

    def __init__(self, rows: Floats, weights: Floats) -> None:
        d = rows.shape[1]
        self.coding: Model = {"reference": np.ones(d), "centre": np.zeros(d), "scale": np.ones(d)}
        self.coding["answers"] = np.full((d, _MOST_ANSWERS), np.inf)
        self.coding |= {name: np.zeros((d, _MOST_ANSWERS)) for name in ("midpoints", "rounding")}
        self.variance_floors = np.ones(d)
        self.varies = np.zeros(d, bool)
        for j, amounts in enumerate(rows.T):
            if amounts.any():
                self._describe(j, amounts[amounts > 0], weights[amounts > 0])
        self.columns = amount_features(self.coding, rows)

    def _describe(self, j: int, amounts: Floats, weights: Floats) -> None:
        """A component on one repeated amount would have unbounded density. Intervals and a floor prevent it."""
        values, place = np.unique(amounts, return_inverse=True)
        count = len(values)
        self.coding["reference"][j] = values[count // 2]
        self.varies[j] = count > 1
        if not self.varies[j]:
            return
        shares = np.bincount(place, weights) / weights.sum()
        logs = np.log(values / values[count // 2])
        within = 0.0
        self.variance_floors[j] = max(_LEAST_VARIANCE, shares.max() ** 2 if count > _MOST_ANSWERS else 0)
        if count <= _MOST_ANSWERS:
            padded = np.pad(logs, 1, mode="reflect", reflect_type="odd")
            bounds = (padded[1:] + padded[:-1]) / 2
            logs = (bounds[1:] + bounds[:-1]) / 2
            self.coding["answers"][j, :count] = values
            self.coding["midpoints"][j, :count] = logs
            self.coding["rounding"][j, :count] = np.diff(bounds) ** 2 / 12
            within = (shares * self.coding["rounding"][j, :count]).sum()
        self.coding["centre"][j] = (shares * logs).sum()
        self.coding["scale"][j] = np.sqrt((shares * (logs - self.coding["centre"][j]) ** 2).sum() + within)

    def block(self, place: Place, k: int) -> AmountsBlock:
        d = len(self.varies)
        edges = place.column + np.arange(d + 1)
        consuming = CategoricalBlock(edges, np.zeros(d, np.int64), _LEAST_PROBABILITY, np.empty((k, 2 * d)))
        return AmountsBlock(consuming, self.variance_floors, np.empty((k, d)), np.empty((k, d)))


def amount_features(coding: Model, x: Floats) -> Floats:
    """Whether each food is consumed, then the standardised log amounts, then their expected squares."""
    consumed = x > 0
    logs = np.log(np.where(consumed, x / coding["reference"], 1))
    rounding = np.zeros(x.shape)
    for j in np.flatnonzero(np.isfinite(coding["answers"][:, 0])):
        place = np.searchsorted(coding["answers"][j, :-1], x[:, j])
        known = coding["answers"][j, place] == x[:, j]
        logs[known, j] = coding["midpoints"][j, place[known]]
        rounding[known, j] = coding["rounding"][j, place[known]]
    values = consumed * (logs - coding["centre"]) / coding["scale"]
    return np.hstack([consumed, values, values**2 + consumed * rounding / coding["scale"] ** 2])


@helper
def maximise_amounts(block: AmountsBlock, sums: Floats, out: Floats) -> bool:
    consuming, floors, means, variances = block
    maximise_categories(consuming, sums, out)
    for c in range(len(sums)):
        # Values are standardised, so a component that has none takes mean 0 and variance 1.
        d, trace = len(floors), consuming.least_probability * sums[c, 0]
        for j, flag in enumerate(consuming.edges[:d]):
            present = max(sums[c, flag], 0.0) + trace
            means[c, j] = mean = sums[c, flag + d] / present
            variances[c, j] = variance = max((sums[c, flag + 2 * d] + trace) / present - mean * mean, floors[j])
            out[c, flag] -= (mean * mean / variance + np.log(variance) + LOG_2PI) / 2
            out[c, flag + d], out[c, flag + 2 * d] = mean / variance, -0.5 / variance
    return True
