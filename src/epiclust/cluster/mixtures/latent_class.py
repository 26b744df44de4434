"""Latent class analysis: within a class, categorical variables are independent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.categorical import Categorical
from epiclust.cluster.mixtures.random_starts import as_fit, normalised, search, surprise_deviations
from epiclust.cluster.mixtures.rounds import rows_to_fit


def fit(x: Floats, ks: Sequence[int], weights: Floats, seed: int, *, starts: int | None = None) -> dict[int, Fit]:
    """The model holds the family's `categories` and `edges`, `probabilities` (k × categories) and `proportions`."""
    rows, totals = rows_to_fit(x, ks, weights, starts)
    family = Categorical(rows)
    coding: Model = {"categories": family.categories, "edges": family.edges}
    places = places_of(coding, x)
    fits = {}
    for k, run in search([family], totals, ks, seed, starts).items():
        model = coding | {"probabilities": run.blocks[0].probabilities, "proportions": run.proportions}
        shares = normalised(log_joint(model, places))
        fits[k] = as_fit(run, model, shares, free=family.free, weights=totals, starts=starts)
    return fits


def places_of(model: Model, x: Floats) -> Ints:
    """Each value's place among the model's categories (features × rows); one past the end if it has none."""
    categories = model["categories"]
    edges = model["edges"]
    places = np.empty(x.shape[::-1], np.int64)
    for j, column in enumerate(x.T):
        place = edges[j] + np.searchsorted(categories[edges[j] : edges[j + 1] - 1], column)
        places[j] = np.where(categories[place] == column, place, len(categories))
    return places


def _log_probabilities(model: Model) -> Floats:
    """(categories + 1) × k. The last row, for gaps and categories not seen in training, favours no class."""
    return np.vstack([np.log(model["probabilities"]).T, np.zeros(len(model["proportions"]))])


def log_joint(model: Model, places: Ints) -> Floats:
    """The log probability of each row's categories together with each class (rows × k)."""
    table = _log_probabilities(model)
    logs = np.tile(np.log(model["proportions"]), (places.shape[1], 1))
    for place in places:
        logs += table.take(place, axis=0)
    return logs


def probabilities(model: Model, x: Floats) -> Floats:
    return normalised(log_joint(model, places_of(model, x)))


def assign(model: Model, x: Floats) -> Ints:
    return probabilities(model, x).argmax(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Surprise is −log of a value's probability in its class; the sign is that of value − class mean."""
    means = np.add.reduceat(model["probabilities"] * model["categories"], model["edges"][:-1], axis=1)
    surprise = -_log_probabilities(model)[places_of(model, x).T, labels[:, None]]
    return surprise_deviations(surprise, x - means[labels])


def draw(model: Model, labels: Ints, rng: np.random.Generator) -> Floats:
    x = np.empty((len(labels), len(model["edges"]) - 1))
    for j, (first, end) in enumerate(pairwise(model["edges"])):
        reached = np.cumsum(model["probabilities"][:, first : end - 1], axis=1)
        x[:, j] = model["categories"][first + (rng.random((len(labels), 1)) >= reached[labels]).sum(axis=1)]
    return x
