"""Gaussian mixtures under the 14 covariance models, chosen by BIC or ICL."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Unpack

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import BicRow, Fit, Model, Scores
from epiclust.cluster.mixtures.blocks import Run
from epiclust.cluster.mixtures.em import make_design, posterior
from epiclust.cluster.mixtures.gaussian import product_pairs
from epiclust.cluster.mixtures.gmm_models import Sample, is_diagonal, model_names, parameter_count, simplest_equivalent
from epiclust.cluster.mixtures.gmm_search import Task, search
from epiclust.cluster.mixtures.rounds import rows_to_fit, scores
from epiclust.errors import InputError
from epiclust.machine import require_memory
from epiclust.methods import GaussianOptions, Options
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
    *,
    fallback: str | None = None,
    **options: Unpack[GaussianOptions],
) -> dict[int, Fit]:
    """For each k, the best of `models`. A k at which every model is singular or collapsed is left out.

    The model holds `proportions`, `means` (k × d), and `covariances` (k × d × d) or, if they are diagonal,
    `variances` (k × d). With a `fallback`, that model is tried at each k that would be left out.
    """
    if fallback is None:
        return fit_with_table(x, ks, weights, seed, options)[0]
    fits: dict[int, Fit] = {}
    for tried in (options, options | GaussianOptions(models=[fallback])):
        if wanted := [k for k in ks if k not in fits]:
            with suppress(InputError):
                fits |= fit_with_table(x, wanted, weights, seed, tried)[0]
    return fits


def fit_with_table(
    x: Floats, ks: Sequence[int], weights: Floats, seed: int, options: GaussianOptions
) -> tuple[dict[int, Fit], list[BicRow]]:
    """The fits, and the table of every model and k, the ks that were left out included."""
    if (criterion := options.get("criterion", "bic")) not in ("bic", "icl"):
        raise InputError(f"'{criterion}' is not a criterion. Use 'bic' or 'icl'.")
    names = model_names(options.get("models", "all"))
    starts = options.get("starts")
    d = x.shape[1]
    ks = list(dict.fromkeys(map(int, ks)))
    rows, totals = rows_to_fit(x, ks, weights, starts)
    if (prior := options.get("prior", False)) and totals.sum() <= 1:
        raise InputError("The prior needs weights that sum to more than 1. Scale them to the number of rows.")
    task_of = {(k, name): (k, simplest_equivalent(name, k, d)) for k in ks for name in names}
    # Without a prior, a full covariance needs more rows than features.
    tasks = [task for task in dict.fromkeys(task_of.values()) if prior or is_diagonal(task[1]) or len(rows) > d]
    full = sum(k for k, name in tasks if not is_diagonal(name))
    require_memory(8 * full * d * d, f"Full covariances of {d:,} features", "Use the models ending in I.")

    def describe(task: Task, run: Run) -> Scores:
        return scores(run, parameter_count(task[1], task[0], d), totals)

    def score(task: Task, run: Run) -> float:
        return describe(task, run)[criterion] if run.status == "ok" else -np.inf

    def table_row(k: int, name: str) -> BicRow:
        run = runs.get(task_of[k, name])
        found = describe((k, name), run) if run and run.status == "ok" else Scores()
        return BicRow(
            model=name,
            k=k,
            bic=found.get("bic"),
            icl=found.get("icl"),
            loglik=found.get("loglik"),
            parameters=parameter_count(name, k, d),
            status=run.status if run else "singular",
        )

    def best_fit(k: int) -> Fit:
        fitted = [row["model"] for row in tables[k] if row["status"] == "ok"]
        name = max(fitted, key=lambda name: score((k, name), runs[task_of[k, name]]))
        task = task_of[k, name]
        model = _model(runs[task], centre, sample.total, is_diagonal(task[1]))
        shares = probabilities(model, x)
        again = Options(models=[name], starts=min(starts or RESAMPLE_STARTS, RESAMPLE_STARTS), fallback=FALLBACK)
        own_scores = describe(task, runs[task]) | Scores(model=name, table=tables[k])
        return Fit(shares.argmax(axis=1), model, own_scores, shares, resample_options=again)

    # The median, unlike the mean, stays among the bulk of the rows when a few lie far away.
    centre = np.median(rows, axis=0)
    sample = Sample(rows - centre, totals, [name for _, name in tasks], prior)
    runs = search(sample, tasks, seed, starts or DEFAULT_STARTS, score)
    tables = {k: [table_row(k, name) for name in names] for k in ks}
    fitted_ks = [k for k in ks if any(row["status"] == "ok" for row in tables[k])]
    if not fitted_ks:
        raise InputError(
            "Every Gaussian model is singular or collapses onto a few rows. "
            "Lower k, allow simpler models, set `prior`, or use `two_part` if there are many zeros."
        )
    return dict(zip(fitted_ks, spread(best_fit, fitted_ks), strict=True)), [row for k in ks for row in tables[k]]


def _model(run: Run, centre: Floats, total: float, diagonal: bool) -> Model:
    (block,) = run.blocks
    spreads = {"variances": block.covariances[:, 0]} if diagonal else {"covariances": block.covariances}
    model = {"centre": centre, "coefficients": run.coefficients, "proportions": run.sums[:, 0] / total}
    return model | {"means": centre + block.means} | spreads


def probabilities(model: Model, x: Floats) -> Floats:
    design = make_design(x - model["centre"], np.ones(len(x)), product_pairs(x.shape[1], "variances" in model))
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


def draw(model: Model, labels: Ints, rng: np.random.Generator) -> Floats:
    noise = rng.standard_normal((len(labels), model["means"].shape[1]))
    if "variances" in model:
        return model["means"][labels] + noise * np.sqrt(model["variances"][labels])
    for c, covariance in enumerate(model["covariances"]):
        noise[labels == c] = noise[labels == c] @ np.linalg.cholesky(covariance).T
    return model["means"][labels] + noise
