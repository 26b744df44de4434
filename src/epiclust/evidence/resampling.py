"""An analysis repeated on halves, on bootstrap samples and on data without clusters, a shard at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.contest import GroupTest, deep_gaps_are_enough
from epiclust.evidence.contrasts import Measured
from epiclust.evidence.embedding import embed
from epiclust.evidence.gaps import GapMeter
from epiclust.evidence.null_reference import NullReference
from epiclust.evidence.refit import Sample, is_constrained, merge_copies, refit, working_sample
from epiclust.evidence.replication import Split, fit_halves
from epiclust.evidence.stability import Bootstrap, best_jaccard
from epiclust.evidence.verdict import DEEP_RATIO, LEAST_Z, NEARLY_EMPTY, SPLITS
from epiclust.methods import METHODS
from epiclust.parallel import spread
from epiclust.parameters.fitting import Resampling

OBSERVED, NULL, BOOTSTRAP = range(3)
Matches = dict[int, list[float | None]]


@dataclass(frozen=True, kw_only=True)
class Resampled:
    """The gaps of the data by k; and by replicate, the nulls' gaps and the matches at the `bootstrapped` k."""

    rows_used: int
    observed: Measured
    nulls: dict[int, Measured]
    bootstrapped: list[int]
    bootstraps: dict[int, Matches]
    splits: list[Split]


def resample(
    procedure: Procedure, sample: Sample, fits: dict[int, Fit], asked: Resampling, test: GroupTest | None = None
) -> Resampled:
    """Each replicate is seeded by its own kind and number, so the split into shards changes nothing.

    Every shard measures the data's own gaps, which say what is worth drawing.
    """
    replicator = _Replicator(procedure, sample, fits)
    observed = replicator.run((OBSERVED, 0)) if asked.nulls else {}
    nulls = asked.nulls if _nulls_can_count(observed, test, sample.x.shape[1]) else 0
    could_be_deep = [k for k, (narrowest, _) in observed.items() if nulls and _could_be(narrowest, DEEP_RATIO)]
    bootstrapped = list(fits) if asked.bootstrap_every_k or len(fits) == 1 else could_be_deep
    mine = slice(asked.shard, None, asked.shards)
    return Resampled(
        rows_used=len(replicator.sample.x),
        observed=observed,
        nulls=replicator.draw(NULL, range(nulls)[mine]),
        bootstrapped=bootstrapped,
        bootstraps=bootstrap(procedure, sample, {k: fits[k] for k in bootstrapped}, range(asked.bootstraps)[mine]),
        splits=fit_halves(procedure, sample, fits, range(SPLITS)[mine]) if asked.bootstraps else [],
    )


def bootstrap(procedure: Procedure, sample: Sample, fits: dict[int, Fit], numbers: range) -> dict[int, Matches]:
    return _Replicator(procedure, sample, fits).draw(BOOTSTRAP, numbers) if fits and numbers else {}


def _nulls_can_count(observed: Measured, test: GroupTest | None, columns: int) -> bool:
    """Whether any result of theirs could change the verdict or k."""
    if test is None:
        return True
    if test.found:
        return any(_could_be(narrowest, np.inf) for narrowest, _ in observed.values())
    could_be_deep = any(_could_be(narrowest, DEEP_RATIO) for narrowest, _ in observed.values())
    could_be_empty = any(_could_be(widest, NEARLY_EMPTY) for _, widest in observed.values())
    return not test.shares and (could_be_empty or (could_be_deep and deep_gaps_are_enough(test, columns)))


def _could_be(gap: Sequence[float], deepest_ratio: float) -> bool:
    z, ratio = gap
    return z >= LEAST_Z and ratio <= deepest_ratio


def clusters_in(fit: Fit) -> int:
    return int(fit.labels.max()) + 1


class _Replicator:
    def __init__(self, procedure: Procedure, sample: Sample, fits: dict[int, Fit]) -> None:
        self.procedure, self.sample, rows = working_sample(procedure, sample)
        self.fits = {k: fit for k, fit in fits.items() if k > 1}
        self.labels = {k: fit.labels[rows] for k, fit in self.fits.items()}
        self.needs = METHODS[procedure.method].needs
        self.fitted_like_nulls = len(rows) >= np.count_nonzero(sample.weights) and not any(
            fit.resample_options for fit in self.fits.values()
        )
        self.bootstrap = Bootstrap(len(rows), self.sample.strata, self.sample.units)
        x, weights = self.sample.x, self.sample.weights
        self.gap_weights = weights if is_constrained(procedure) else merge_copies(x, weights)
        self.counted = self.gap_weights > 0

    def draw(self, kind: int, numbers: range) -> dict[int, dict]:
        if kind == NULL and numbers and self.fits:
            x, weights = self.sample.x[self.counted], self.gap_weights[self.counted]
            self.reference = NullReference(x, weights, self.needs, self.sample.blocks)
        results = spread(self.run, [(kind, number) for number in numbers], f"Resampling {self.procedure.method}")
        return dict(zip(numbers, results, strict=True))

    def run(self, task: tuple[int, int]) -> dict:
        kind, number = task
        rng = np.random.default_rng([self.procedure.seed, kind, number])
        procedure = replace(self.procedure, seed=int(rng.integers(2**31)))
        measures: tuple[Callable[..., dict], ...] = (self._observed, self._null, self._bootstrap)
        return measures[kind](procedure, rng) if self.fits else {}

    def _observed(self, _: Procedure, rng: np.random.Generator) -> Measured:
        x, weights = self.sample.x, self.sample.weights
        labels = self.labels if self.fitted_like_nulls else refit(self.procedure, self.fits, x, weights)
        return self._gaps(x, labels, rng)

    def _null(self, procedure: Procedure, rng: np.random.Generator) -> Measured:
        drawn = self.reference.draw(rng)
        if is_constrained(procedure):
            drawn = _laid_out_like(drawn, self.sample.x[self.counted])
        x = self.sample.x.copy()
        x[self.counted] = drawn
        return self._gaps(x, refit(procedure, self.fits, x, self.gap_weights), rng)

    def _bootstrap(self, procedure: Procedure, rng: np.random.Generator) -> Matches:
        counts = (self.bootstrap.smooth_counts if is_constrained(procedure) else self.bootstrap.counts)(rng)
        drawn = np.flatnonzero(counts)
        weights = (self.sample.weights * counts)[drawn]
        weights *= len(counts) / weights.sum()
        return {
            k: best_jaccard(self.labels[k][drawn], labels, weights, clusters_in(self.fits[k]))
            for k, labels in refit(procedure, self.fits, self.sample.x[drawn], weights).items()
        }

    def _gaps(self, x: Floats, labels: dict[int, Ints], rng: np.random.Generator) -> Measured:
        meter = GapMeter(embed(x[self.counted], self.needs), self.gap_weights[self.counted], rng)
        return {k: meter.measure(values[self.counted]) for k, values in labels.items()}


def _laid_out_like(drawn: Floats, x: Floats) -> Floats:
    """The drawn rows, placed so that the first principal component keeps its ranks on the map."""
    centred = x - x.mean(axis=0)
    axis = np.linalg.svd(centred, full_matrices=False)[2][0]
    return drawn[np.argsort(drawn @ axis)][np.argsort(np.argsort(centred @ axis))]
