"""A mixture for true zeros: per food and cluster, a chance of consuming and a log-normal amount."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.fit import Fit, Model
from epiclust.cluster.mixtures.em import make_design, posterior
from epiclust.cluster.mixtures.random_starts import Variables, as_fit, search, surprise_deviations
from epiclust.cluster.mixtures.rounds import rows_to_fit
from epiclust.errors import InputError

_LEAST_PROBABILITY = 1e-6
_LEAST_VARIANCE = 0.05
_MOST_ANSWERS = 32


class _Food(NamedTuple):
    """How a food's amounts are read, as logs of amount ∕ `reference` with mean `centre` and SD `scale`.

    A food with few distinct amounts has `answers` (padded with infinity). Each stands for an interval of logs
    that reaches half way to its neighbours, and has a midpoint and a variance.
    """

    reference: float
    centre: float
    scale: float
    variance_floor: float
    varies: bool
    answers: Floats
    midpoints: Floats
    rounding: Floats


def fit(x: Floats, ks: Sequence[int], weights: Floats, seed: int, starts: int | None = None) -> dict[int, Fit]:
    """The model holds `proportions` and, k × foods, `consuming`, `log_means` and `log_variances`."""
    _refuse_negative(x)
    rows, totals = rows_to_fit(x, ks, weights, starts)
    foods = [_describe(column, totals) for column in rows.T]
    coding = dict(zip(_Food._fields, map(np.array, zip(*foods, strict=True)), strict=True))
    reference, centre, scale, varies = (
        coding["reference"],
        coding["centre"],
        coding["scale"],
        coding.pop("varies"),
    )
    variables = Variables(np.arange(x.shape[1] + 1) + 1, _LEAST_PROBABILITY, coding.pop("variance_floor"))
    consumed = rows > 0
    free = int((consumed.any(axis=0) & ~consumed.all(axis=0)).sum() + 2 * varies.sum())
    # From the density of standardised logs to that of the amounts themselves.
    jacobian = -(totals[:, None] * np.log(np.where(consumed, rows * scale, 1))).sum()
    everyone, fits = make_design(_features(coding, x), np.ones(len(x))), {}
    for k, run in search(_features(coding, rows), totals, variables, ks, seed, starts).items():
        model = coding | {
            "coefficients": run.coefficients,
            "proportions": run.parameters.proportions,
            "consuming": run.parameters.probabilities[:, 1::2],
            "log_means": np.log(reference) + centre + scale * run.parameters.means,
            "log_variances": scale**2 * run.parameters.variances,
        }
        shares = posterior(everyone, run.coefficients, len(x))
        fits[k] = as_fit(replace(run, loglik=run.loglik + jacobian), model, shares, free, totals, starts)
    return fits


def _refuse_negative(x: Floats) -> None:
    if (x < 0).any():
        raise InputError(
            "Negative values in data: the two-part mixture needs amounts, with 0 for none. Do not scale them."
        )


def _describe(amounts: Floats, weights: Floats) -> _Food:
    """A component on one repeated amount would have unbounded density. Intervals and a floor prevent it."""
    values, place = np.unique(amounts[amounts > 0], return_inverse=True)
    answers, midpoints, rounding = (
        np.full(_MOST_ANSWERS, np.inf),
        np.zeros(_MOST_ANSWERS),
        np.zeros(_MOST_ANSWERS),
    )
    count = len(values)
    if count < 2:
        return _Food(values[0] if count else 1.0, 0.0, 1.0, 1.0, False, answers, midpoints, rounding)
    shares = np.bincount(place, weights[amounts > 0]) / weights[amounts > 0].sum()
    reference = values[count // 2]
    logs, floor = np.log(values / reference), max(_LEAST_VARIANCE, shares.max() ** 2)
    within = 0.0
    if count <= _MOST_ANSWERS:
        padded = np.pad(logs, 1, mode="reflect", reflect_type="odd")
        bounds = (padded[1:] + padded[:-1]) / 2
        answers[:count], logs, floor = values, (bounds[1:] + bounds[:-1]) / 2, _LEAST_VARIANCE
        midpoints[:count], rounding[:count] = logs, np.diff(bounds) ** 2 / 12
        within = (shares * rounding[:count]).sum()
    centre = (shares * logs).sum()
    scale = np.sqrt((shares * (logs - centre) ** 2).sum() + within)
    return _Food(reference, centre, scale, floor, True, answers, midpoints, rounding)


def _features(model: Model, x: Floats) -> Floats:
    """Whether each food is consumed, then the standardised log amounts, then their expected squares."""
    consumed = x > 0
    logs, rounding = np.log(np.where(consumed, x / model["reference"], 1)), np.zeros(x.shape)
    for j in np.flatnonzero(np.isfinite(model["answers"][:, 0])):
        place = np.searchsorted(model["answers"][j, :-1], x[:, j])
        known = model["answers"][j, place] == x[:, j]
        logs[known, j], rounding[known, j] = (
            model["midpoints"][j, place[known]],
            model["rounding"][j, place[known]],
        )
    values = consumed * (logs - model["centre"]) / model["scale"]
    return np.hstack([consumed, values, values**2 + consumed * rounding / model["scale"] ** 2])


def probabilities(model: Model, x: Floats) -> Floats:
    _refuse_negative(x)
    return posterior(make_design(_features(model, x), np.ones(len(x))), model["coefficients"], len(x))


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
