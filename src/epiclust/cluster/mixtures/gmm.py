"""Gaussian mixtures under the 14 covariance models, chosen by BIC or ICL."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.em import posterior
from epiclust.cluster.mixtures.gmm_models import (
    Sample,
    gaussian_design,
    is_diagonal,
    model_names,
    parameter_count,
    simplest_equivalent,
)
from epiclust.cluster.mixtures.gmm_search import Task, search
from epiclust.cluster.mixtures.rounds import (
    Run,
    require_memory,
    rows_to_fit,
    scores,
)
from epiclust.errors import InputError
from epiclust.parallel import spread

DEFAULT_STARTS = 12
RESAMPLE_STARTS = 3
# In data without clusters, a free variance often collapses onto a spike of zeros. A shared one cannot, so
# such data still give a partition to compare with.
FALLBACK = "EEI"


def fit(
    x: Floats,
    ks: Sequence[int],
    weights: Floats,
    seed: int,
    models: str | Sequence[str] = "all",
    criterion: str = "bic",
    prior: bool = False,
    starts: int | None = None,
    fallback: str | None = None,
) -> dict[int, Fit]:
    """For each k, the best of `models`. A k at which every model is singular or collapsed is left out.

    The model holds `proportions`, `means` (k × d), and `covariances` (k × d × d) or, if they are diagonal,
    `variances` (k × d). With a `fallback`, that model is tried at each k that would be left out.
    """

    def fits_of(counts: Sequence[int], names: str | Sequence[str]) -> dict[int, Fit]:
        return fit_with_table(x, counts, weights, seed, names, criterion, prior, starts)[0]

    if fallback is None:
        return fits_of(ks, models)
    fits: dict[int, Fit] = {}
    for names in (models, [fallback]):
        if wanted := [k for k in ks if k not in fits]:
            with suppress(InputError):
                fits |= fits_of(wanted, names)
    return fits


def fit_with_table(
    x: Floats,
    ks: Sequence[int],
    weights: Floats,
    seed: int,
    models: str | Sequence[str],
    criterion: str,
    prior: bool,
    starts: int | None,
) -> tuple[dict[int, Fit], list[dict[str, Any]]]:
    """The fits, and the table of every model and k, the ks that were left out included."""
    if criterion not in ("bic", "icl"):
        raise InputError(f"'{criterion}' is not a criterion. Use 'bic' or 'icl'.")
    names, d, ks = model_names(models), x.shape[1], list(dict.fromkeys(map(int, ks)))
    rows, totals = rows_to_fit(x, ks, weights, starts)
    if prior and totals.sum() <= 1:
        raise InputError("The prior needs weights that sum to more than 1. Scale them to the number of rows.")
    task_of = {(k, name): (k, simplest_equivalent(name, k, d)) for k in ks for name in names}
    # Without a prior, a full covariance needs more rows than features.
    tasks = [task for task in dict.fromkeys(task_of.values()) if prior or is_diagonal(task[1]) or len(rows) > d]
    full = sum(k for k, name in tasks if not is_diagonal(name))
    require_memory(8 * full * d * d, f"Full covariances of {d:,} features", "Use the models ending in I.")

    def describe(task: Task, run: Run) -> dict[str, Any]:
        return scores(run, parameter_count(task[1], task[0], d), totals)

    def score(task: Task, run: Run) -> float:
        return describe(task, run)[criterion] if run.status == "ok" else -np.inf

    def finish(k: int) -> tuple[Fit | None, list[dict[str, Any]]]:
        own = {task: run for task, run in runs.items() if task[0] == k}
        found = {task: describe(task, run) for task, run in own.items() if run.status == "ok"}
        table = []
        for name in names:
            task = task_of[k, name]
            blank = {"bic": None, "icl": None, "loglik": None, "parameters": parameter_count(name, k, d)}
            status = own[task].status if task in own else "singular"
            table.append({"model": name, "k": k, **found.get(task, blank), "status": status})
        if not found:
            return None, table
        leader = max(found, key=lambda task: found[task][criterion])
        name = next(name for name in names if task_of[k, name] == leader)
        model = _model(sample, own[leader], is_diagonal(leader[1]))
        shares = probabilities(model, x)
        return Fit(
            shares.argmax(axis=1),
            model,
            found[leader] | {"model": name, "table": table},
            shares,
            resample_options={
                "models": [name],
                "starts": min(starts or RESAMPLE_STARTS, RESAMPLE_STARTS),
                "fallback": FALLBACK,
            },
        ), table

    sample = Sample(rows, totals, [name for _, name in tasks], prior)
    runs = search(sample, tasks, seed, starts or DEFAULT_STARTS, score)
    results = spread(finish, ks)
    fits = {k: result for k, (result, _) in zip(ks, results, strict=True) if result is not None}
    if not fits:
        raise InputError(
            "Every Gaussian model is singular or collapses onto a few rows. "
            "Lower k, allow simpler models, set `prior`, or use `two_part` if there are many zeros."
        )
    return fits, [row for _, table in results for row in table]


def _model(sample: Sample, run: Run, diagonal: bool) -> Model:
    covariances = run.parameters.covariances
    return {
        "centre": sample.centre,
        "coefficients": run.coefficients,
        "proportions": run.sums[:, 0] / sample.total,
        "means": sample.centre + run.parameters.means,
        **({"variances": covariances[:, 0]} if diagonal else {"covariances": covariances}),
    }


def probabilities(model: Model, x: Floats) -> Floats:
    design = gaussian_design(x - model["centre"], np.ones(len(x)), "variances" in model)
    return posterior(design, model["coefficients"], len(x))


def assign(model: Model, x: Floats) -> Ints:
    return probabilities(model, x).argmax(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Mahalanobis distances, and parts whose squares sum to theirs, signed as the offset from the mean.

    The parts are the standardised offsets times the inverse square root of the correlation matrix: of all
    ways to decorrelate the features, the one that keeps each closest to itself.
    """
    offsets = x - model["means"][labels]
    if "variances" in model:
        parts = offsets / np.sqrt(model["variances"][labels])
    else:
        parts = np.zeros(x.shape)
        for c, covariance in enumerate(model["covariances"]):
            spreads = np.sqrt(np.diag(covariance))
            sizes, axes = np.linalg.eigh(covariance / np.outer(spreads, spreads))
            parts[labels == c] = offsets[labels == c] / spreads @ (axes / np.sqrt(sizes) @ axes.T)
    return np.linalg.norm(parts, axis=1), np.copysign(parts, offsets)
