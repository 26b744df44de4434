"""The 14 Gaussian covariance models: their names, parameter counts and priors, and EM for one of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.blocks import Run, Table
from epiclust.cluster.mixtures.em import Place, sums_by_label
from epiclust.cluster.mixtures.gaussian import GaussianBlock, Structure, product_pairs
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


def _usual_square(offsets: Floats) -> float:
    """A feature's squared spread about its median, which neither a few wild values nor a spike there can sway."""
    squares = offsets[offsets != 0] ** 2
    if not len(squares):
        return 0.0
    place = int(0.95 * (len(squares) - 1))
    return float(np.partition(squares, place)[place])


class Gaussian:
    """The family of normal columns, which should be centred. `block` may name another model with the same `pairs`."""

    def __init__(self, rows: Floats, weights: Floats, name: str, prior: bool = False) -> None:
        self.columns = rows
        self.pairs = product_pairs(rows.shape[1], is_diagonal(name))
        self.name = name
        self.mean = np.average(rows, axis=0, weights=weights)
        self.least = np.array([_SINGULAR * _usual_square(column) for column in rows.T])
        self.covariance = None
        if prior:
            offsets = rows - self.mean
            self.covariance = np.einsum("i,ij,ik->jk", weights, offsets, offsets) / (weights.sum() - 1)

    def block(self, place: Place, k: int, name: str | None = None) -> GaussianBlock:
        name = name or self.name
        d = len(self.mean)
        covariances = np.empty((k, 1 if is_diagonal(name) else d, d))
        axes = np.zeros(({"EVE": 1, "VVE": 1, "EEV": k, "VEV": k}.get(name, 0), d, d))
        return GaussianBlock(place, self._structure(name, k), np.empty((k, d)), covariances, axes)

    def _structure(self, name: str, k: int) -> Structure:
        d = len(self.mean)
        volume, shape, orientation = map("IEV".index, name)
        if self.covariance is None:
            nothing = np.zeros((1 if is_diagonal(name) else d, d))
            return Structure(volume, shape, orientation, 0.0, 0.0, self.mean, nothing, self.least)
        scale = self.covariance / k ** (2 / d)
        freedom = d + 2
        if is_diagonal(name):
            # mclust leaves the scale out of EII, whose likelihood is bounded without it.
            scale = np.full((1, d), np.trace(scale) / d * {"EII": 0, "VII": 1 / d}.get(name, 1))
        # A covariance that the components share has one prior, which they split.
        sharers = 1 if "V" in name else k
        counts = {
            "EII": (freedom + 2) / (d * k) + 1,
            "VII": (freedom + 2) / d + 1,
            "EEI": (freedom + 2) / k,
            "VEI": (freedom + 3) / d,
            "EVI": (freedom + 2) / k,
            "VVI": freedom + 3,
            "EEE": (freedom + d + 1) / k + 1,
            "EEV": (freedom + d + 2) / k,
            "VEV": 0,
        }
        count = float(counts.get(name, freedom + d + 2))
        return Structure(volume, shape, orientation, _SHRINKAGE, count, self.mean, scale / sharers, self.least)


class Sample:
    """Distinct weighted rows, centred, and ready for EM under any of `names`."""

    def __init__(self, rows: Floats, weights: Floats, names: Sequence[str], prior: bool = False) -> None:
        self.rows = rows
        self.weights = weights
        self.prior = prior
        self.total = float(weights.sum())
        self.greatest_variance = np.inf if prior else _SWOLLEN * (np.ptp(rows, axis=0) ** 2).sum()
        kinds = {is_diagonal(name): name for name in names}
        self.families = {kind: Gaussian(rows, weights, name, prior) for kind, name in kinds.items()}
        self.tables = {kind: Table([family], weights) for kind, family in self.families.items()}

    def start(self, name: str, labels: Ints, k: int, steps: int, tolerance: float) -> Run:
        """Plain EM from a partition: an early leap could change the maximum that it leads to."""
        sums = sums_by_label(self.tables[is_diagonal(name)].design, labels.astype(np.int64), k)
        return self._climb(name, sums, None, steps, tolerance)

    def resume(self, name: str, run: Run, steps: int, tolerance: float) -> Run:
        """Accelerated EM, except under a prior: the likelihood may then fall, and cannot vouch for a leap."""
        return self._climb(name, run.sums, run.blocks[0].axes, steps, tolerance)

    def _climb(self, name: str, sums: Floats, axes: Floats | None, steps: int, tolerance: float) -> Run:
        table = self.tables[is_diagonal(name)]
        block = self.families[is_diagonal(name)].block(table.places[0], len(sums), name)
        if axes is not None:
            block.axes[:] = axes
        # `tolerance` is per unit of weight, and grows with the features as the log-likelihood does.
        tolerance = tolerance * self.total * max(1, self.rows.shape[1] / 8)
        run = table.climb([block], sums, steps=steps, tolerance=tolerance, leap=axes is not None and not self.prior)
        if run.status == "ok" and block.covariances.max() > self.greatest_variance:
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
        left, right = self.tables[is_diagonal(name)].design.pairs.T
        # A square's coefficient is −½ over the variance of its feature given the others.
        log_variances = -np.log(-run.coefficients[:, -len(left) :][:, (left == right) & (left > 0)])
        usual = run.sums[:, 0] @ log_variances / self.total
        return bool((log_variances[few] - usual).min() < np.log(_THIN))
