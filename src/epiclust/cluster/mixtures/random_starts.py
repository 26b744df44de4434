"""EM for mixtures of variables that are independent within a component: latent class and two-part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.em import BLOCK, Design, Progress, advance, expect, make_design, new_progress
from epiclust.cluster.mixtures.rounds import (
    FINE,
    MOST_STEPS,
    ROUGH,
    Run,
    best_of,
    continue_best,
    finished_run,
    rounds_of,
    scores,
    thinned,
)
from epiclust.compiled import kernel
from epiclust.errors import InputError
from epiclust.parallel import spread

DEFAULT_STARTS = 40
RESAMPLE_STARTS = 5
_SHORT_STEPS = 11
_ROUND_ENDS = (1, 5, 10)
_LOG_2PI = float(np.log(2 * np.pi))


class Variables(NamedTuple):
    """How to read a design's features.

    Features `edges[j]` up to `edges[j + 1]` indicate the categories of variable j, all but its first.
    If there are `variance_floors`, each variable is a flag that comes with a normal value where it is set:
    the values follow the flags, and their squares follow those.
    """

    edges: Ints
    least_probability: float
    variance_floors: Floats


class Estimates(NamedTuple):
    """`probabilities` is k × categories, first categories included. The others are k × normal values."""

    proportions: Floats
    probabilities: Floats
    means: Floats
    variances: Floats


@kernel(inline="always")
def _maximise(variables: Variables, sums: Floats, fitted: Estimates, out: Floats) -> bool:
    """Update `fitted` and its coefficients, `out`. False if a component has no weight."""
    edges, least, floors = variables
    total, d = 0.0, len(floors)
    for c in range(len(sums)):
        total += sums[c, 0]
    for c in range(len(sums)):
        count, chances = sums[c, 0], fitted.probabilities[c]
        if not count > 1e-12 * total:
            return False
        fitted.proportions[c] = count / total
        out[c, 0] = np.log(count / total)
        for j in range(len(edges) - 1):
            first, rest, scale = edges[j] + j - 1, 1.0, 0.0
            for f in range(edges[j], edges[j + 1]):
                chances[f + j] = max(sums[c, f] / count, least)
                rest -= sums[c, f] / count
                scale += chances[f + j]
            rest = max(rest, least)
            scale += rest
            chances[first] = rest / scale
            out[c, 0] += np.log(chances[first])
            for f in range(edges[j], edges[j + 1]):
                out[c, f] = np.log(chances[f + j] / rest)
                chances[f + j] /= scale
        for j in range(d):
            flag, value, square = 1 + j, 1 + d + j, 1 + 2 * d + j
            # Values are standardised, so a component that has none takes mean 0 and variance 1.
            present = max(sums[c, flag], 0.0) + least * count
            mean = sums[c, value] / present
            variance = max((sums[c, square] + least * count) / present - mean * mean, floors[j])
            fitted.means[c, j], fitted.variances[c, j] = mean, variance
            out[c, flag] -= (mean * mean / variance + np.log(variance) + _LOG_2PI) / 2
            out[c, value], out[c, square] = mean / variance, -0.5 / variance
    return True


@kernel
def _iterate(design: Design, variables: Variables, progress: Progress, fitted: Estimates) -> float:
    while True:
        loglik = -np.inf
        if _maximise(variables, progress.sums, fitted, progress.coefficients):
            loglik = expect(design, progress.coefficients, progress.sums, progress.shares)
        if not advance(progress, design.units, loglik):
            return loglik


class _Table:
    """Distinct weighted rows of features, ready for EM."""

    def __init__(self, columns: np.ndarray, weights: Floats, variables: Variables) -> None:
        self.design, self.weights, self.variables = make_design(columns, weights), weights, variables
        self.total = weights.sum()
        self.overall = np.einsum("bfi,bi->f", self.design.blocks, self.design.weights) / self.total

    def random_start(self, k: int, rng: np.random.Generator) -> Floats:
        """Sums that put each component half way from the overall mean to a random row."""
        rows = rng.choice(len(self.weights), k, replace=False, p=self.weights / self.total)
        return (self.overall + self.design.blocks[rows // BLOCK, :, rows % BLOCK]) * self.total / (2 * k)

    def climb(self, sums: Floats, steps: int, tolerance: float) -> Run:
        edges, _, floors = self.variables
        k, categories, d = len(sums), edges[-1] + len(edges) - 2, len(floors)
        progress = new_progress(self.design, sums, steps, tolerance * self.total)
        fitted = Estimates(np.empty(k), np.empty((k, categories)), np.empty((k, d)), np.empty((k, d)))
        loglik = _iterate(self.design, self.variables, progress, fitted)
        return finished_run(self.design, progress, loglik, fitted, len(self.weights))


def search(
    columns: np.ndarray,
    weights: Floats,
    variables: Variables,
    ks: Sequence[int],
    seed: int,
    starts: int | None,
) -> dict[int, Run]:
    """The best run for each k that has one in which every component holds a row."""
    table, few, starts = _Table(columns, weights, variables), thinned(weights), starts or DEFAULT_STARTS
    trial = table if few is None else _Table(columns[few[0]], few[1], variables)

    def heat(task: tuple[int, range]) -> Run:
        k, numbers = task
        rng = np.random.default_rng([seed, k, numbers.start])
        runs = [trial.climb(trial.random_start(k, rng), _SHORT_STEPS, ROUGH) for _ in numbers]
        return continue_best(runs, lambda run: trial.climb(run.sums, MOST_STEPS, ROUGH / 10))

    def final(k: int) -> Run:
        """Finish each round's winner that clearly beats those before it."""
        finished: list[Run] = []
        bar = -np.inf
        for run in (run for task, run in zip(tasks, heats, strict=True) if task[0] == k):
            if not finished or (run.status == "ok" and run.loglik > bar):
                finished.append(table.climb(run.sums, MOST_STEPS, FINE))
                if finished[-1].status == "ok":
                    bar = run.loglik + ROUGH / 10 * table.total
        return best_of(finished)

    descending = sorted(set(ks), reverse=True)
    tasks = [(k, numbers) for k in descending for numbers in rounds_of(starts if k > 1 else 1, _ROUND_ENDS)]
    heats = spread(heat, tasks)
    runs = dict(zip(descending, spread(final, descending), strict=True))
    if all(run.status != "ok" for run in runs.values()):
        raise InputError(f"Every fit with k = {min(ks)} or more left a cluster with no rows. Lower k.")
    return {k: runs[k] for k in ks if runs[k].status == "ok"}


def as_fit(run: Run, model: Model, shares: Floats, free: int, weights: Floats, starts: int | None) -> Fit:
    """`free` counts the parameters of one component."""
    k = len(run.sums)
    return Fit(
        shares.argmax(axis=1),
        model,
        scores(run, k * free + k - 1, weights),
        shares,
        resample_options={"starts": min(starts or RESAMPLE_STARTS, RESAMPLE_STARTS)},
    )


def surprise_deviations(surprise: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """Distances, and signed parts whose squares are each feature's surprise (rows × features)."""
    return np.sqrt(surprise.sum(axis=1)), np.copysign(np.sqrt(surprise), signs)
