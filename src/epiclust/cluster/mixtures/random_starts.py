"""Fitting any list of families from random starts."""

from collections.abc import Sequence

import numpy as np

from epiclust.arrays import Floats
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.blocks import Family, Run, Table
from epiclust.cluster.mixtures.em import mean_features, row_features
from epiclust.cluster.mixtures.rounds import FINE, MOST_STEPS, ROUGH, best_of, continue_best, rounds_of, scores, thinned
from epiclust.errors import InputError
from epiclust.parallel import spread

DEFAULT_STARTS = 40
RESAMPLE_STARTS = 5
_SHORT_STEPS = 11
_ROUND_ENDS = (1, 5, 10)


def search(
    families: Sequence[Family], weights: Floats, ks: Sequence[int], seed: int, starts: int | None
) -> dict[int, Run]:
    """The best run for each k that has one in which every component holds a row."""
    whole = Table(families, weights)
    few = thinned(weights)
    trial = whole if few is None else Table(families, few.weights, few.rows)
    overall = mean_features(trial.design, trial.total)

    def climb(table: Table, sums: Floats, steps: int, tolerance: float) -> Run:
        blocks = [family.block(place, len(sums)) for family, place in zip(families, table.places, strict=True)]
        return table.climb(blocks, sums, steps=steps, tolerance=tolerance * table.total)

    def short_run(k: int, rng: np.random.Generator) -> Run:
        """Each component starts half way from the overall mean to a random row."""
        rows = rng.choice(len(trial.weights), k, replace=False, p=trial.weights / trial.total)
        return climb(trial, (overall + row_features(trial.design, rows)) * trial.total / (2 * k), _SHORT_STEPS, ROUGH)

    def round_winner(task: tuple[int, range]) -> Run:
        k, numbers = task
        rng = np.random.default_rng([seed, k, numbers.start])
        runs = [short_run(k, rng) for _ in numbers]
        return continue_best(runs, lambda run: climb(trial, run.sums, MOST_STEPS, ROUGH / 10))

    def final(k: int) -> Run:
        """Finish each round's winner that clearly beats those before it."""
        finished: list[Run] = []
        bar = -np.inf
        for run in (run for run in winners if len(run.sums) == k):
            if not finished or (run.status == "ok" and run.loglik > bar):
                finished.append(climb(whole, run.sums, MOST_STEPS, FINE))
                if finished[-1].status == "ok":
                    bar = run.loglik + ROUGH / 10 * whole.total
        return best_of(finished)

    descending = sorted(set(ks), reverse=True)
    rounds = rounds_of(starts or DEFAULT_STARTS, _ROUND_ENDS)
    winners = spread(round_winner, [(k, numbers) for k in descending for numbers in (rounds if k > 1 else rounds[:1])])
    runs = dict(zip(descending, spread(final, descending), strict=True))
    if all(run.status != "ok" for run in runs.values()):
        raise InputError(f"Every fit with k = {min(ks)} or more left a cluster with no rows. Lower k.")
    return {k: runs[k] for k in ks if runs[k].status == "ok"}


def as_fit(run: Run, model: Model, shares: Floats, *, free: int, weights: Floats, starts: int | None) -> Fit:
    """`free` counts the parameters of one component."""
    k = len(run.sums)
    fewer = min(starts or RESAMPLE_STARTS, RESAMPLE_STARTS)
    own_scores = scores(run, k * free + k - 1, weights)
    return Fit(shares.argmax(axis=1), model, own_scores, shares, resample_options={"starts": fewer})


def normalised(logs: Floats) -> Floats:
    """Membership probabilities, from log densities (rows × k)."""
    densities = np.exp(logs - logs.max(axis=1, keepdims=True))
    return densities / densities.sum(axis=1, keepdims=True)


def surprise_deviations(surprise: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """Distances, and signed parts whose squares are each feature's surprise (rows × features)."""
    return np.sqrt(surprise.sum(axis=1)), np.copysign(np.sqrt(surprise), signs)
