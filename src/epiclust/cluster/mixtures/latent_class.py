"""Latent class analysis: within a class, categorical variables are independent."""

from collections.abc import Sequence

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.random_starts import Variables, as_fit, search, surprise_deviations
from epiclust.cluster.mixtures.rounds import require_memory, rows_to_fit

_LEAST_PROBABILITY = 1e-10


def fit(x: Floats, ks: Sequence[int], weights: Floats, seed: int, starts: int | None = None) -> dict[int, Fit]:
    """Each distinct value of a column is a category.

    The model holds `categories` (every column's, end to end, column j's from `edges[j]`), their
    `probabilities` (k × categories) and the `proportions` of the classes.
    """
    rows, totals = rows_to_fit(x, ks, weights, starts)
    levels = [np.unique(column) for column in rows.T]
    edges = np.cumsum([0, *map(len, levels)])
    require_memory(
        2 * len(rows) * int(edges[-1]),
        f"{edges[-1]:,} categories",
        "Group measurements into a few categories.",
    )
    flags = np.hstack([column[:, None] == own[1:] for column, own in zip(rows.T, levels, strict=True)])
    variables = Variables(edges - np.arange(len(edges)) + 1, _LEAST_PROBABILITY, np.empty(0))
    coding = {"categories": np.concatenate(levels), "edges": edges}
    places, fits = _places(coding, x), {}
    for k, run in search(flags, totals, variables, ks, seed, starts).items():
        model = coding | {
            "probabilities": run.parameters.probabilities,
            "proportions": run.parameters.proportions,
        }
        fits[k] = as_fit(run, model, _posterior(model, places), flags.shape[1], totals, starts)
    return fits


def _places(model: Model, x: Floats) -> Ints:
    """Each value's place among the model's categories (features × rows); one past the end if it has none."""
    categories, edges = model["categories"], model["edges"]
    places = np.empty(x.shape[::-1], np.int64)
    for j, column in enumerate(x.T):
        place = edges[j] + np.searchsorted(categories[edges[j] : edges[j + 1] - 1], column)
        places[j] = np.where(categories[place] == column, place, len(categories))
    return places


def _log_probabilities(model: Model) -> Floats:
    """(categories + 1) × k. The last row, for categories not seen in training, favours no class."""
    return np.vstack([np.log(model["probabilities"]).T, np.zeros(len(model["proportions"]))])


def _posterior(model: Model, places: Ints) -> Floats:
    table = _log_probabilities(model)
    logs = np.log(model["proportions"]) + sum(table.take(place, axis=0) for place in places)
    densities = np.exp(logs - logs.max(axis=1, keepdims=True))
    return densities / densities.sum(axis=1, keepdims=True)


def probabilities(model: Model, x: Floats) -> Floats:
    return _posterior(model, _places(model, x))


def assign(model: Model, x: Floats) -> Ints:
    return probabilities(model, x).argmax(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Surprise is −log of a value's probability in its class; the sign is that of value − class mean."""
    means = np.add.reduceat(model["probabilities"] * model["categories"], model["edges"][:-1], axis=1)
    surprise = -_log_probabilities(model)[_places(model, x).T, labels[:, None]]
    return surprise_deviations(surprise, x - means[labels])
