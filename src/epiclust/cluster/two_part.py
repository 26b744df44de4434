"""A mixture for true zeros: per food and cluster, a chance of consuming and a log-normal amount."""

from collections.abc import Sequence

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.em import Design, make_design, posterior
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.independent import RESAMPLE_STARTS, Variables, search, surprise_deviations
from epiclust.cluster.mixture import rows_to_fit, scores
from epiclust.errors import InputError

_LEAST_PROBABILITY = 1e-6
_LEAST_VARIANCE = 0.05


def fit(
    x: Floats, ks: Sequence[int], weights: Floats, seed: int, starts: int | None = None
) -> dict[int, Fit]:
    """The model holds `proportions` and, k × foods, `consuming`, `log_means` and `log_variances`."""
    _refuse_negative(x)
    rows, totals = rows_to_fit(x, ks, weights, starts)
    reference, centre, scale, floors, varies = np.array([_describe(column, totals) for column in rows.T]).T
    coding = {"reference": reference, "centre": centre, "scale": scale}
    variables = Variables(np.arange(x.shape[1] + 1) + 1, _LEAST_PROBABILITY, floors)
    consumed = rows > 0
    free = int((consumed.any(axis=0) & ~consumed.all(axis=0)).sum() + 2 * varies.sum())
    # From the density of standardised logs to that of the amounts themselves.
    jacobian = -(totals[:, None] * np.log(np.where(consumed, rows * scale, 1))).sum()
    everyone, fits = _design(coding, x, np.ones(len(x))), {}
    for k, run in search(_design(coding, rows, totals), variables, ks, totals, seed, starts).items():
        model = coding | {
            "coefficients": run.coefficients,
            "proportions": run.parameters.proportions,
            "consuming": run.parameters.probabilities[:, 1::2],
            "log_means": np.log(reference) + centre + scale * run.parameters.means,
            "log_variances": scale**2 * run.parameters.variances,
        }
        shares = posterior(everyone, run.coefficients, len(x))
        fits[k] = Fit(
            shares.argmax(axis=1),
            model,
            scores(run.loglik + jacobian, k * free + k - 1, shares, weights),
            shares,
            resample_options={"starts": min(starts or RESAMPLE_STARTS, RESAMPLE_STARTS)},
        )
    return fits


def _refuse_negative(x: Floats) -> None:
    if (x < 0).any():
        raise InputError(
            "Negative values in data: the two-part mixture needs amounts, with 0 for none. Do not scale them."
        )


def _describe(amounts: Floats, weights: Floats) -> tuple[float, float, float, float, bool]:
    """A food's reference amount; the mean and SD of log(amount ∕ reference); its floor; whether it varies.

    A component on one repeated value would have unbounded density. The floor, a share of the overall
    variance, allows it no more than it would get if the value stood for the interval that it rounds.
    """
    values, place = np.unique(amounts[amounts > 0], return_inverse=True)
    if len(values) < 2:
        return values[0] if len(values) else 1.0, 0.0, 1.0, 1.0, False
    shares = np.bincount(place, weights[amounts > 0])
    shares /= shares.sum()
    reference = values[len(values) // 2]
    logs = np.log(values / reference)
    centre = (shares * logs).sum()
    scale = np.sqrt((shares * (logs - centre) ** 2).sum())
    step = (shares * np.gradient(logs)).sum() / scale
    return (
        reference,
        centre,
        scale,
        min(max(_LEAST_VARIANCE, step**2 / (2 * np.pi), shares.max() ** 2), 1),
        True,
    )


def _design(model: Model, x: Floats, weights: Floats) -> Design:
    consumed = x > 0
    logs = np.log(np.where(consumed, x / model["reference"], 1))
    values = consumed * (logs - model["centre"]) / model["scale"]
    return make_design(np.hstack([consumed, values, values**2]), weights)


def probabilities(model: Model, x: Floats) -> Floats:
    _refuse_negative(x)
    return posterior(_design(model, x, np.ones(len(x))), np.array(model["coefficients"]), len(x))


def assign(model: Model, x: Floats) -> Ints:
    return probabilities(model, x).argmax(axis=1)


def deviations(model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Surprise is −log of the chance of consuming or not, plus z²∕2 for the log amount.

    A part is negative for a zero, and for a small amount unless consuming at all is the greater surprise.
    """
    consumed, chance = x > 0, model["consuming"][labels]
    offsets = np.log(np.where(consumed, x, 1)) - model["log_means"][labels]
    of_amount = consumed * offsets**2 / (2 * model["log_variances"][labels])
    of_choice = -np.log(np.where(consumed, chance, 1 - chance))
    signs = np.where(of_amount > of_choice, offsets, consumed - 0.5)
    return surprise_deviations(of_amount + of_choice, signs)
