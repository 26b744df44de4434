"""Whether another sample would give the same partition, from fits to independent halves of this one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from epiclust.arrays import Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.agreement import weighted_rand
from epiclust.evidence.refit import Sample, is_constrained, merge_copies, refit, working_sample
from epiclust.evidence.verdict import SPLITS, Replication
from epiclust.parallel import spread

# Apart from the streams of the nulls and the bootstraps.
_STREAM = 3
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Split:
    """For each k that both halves could fit, the agreement of their two partitions of all the rows."""

    number: int
    agreement: dict[int, float]


def fit_halves(
    procedure: Procedure, sample: Sample, fits: dict[int, Fit], numbers: Iterable[int] = range(SPLITS)
) -> list[Split]:
    """The splits with these numbers. Each is seeded by its number, so shards can share them out in any way."""
    procedure, sample, _ = working_sample(procedure, sample)
    fits = {k: fit for k, fit in fits.items() if k > 1}
    numbers = list(numbers)
    if not (fits and numbers):
        return []
    units = _units(sample)
    # Dropping a place would cut the graph of neighbours, so it stays, with next to no weight.
    absent = _NEGLIGIBLE if is_constrained(procedure) else 0.0

    def run(number: int) -> Split:
        rng = np.random.default_rng([procedure.seed, _STREAM, number])
        first = halve(units, sample.strata, rng)
        if first.all() or not first.any():
            return Split(number, {})
        partitions = []
        for half in (first, ~first):
            weights = sample.weights * np.where(half, 1, absent)
            seeded = replace(procedure, seed=int(rng.integers(2**31)))
            partitions.append(refit(seeded, fits, sample.x, weights * half.sum() / weights.sum()))
        one, other = partitions
        return Split(number, {k: weighted_rand(one[k], other[k], sample.weights) for k in one if k in other})

    return spread(run, numbers)


def summarise_halves(splits: Iterable[Split], ks: Iterable[int]) -> dict[int, Replication]:
    """For each k above 1, given any split. A k that a half could not fit did not replicate in that split."""
    ordered = sorted(splits, key=lambda split: split.number)
    scores = {k: [max(split.agreement.get(k, 0.0), 0.0) for split in ordered] for k in ks if k > 1 and ordered}
    return {k: Replication(*map(_floored, (fmean(found), min(found), max(found)))) for k, found in scores.items()}


def _floored(score: float) -> float:
    """To the two decimals that are shown, so that a score just short of the standard never seems to meet it."""
    return int(100 * score + 1e-9) / 100


def halve(units: Ints, strata: Ints | None, rng: np.random.Generator) -> np.ndarray:
    """Which rows are in the first half. Each stratum's units are dealt to the halves in turn."""
    stratum = np.zeros(units.max() + 1, dtype=np.int64)
    if strata is not None:
        stratum[units] = np.unique(strata, return_inverse=True)[1]
    order = np.lexsort((rng.random(len(stratum)), rng.permutation(stratum.max() + 1)[stratum]))
    return (np.argsort(order) % 2 == 0)[units]


def _units(sample: Sample) -> Ints:
    """Each row's unit, numbered from 0: its primary unit, or else its set of copies, or else itself."""
    strata = np.zeros(len(sample.x), dtype=np.int64) if sample.strata is None else sample.strata
    if sample.units is not None and (np.ptp(sample.units) or np.ptp(strata)):
        return np.unique(np.column_stack([strata, sample.units]), axis=0, return_inverse=True)[1]
    if np.count_nonzero(merge_copies(sample.x, sample.weights)) < np.count_nonzero(sample.weights):
        return np.unique(sample.x, axis=0, return_inverse=True)[1]
    return np.arange(len(sample.x))
