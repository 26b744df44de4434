"""The 14 Gaussian covariance models: their names, parameter counts and priors, and EM for one of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.em import Design, make_design, new_progress, sums_by_label
from epiclust.cluster.mixtures.gaussian import Gaussians, Structure, iterate, product_pairs
from epiclust.cluster.mixtures.rounds import Run, finished_run
from epiclust.errors import InputError, listing

MODELS = ("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV")
GREVE_MODELS = tuple(name for name in MODELS if name not in ("VEE", "EVE", "VVE", "EVV"))
_SHRINKAGE = 0.01
# A small component with less than this share of the usual variance has collapsed.
_THIN = 0.01
# Any component with less than this share of the data's own spread is singular.
_SINGULAR = 1e-10
# A shared shape or volume that turns singular flattens one component and swells another, so slowly that EM may stop
# on the way. A variance of this many times the data's squared diameter shows it.
_SWOLLEN = 100


def model_names(models: str | Sequence[str]) -> tuple[str, ...]:
    """The models that "all", "greve", a name or a list of names stands for, simplest first."""
    if isinstance(models, str):
        models = {"all": MODELS, "greve": GREVE_MODELS}.get(models, (models,))
    unknown = [name for name in models if name not in MODELS]
    if unknown or not len(models):
        raise InputError(
            f"{listing(unknown) or 'An empty list'} is not a Gaussian model. "
            f"Use 'all', 'greve' or some of {', '.join(MODELS)}."
        )
    return tuple(name for name in MODELS if name in models)


def is_diagonal(name: str) -> bool:
    return name[2] == "I"


def parameter_count(name: str, k: int, d: int) -> int:
    copies = [{"I": 0, "E": 1, "V": k}[letter] for letter in name]
    return k * d + k - 1 + copies[0] + copies[1] * (d - 1) + copies[2] * d * (d - 1) // 2


def simplest_equivalent(name: str, k: int, d: int) -> str:
    """With one component or one feature, many names stand for the same model."""
    name = name.replace("V", "E") if k == 1 else name
    return name[0] + "II" if d == 1 else name


def gaussian_design(centred: Floats, weights: Floats, diagonal: bool) -> Design:
    return make_design(centred, weights, product_pairs(centred.shape[1], diagonal))


def _usual_square(offsets: Floats) -> float:
    """A feature's squared spread about its median, which neither a few wild values nor a spike there can sway."""
    squares = offsets[offsets != 0] ** 2
    if not len(squares):
        return 0.0
    place = int(0.95 * (len(squares) - 1))
    return float(np.partition(squares, place)[place])


class Sample:
    """Distinct weighted rows, ready for EM under any of `names`."""

    def __init__(
        self, rows: Floats, weights: Floats, names: Sequence[str], prior: bool = False, centred: bool = False
    ) -> None:
        # The median, unlike the mean, stays among the bulk of the rows when a few lie far away.
        self.centre = np.zeros(rows.shape[1]) if centred else np.median(rows, axis=0)
        self.rows, self.weights, self.prior = rows - self.centre, weights, prior
        self.total = float(weights.sum())
        self.mean = np.average(self.rows, axis=0, weights=weights)
        self.least_variances = np.array([_SINGULAR * _usual_square(column) for column in self.rows.T])
        self.greatest_variance = _SWOLLEN * (np.ptp(self.rows, axis=0) ** 2).sum()
        self.designs = {flag: gaussian_design(self.rows, weights, flag) for flag in set(map(is_diagonal, names))}

    def start(self, name: str, labels: Ints, k: int, steps: int, tolerance: float) -> Run:
        """Plain EM from a partition: an early leap could change the maximum that it leads to."""
        d = self.rows.shape[1]
        sets_of_axes = {"EVE": 1, "VVE": 1, "EEV": k, "VEV": k}.get(name, 0)
        sums = sums_by_label(self.designs[is_diagonal(name)], labels.astype(np.int64), k)
        return self._climb(name, sums, np.zeros((sets_of_axes, d, d)), steps, tolerance, False)

    def resume(self, name: str, run: Run, steps: int, tolerance: float) -> Run:
        """Accelerated EM, except under a prior: the likelihood may then fall, and cannot vouch for a leap."""
        return self._climb(name, run.sums, run.parameters.axes.copy(), steps, tolerance, not self.prior)

    def _climb(self, name: str, sums: Floats, axes: Floats, steps: int, tolerance: float, leap: bool) -> Run:
        k, (count, d), design = len(sums), self.rows.shape, self.designs[is_diagonal(name)]
        fitted = Gaussians(np.empty((k, d)), np.empty((k, 1 if is_diagonal(name) else d, d)), axes)
        # `tolerance` is per unit of weight, and grows with the features as the log-likelihood does.
        progress = new_progress(design, sums, steps, tolerance * self.total * max(1, d / 8), leap)
        loglik = iterate(design, self._structure(name, k), progress, fitted)
        run = finished_run(design, progress, loglik, fitted, count)
        if run.status == "ok" and not self.prior and fitted.covariances.max() > self.greatest_variance:
            return replace(run, status="singular")
        return replace(run, status="collapsed") if run.status == "ok" and self._collapsed(name, run) else run

    def _collapsed(self, name: str, run: Run) -> bool:
        """Whether a component has too few rows for its own part of the covariance, or few and nearly flat."""
        if len(run.sizes) == 1 or self.prior or "V" not in name:
            return False
        fewest = self.rows.shape[1] + 2 if name[1:] in ("VE", "VV") else 3
        if run.sizes.min() < fewest:
            return True
        few = run.sizes < min(3 * fewest + 6, run.sizes.mean() / 2)
        if not few.any():
            return False
        left, right = self.designs[is_diagonal(name)].pairs.T
        # A square's coefficient is −½ over the variance of its feature given the others.
        log_variances = -np.log(-run.coefficients[:, -len(left) :][:, (left == right) & (left > 0)])
        usual = run.sums[:, 0] @ log_variances / self.total
        return bool((log_variances[few] - usual).min() < np.log(_THIN))

    @cached_property
    def _covariance(self) -> Floats:
        offsets = self.rows - self.mean
        return np.einsum("i,ij,ik->jk", self.weights, offsets, offsets) / (self.total - 1)

    def _structure(self, name: str, k: int) -> Structure:
        d = self.rows.shape[1]
        volume, shape, orientation = map("IEV".index, name)
        if not self.prior:
            nothing = np.zeros((1 if is_diagonal(name) else d, d))
            return Structure(volume, shape, orientation, 0.0, 0.0, self.mean, nothing, self.least_variances)
        scale, freedom = self._covariance / k ** (2 / d), d + 2
        if is_diagonal(name):
            # mclust leaves the scale out of EII, whose likelihood is bounded without it.
            scale = np.full((1, d), np.trace(scale) / d * {"EII": 0, "VII": 1 / d}.get(name, 1))
        # A covariance that the components share has one prior, which they split.
        sharers = 1 if "V" in name else k
        count = {
            "EII": (freedom + 2) / (d * k) + 1,
            "VII": (freedom + 2) / d + 1,
            "EEI": (freedom + 2) / k,
            "VEI": (freedom + 3) / d,
            "EVI": (freedom + 2) / k,
            "VVI": freedom + 3,
            "EEE": (freedom + d + 1) / k + 1,
            "EEV": (freedom + d + 2) / k,
            "VEV": 0,
        }.get(name, freedom + d + 2)
        scale = scale / sharers
        return Structure(volume, shape, orientation, _SHRINKAGE, float(count), self.mean, scale, self.least_variances)
