"""An analysis repeated on bootstrap samples and on data without clusters, a shard at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.contrasts import Measured
from epiclust.evidence.embedding import embed
from epiclust.evidence.gaps import GapMeter
from epiclust.evidence.null_reference import NullReference
from epiclust.evidence.refit import Sample, is_constrained, merge_copies, refit, working_sample
from epiclust.evidence.stability import Bootstrap, best_jaccard
from epiclust.methods import METHODS
from epiclust.parallel import spread
from epiclust.parameters.fitting import Resampling

OBSERVED, NULL, BOOTSTRAP = range(3)
Matches = dict[int, list[float | None]]


@dataclass(frozen=True)
class Resampled:
    """By k: the gaps of the data, if this shard measured them; and by replicate, the nulls' gaps and the matches."""

    rows_used: int
    observed: Measured
    nulls: dict[int, Measured]
    bootstraps: dict[int, Matches]


def resample(procedure: Procedure, sample: Sample, fits: dict[int, Fit], asked: Resampling) -> Resampled:
    """Each replicate is seeded by its own kind and number, so the split into shards changes nothing."""
    counts = {OBSERVED: min(asked.nulls, 1), NULL: asked.nulls, BOOTSTRAP: asked.bootstraps}
    tasks = [(kind, number) for kind, count in counts.items() for number in range(count)][asked.shard :: asked.shards]
    replicator = _Replicator(procedure, sample, fits, draws_nulls=any(kind == NULL for kind, _ in tasks))
    results = dict(zip(tasks, spread(replicator.run, tasks, f"Resampling {procedure.method}"), strict=True))
    return Resampled(
        rows_used=len(replicator.sample.x),
        observed=results.get((OBSERVED, 0), {}),
        nulls={number: gaps for (kind, number), gaps in results.items() if kind == NULL},
        bootstraps={number: matches for (kind, number), matches in results.items() if kind == BOOTSTRAP},
    )


def clusters_in(fit: Fit) -> int:
    return int(fit.labels.max()) + 1


class _Replicator:
    def __init__(self, procedure: Procedure, sample: Sample, fits: dict[int, Fit], draws_nulls: bool) -> None:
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
        if draws_nulls and self.fits:
            x, weights = x[self.counted], self.gap_weights[self.counted]
            self.reference = NullReference(x, weights, self.needs, sample.blocks)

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
