"""The one EM loop. A mixture is a list of families, whose columns are independent within a component.

A family gives the features of its columns, and a block: its settings and estimates as a named tuple, whose M step
turns its part of the sums into its part of the coefficients. A new family is a module, and a row in `_M_STEPS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numba import extending, literal_unroll

from epiclust.arrays import Floats, Ints
from epiclust.cluster.mixtures.amounts import AmountsBlock, maximise_amounts
from epiclust.cluster.mixtures.categorical import CategoricalBlock, maximise_categories
from epiclust.cluster.mixtures.counts import CountsBlock, maximise_counts
from epiclust.cluster.mixtures.em import Design, Place, Progress, advance, expect, likeliest, make_design, new_progress
from epiclust.cluster.mixtures.gaussian import GaussianBlock, maximise_gaussians
from epiclust.cluster.mixtures.measurements import MeasurementsBlock, maximise_measurements
from epiclust.compiled import kernel

_M_STEPS = {
    GaussianBlock: maximise_gaussians,
    CategoricalBlock: maximise_categories,
    AmountsBlock: maximise_amounts,
    MeasurementsBlock: maximise_measurements,
    CountsBlock: maximise_counts,
}
_LEAST_PROPORTION = 1e-12


class Family(Protocol):
    """`columns` is rows × features, and `pairs` (products × 2) names those of them that are to be multiplied."""

    columns: np.ndarray
    pairs: Ints

    def block(self, place: Place, k: int) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Run:
    """Where EM stopped. `certainty` is Σ weight · log(highest probability); `sizes` counts the rows of each label."""

    status: Literal["ok", "singular", "collapsed"]
    loglik: float
    certainty: float
    sums: Floats
    coefficients: Floats
    proportions: Floats
    blocks: Sequence[Any]
    labels: Ints
    sizes: Ints

    @property
    def merit(self) -> tuple[bool, float]:
        return self.status == "ok", self.loglik


class Table:
    """The families' features side by side, for some `rows` of theirs, ready for EM."""

    def __init__(self, families: Sequence[Family], weights: Floats, rows: Ints | slice = slice(None)) -> None:
        columns = np.cumsum([0, *(family.columns.shape[1] for family in families)])
        products = np.cumsum([0, *(len(family.pairs) for family in families)])
        pairs = np.vstack([family.pairs + first for family, first in zip(families, columns, strict=False)])
        self.weights = weights
        self.total = float(weights.sum())
        self.design = make_design(np.hstack([family.columns[rows] for family in families]), weights, pairs)
        stored = self.design.blocks.shape[1]
        self.places = [Place(int(1 + columns[f]), int(stored + products[f])) for f in range(len(families))]

    def climb(self, blocks: Sequence[Any], sums: Floats, *, steps: int, tolerance: float, leap: bool = True) -> Run:
        """EM from `sums`, which fills in the blocks' estimates. A component that labels no row has collapsed."""
        progress = new_progress(self.design, sums, steps, tolerance, leap)
        proportions = np.empty(len(sums))
        loglik = _iterate(self.design, tuple(blocks), progress, proportions)
        is_finite = np.isfinite(loglik)
        labels = np.empty(len(self.weights) if is_finite else 0, np.int64)
        certainty = likeliest(progress.shares, self.design.weights, labels)
        sizes = np.bincount(labels, minlength=len(sums))
        return Run(
            status="ok" if sizes.all() else "collapsed" if is_finite else "singular",
            loglik=loglik if is_finite else -np.inf,
            certainty=certainty,
            sums=progress.sums,
            coefficients=progress.coefficients,
            proportions=proportions,
            blocks=blocks,
            labels=labels.astype(np.min_scalar_type(len(sums))),
            sizes=sizes,
        )


def _maximise(block: Any, sums: Floats, coefficients: Floats) -> bool:
    """Update a block's estimates, and add its log density to the coefficients. False if it is singular."""
    return _M_STEPS[type(block)](block, sums, coefficients)


@extending.overload(_maximise, inline="always")
def _maximise_in_kernels(block: Any, sums: Floats, coefficients: Floats) -> Any:
    step = _M_STEPS[block.instance_class]

    def call(block: Any, sums: Floats, coefficients: Floats) -> Any:
        return step(block, sums, coefficients)

    return call


@kernel
def _iterate(design: Design, blocks: tuple[Any, ...], progress: Progress, proportions: Floats) -> float:
    """Run EM, and return the log-likelihood; −inf if the fit is singular or a component has no weight."""
    sums, coefficients = progress.sums, progress.coefficients
    while True:
        valid, total = True, 0.0
        for c in range(len(sums)):
            total += sums[c, 0]
        for c in range(len(sums)):
            valid &= sums[c, 0] > _LEAST_PROPORTION * total
            proportions[c] = sums[c, 0] / total
            coefficients[c, 0] = np.log(proportions[c])
        for block in literal_unroll(blocks):
            valid = valid and _maximise(block, sums, coefficients)
        loglik = expect(design, coefficients, sums, progress.shares) if valid else -np.inf
        if not advance(progress, design.units, loglik):
            return loglik
