"""Maps on which the cases fall by chance. Each is seeded by its own number, so they can be drawn in any order."""

from collections.abc import Callable

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.kernels.draws import uniform
from epiclust.compiled import kernel
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.dispersion import Dispersion

# Past this, one binomial draw for each cell is quicker than placing cases one by one.
_MOST_CASES_PER_CELL = 30


class NullMaps:
    """Maps (places × periods) that keep the total of cases, and with `adjust_for_time` each period's.

    The Bernoulli model keeps each stratum's too. Fractional totals are rounded; `expected` is the maps' mean.
    """

    def __init__(self, counts: Counts, seed: int) -> None:
        self._seed = seed
        self._is_bernoulli = counts.model == "bernoulli"
        self._shape = counts.observed.shape
        cases = counts.cases if self._is_bernoulli else counts.observed[:, :, None]
        weights = np.rint(counts.at_risk) if self._is_bernoulli else counts.expected[:, :, None]
        # A row for each pool of cells that share out a fixed total.
        pools = cases.shape[2] * (counts.periods if counts.adjust_for_time else 1)
        self._weights = np.ascontiguousarray(weights.reshape(-1, pools).T)
        running = cases.reshape(-1, pools).sum(axis=0).cumsum().round(6)
        self._totals = np.diff(np.floor(running + 0.5), prepend=0).astype(np.int64)
        self._shares = _row_shares(self._weights)
        self.expected = self._as_map(self._shares * self._totals[:, None])
        self._has_few_cases = self._totals.sum() <= _MOST_CASES_PER_CELL * self._weights.size
        self._aliases = _alias_tables(self._shares)

    def even(self, number: int) -> Floats:
        """Everyone in a pool has the same risk."""
        rng = np.random.default_rng([self._seed, number])
        if self._is_bernoulli:
            return self._by_pool(lambda pool: _pick(rng, self._weights[pool], self._totals[pool]))
        if self._has_few_cases:
            return self._scattered(self._aliases, rng)
        return self._by_pool(lambda pool: rng.multinomial(self._totals[pool], self._shares[pool]))

    def uneven(self, number: int, dispersion: Dispersion, risks: Floats | float = 1.0) -> Floats:
        """Risks vary independently, by gamma distributions, around `risks` (one for each place)."""
        rng = np.random.default_rng([self._seed, number, 1])
        of_places = risks * _gamma(rng, dispersion.between_places, self._shape[:1])
        of_cells = of_places[:, None] * _gamma(rng, dispersion.between_periods, self._shape)
        tilted = self._weights.T.reshape(*self._shape, -1) * of_cells[:, :, None]
        shares = _row_shares(tilted.reshape(-1, len(self._weights)).T)
        if self._is_bernoulli:
            return self._by_pool(
                lambda pool: _pick_unevenly(rng, self._weights[pool], shares[pool], self._totals[pool])
            )
        if self._has_few_cases:
            return self._scattered(_alias_tables(shares), rng)
        return self._by_pool(lambda pool: rng.multinomial(self._totals[pool], shares[pool]))

    def _scattered(self, aliases: tuple[Floats, Ints], rng: np.random.Generator) -> Floats:
        return self._as_map(_scatter(*aliases, self._totals, rng.bit_generator.random_raw(1)))

    def _by_pool(self, draw: Callable[[int], Ints]) -> Floats:
        cases = np.zeros(self._weights.shape)
        for pool in np.flatnonzero(self._totals).tolist():
            cases[pool] = draw(pool)
        return self._as_map(cases)

    def _as_map(self, by_pool: Floats) -> Floats:
        by_stratum = by_pool.T.reshape(*self._shape, -1)
        return by_stratum[:, :, 0] if by_stratum.shape[2] == 1 else by_stratum.sum(axis=2)


def monte_carlo_p(observed: float, simulated: Floats) -> float:
    """Ties, which are common among small counts, go against the data."""
    return (1 + int(np.count_nonzero(simulated >= observed - 1e-9 * abs(observed)))) / (1 + len(simulated))


def _row_shares(weights: Floats) -> Floats:
    sums = weights.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(weights / np.where(sums > 0, sums, 1))


def _gamma(rng: np.random.Generator, variance: float, shape: tuple[int, ...]) -> Floats:
    """With mean 1. A huge variance could otherwise round every draw to 0."""
    return np.maximum(rng.gamma(1 / variance, variance, shape), 1e-100) if variance else np.ones(shape)


def _pick(rng: np.random.Generator, people: np.ndarray, count: int) -> Ints:
    """How many come from each cell, when `count` of all the people are picked."""
    return rng.multivariate_hypergeometric(people.astype(np.int64), count)


def _pick_unevenly(rng: np.random.Generator, people: Floats, shares: Floats, count: int) -> Ints:
    """Binomial counts around `shares` of `count`, brought to that total by changing people at random."""
    cases = rng.binomial(people.astype(np.int64), np.minimum(count * shares / np.maximum(people, 1), 1))
    surplus = cases.sum() - count
    return cases - _pick(rng, cases, surplus) if surplus > 0 else cases + _pick(rng, people - cases, -surplus)


@kernel
def _alias_tables(shares: Floats) -> tuple[Floats, Ints]:
    """Walker's tables for each row: a case that lands on a cell stays with some chance, or goes to its alias."""
    cells = shares.shape[1]
    stays = shares * cells
    aliases = np.empty(shares.shape, np.int64)
    for pool in range(len(shares)):
        chances = stays[pool]
        aliases[pool] = chances.argmax()
        large = np.flatnonzero(chances >= 1)
        giver = 0
        for cell in np.flatnonzero(chances < 1):
            # A giver that has given too much is filled up by the next.
            while giver < len(large):
                aliases[pool, cell] = large[giver]
                chances[large[giver]] -= 1 - chances[cell]
                if chances[large[giver]] >= 1:
                    break
                cell = large[giver]
                giver += 1
    return stays, aliases


@kernel
def _scatter(stays: Floats, aliases: Ints, totals: Ints, stream: np.ndarray) -> Floats:
    cases = np.zeros(stays.shape)
    for pool in range(len(totals)):
        moved = np.zeros(stays.shape[1])
        for _ in range(totals[pool]):
            position = uniform(stream) * stays.shape[1]
            cell = np.uint32(position)
            # Counted, because a branch here would be mispredicted all the time.
            cases[pool, cell] += 1
            moved[cell] += position - cell >= stays[pool, cell]
        for source in range(len(moved)):
            cases[pool, source] -= moved[source]
            cases[pool, aliases[pool, source]] += moved[source]
    return cases
