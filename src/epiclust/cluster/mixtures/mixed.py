"""A mixture of measurements, categories and counts, each by its own family and independent within a class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.kinds import CATEGORIES, COUNT, MEASUREMENT, kinds_of
from epiclust.cluster.mixtures import latent_class
from epiclust.cluster.mixtures.categorical import Categorical
from epiclust.cluster.mixtures.counts import Counts
from epiclust.cluster.mixtures.measurements import Measurements
from epiclust.cluster.mixtures.random_starts import as_fit, normalised, search, surprise_deviations
from epiclust.cluster.mixtures.rounds import rows_to_fit


def fit(
    x: Floats, ks: Sequence[int], weights: Floats, seed: int, *, starts: int | None = None, kinds: Ints | None = None
) -> dict[int, Fit]:
    """Without `kinds`, `x` is a mixed matrix (see `cluster.kinds`).

    The model holds `kinds`, `proportions`, the measurements' `means` and `variances`, the counts' `rates` (each
    k × its columns), and the categories as a latent class model does.
    """
    kinds = kinds_of(x) if kinds is None else kinds
    rows, totals = rows_to_fit(x, ks, weights, starts)
    measurements = Measurements(rows[:, kinds == MEASUREMENT], totals)
    categorical = Categorical(rows[:, kinds == CATEGORIES])
    counts = Counts(rows[:, kinds == COUNT], totals)
    free = int(2 * (kinds == MEASUREMENT).sum() + (kinds == COUNT).sum()) + categorical.free
    coding: Model = {"kinds": kinds, "categories": categorical.categories, "edges": categorical.edges}
    places = latent_class.places_of(coding, x[:, kinds == CATEGORIES])
    fits = {}
    for k, run in search([measurements, categorical, counts], totals, ks, seed, starts).items():
        normal, chances, poisson = run.blocks
        model = coding | {
            "proportions": run.proportions,
            "means": measurements.centre + measurements.scale * normal.means,
            "variances": measurements.scale**2 * normal.variances,
            "probabilities": chances.probabilities,
            "rates": poisson.means,
        }
        run = replace(run, loglik=run.loglik + measurements.offset + counts.offset)
        fits[k] = as_fit(run, model, _posterior(model, x, places), free=free, weights=totals, starts=starts)
    return fits


def _posterior(model: Model, x: Floats, places: Ints) -> Floats:
    kinds, rates = model["kinds"], model["rates"]
    logs = latent_class.log_joint(model, places)
    values = x[:, kinds == MEASUREMENT]
    known = ~np.isnan(values)
    # About the overall mean, so that the squares keep their precision.
    centre = model["proportions"] @ model["means"]
    values = np.where(known, values - centre, 0)
    means = model["means"] - centre
    precisions = 1 / model["variances"]
    logs += values @ (means * precisions).T - values**2 @ precisions.T / 2
    logs -= known @ (means**2 * precisions - np.log(precisions)).T / 2
    counts = x[:, kinds == COUNT]
    logs += np.nan_to_num(counts) @ np.log(rates).T - ~np.isnan(counts) @ rates.T
    return normalised(logs)


def probabilities(model: Model, x: Floats) -> Floats:
    return _posterior(model, x, latent_class.places_of(model, x[:, model["kinds"] == CATEGORIES]))


def assign(model: Model, x: Floats) -> Ints:
    return probabilities(model, x).argmax(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Surprise is z²∕2 for a measurement, half the deviance for a count, and −log of a category's probability."""
    kinds = model["kinds"]
    surprise = np.empty(x.shape)
    signs = np.empty(x.shape)
    offsets = x[:, kinds == MEASUREMENT] - model["means"][labels]
    surprise[:, kinds == MEASUREMENT] = offsets**2 / (2 * model["variances"][labels])
    signs[:, kinds == MEASUREMENT] = offsets
    counts, rates = x[:, kinds == COUNT], model["rates"][labels]
    surprise[:, kinds == COUNT] = counts * np.log(np.where(counts > 0, counts / rates, 1)) - counts + rates
    signs[:, kinds == COUNT] = counts - rates
    parts = latent_class.deviations(model, x[:, kinds == CATEGORIES], labels)[1]
    surprise[:, kinds == CATEGORIES] = parts**2
    signs[:, kinds == CATEGORIES] = parts
    # Unlike `maximum`, this gives a gap no surprise.
    return surprise_deviations(np.fmax(surprise, 0), signs)


def draw(model: Model, labels: Ints, rng: np.random.Generator) -> Floats:
    kinds = model["kinds"]
    x = np.empty((len(labels), len(kinds)))
    x[:, kinds == MEASUREMENT] = rng.normal(model["means"][labels], np.sqrt(model["variances"][labels]))
    x[:, kinds == CATEGORIES] = latent_class.draw(model, labels, rng)
    x[:, kinds == COUNT] = rng.poisson(model["rates"][labels])
    return x
