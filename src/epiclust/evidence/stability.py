"""Hennig's bootstrap stability of each cluster, with resamples drawn as the survey drew its sample."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.evidence.agreement import overlap

DISSOLVED = 0.5


@dataclass(frozen=True)
class Stability:
    """For each cluster, its mean Jaccard and the share of resamples in which it dissolved; None if never drawn."""

    jaccard: list[float | None]
    dissolved: list[float | None]

    @property
    def mean(self) -> float | None:
        known = [value for value in self.jaccard if value is not None]
        return float(np.mean(known)) if known else None

    @property
    def least(self) -> float | None:
        return min((value for value in self.jaccard if value is not None), default=None)


class Bootstrap:
    """Rao and Wu's bootstrap: m − 1 of the m units of each stratum. Without `units`, each row is one."""

    def __init__(self, n: int, strata: Ints | None = None, units: Ints | None = None) -> None:
        strata = np.zeros(n, dtype=np.int64) if strata is None else strata
        if units is None or not (np.ptp(units) or np.ptp(strata)):
            units = np.arange(n)
        pairs, self._unit = np.unique(np.column_stack([strata, units]), axis=0, return_inverse=True)
        _, stratum, sizes = np.unique(pairs[:, 0], return_inverse=True, return_counts=True)
        # A stratum's only unit would be in every resample, so such strata are pooled.
        _, stratum, sizes = np.unique(
            np.where(sizes[stratum] == 1, -1, stratum), return_inverse=True, return_counts=True
        )
        draws = np.maximum(sizes - 1, 1)
        self._by_stratum = np.argsort(stratum, kind="stable")
        self._first, self._choices = np.repeat(np.cumsum(sizes) - sizes, draws), np.repeat(sizes, draws)
        self._scale = (sizes / draws)[stratum]

    def counts(self, rng: np.random.Generator) -> Floats:
        """The factor on each row's weight in one resample; zero for a row that is not drawn."""
        drawn = self._by_stratum[self._first + rng.integers(self._choices)]
        return (np.bincount(drawn, minlength=len(self._scale)) * self._scale)[self._unit]

    def smooth_counts(self, rng: np.random.Generator) -> Floats:
        """Rubin's Bayesian bootstrap: factors that vary as much, but keep every row."""
        return rng.exponential(size=len(self._scale))[self._unit]


def best_jaccard(original: Ints, resampled: Ints, weights: Floats, clusters: int) -> list[float | None]:
    """Each original cluster's best match among the resample's; None if none of its rows was drawn."""
    table = overlap(original, resampled, weights)
    sizes = table.sum(axis=1)
    union = sizes[:, None] + table.sum(axis=0) - table
    best = (table / np.where(union > 0, union, 1))[:, 1:].max(axis=1, initial=0)
    return [float(best[j]) if j < len(sizes) and sizes[j] else None for j in range(1, clusters + 1)]


def summarise(matches: list[list[float | None]], clusters: int) -> Stability:
    table = np.array(matches, dtype=np.float64).reshape(len(matches), clusters)
    seen = [column[~np.isnan(column)] for column in table.T]
    return Stability(
        jaccard=[float(values.mean()) if len(values) else None for values in seen],
        dissolved=[float(np.mean(values <= DISSOLVED)) if len(values) else None for values in seen],
    )
