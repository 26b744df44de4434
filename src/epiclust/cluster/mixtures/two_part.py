"""A mixture for true zeros: per food and cluster, a chance of consuming and a log-normal amount."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.amounts import Amounts, amount_features
from epiclust.cluster.mixtures.em import make_design, posterior
from epiclust.cluster.mixtures.random_starts import as_fit, search, surprise_deviations
from epiclust.cluster.mixtures.rounds import rows_to_fit
from epiclust.errors import InputError


def fit(x: Floats, ks: Sequence[int], weights: Floats, seed: int, *, starts: int | None = None) -> dict[int, Fit]:
    """The model holds `proportions` and, k × foods, `consuming`, `log_means` and `log_variances`."""
    _refuse_negative(x)
    rows, totals = rows_to_fit(x, ks, weights, starts)
    family = Amounts(rows, totals)
    coding = family.coding
    consumed = rows > 0
    free = int((consumed.any(axis=0) & ~consumed.all(axis=0)).sum() + 2 * family.varies.sum())
    # From the density of standardised logs to that of the amounts themselves.
    jacobian = -(totals[:, None] * np.log(np.where(consumed, rows * coding["scale"], 1))).sum()
    everyone = make_design(amount_features(coding, x), np.ones(len(x)))
    fits = {}
    for k, run in search([family], totals, ks, seed, starts).items():
        (block,) = run.blocks
        model = coding | {
            "varies": family.varies,
            "coefficients": run.coefficients,
            "proportions": run.proportions,
            "consuming": block.consuming.probabilities[:, 1::2],
            "log_means": np.log(coding["reference"]) + coding["centre"] + coding["scale"] * block.means,
            "log_variances": coding["scale"] ** 2 * block.variances,
        }
        shares = posterior(everyone, run.coefficients, len(x))
        run = replace(run, loglik=run.loglik + jacobian)
        fits[k] = as_fit(run, model, shares, free=free, weights=totals, starts=starts)
    return fits


def _refuse_negative(x: Floats) -> None:
    if (x < 0).any():
        raise InputError(
            "Negative values in data: the two-part mixture needs amounts, with 0 for none. Do not scale them."
        )


def probabilities(model: Model, x: Floats) -> Floats:
    _refuse_negative(x)
    return posterior(make_design(amount_features(model, x), np.ones(len(x))), model["coefficients"], len(x))


def assign(model: Model, x: Floats) -> Ints:
    return probabilities(model, x).argmax(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Surprise is −log of the chance of consuming or not, plus z²∕2 for the log amount.

    A part is negative for a zero, and for a small amount unless consuming at all is the greater surprise.
    """
    consumed = x > 0
    chance = model["consuming"][labels]
    offsets = np.log(np.where(consumed, x, 1)) - model["log_means"][labels]
    of_amount = consumed * offsets**2 / (2 * model["log_variances"][labels])
    of_choice = -np.log(np.where(consumed, chance, 1 - chance))
    signs = np.where(of_amount > of_choice, offsets, consumed - 0.5)
    return surprise_deviations(of_amount + of_choice, signs)


def draw(model: Model, labels: Ints, rng: np.random.Generator) -> Floats:
    """A food that has a few answers takes the nearest, and one that has a single amount takes that."""
    logs = rng.normal(model["log_means"][labels], np.sqrt(model["log_variances"][labels]))
    amounts = np.where(model["varies"], np.exp(logs), model["reference"])
    for j in np.flatnonzero(np.isfinite(model["answers"][:, 0])):
        answers = model["answers"][j]
        amounts[:, j] = answers[np.searchsorted(np.sqrt(answers[1:] * answers[:-1]), amounts[:, j])]
    return np.where(rng.random(logs.shape) < model["consuming"][labels], amounts, 0.0)
