"""An analysis as one repeatable procedure: the same call fits the data, its resamples and its nulls."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from types import ModuleType

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.cluster import centres
from epiclust.cluster.fit import Fit, Model
from epiclust.errors import InputError
from epiclust.methods import METHODS, Options, SomOptions


@dataclass(frozen=True)
class Procedure:
    """`options` go to the method's `fit`; `som`, when the units of a map are clustered, to `train_som`."""

    method: str
    ks: tuple[int, ...]
    options: Options = field(default_factory=Options)
    som: SomOptions | None = None
    seed: int = 0

    @property
    def module(self) -> ModuleType:
        return import_module(f"epiclust.cluster.{METHODS[self.method].module}")

    def fit(self, x: Floats, weights: Floats, codebook: Floats | None = None) -> dict[int, Fit]:
        """A partition of the rows for each k. Pass `codebook` if the map is already trained."""
        linkage = METHODS[self.method].linkage
        options = self.options if linkage is None else self.options | {"linkage": linkage}
        if self.som is None:
            fits = self.module.fit(x, self.ks, weights, self.seed, **options)
            return {k: replace(fit, left_out=np.flatnonzero(weights == 0)) for k, fit in fits.items()}
        if codebook is None:
            from epiclust.cluster.som.training import train_som

            codebook = train_som(x, weights, self.seed, **self.som).codebook
        # Empty units lie between clusters and would bridge them.
        used, unit = np.unique(centres.assign({"centres": codebook}, x), return_inverse=True)
        if len(used) < max(self.ks):
            raise InputError(
                f"k = {max(self.ks)} is more than the {len(used)} map units that hold rows. "
                "Lower k, or enlarge the map with `som: {shape: [rows, columns]}`."
            )
        fits = self.module.fit(codebook[used], self.ks, np.bincount(unit, weights), self.seed, **options)
        return {k: _carried_to_rows(fit, codebook[used], unit, x, weights) for k, fit in fits.items()}

    def assign(self, model: Model, x: Floats) -> Ints:
        if self.som is None:
            return self.module.assign(model, x)
        return model["unit_labels"][centres.assign({"centres": model["units"]}, x)]

    def deviations(self, model: Model, x: Floats, labels: Ints) -> tuple[Floats, Floats]:
        return (self.module if self.som is None else centres).deviations(model, x, labels)


def _carried_to_rows(fit: Fit, units: Floats, unit: Ints, x: Floats, weights: Floats) -> Fit:
    labels = fit.labels[unit]
    model = {"centres": centres.cluster_means(x, labels, weights), "units": units, "unit_labels": fit.labels}
    probabilities = None if fit.probabilities is None else fit.probabilities[unit]
    return replace(fit, labels=labels, model=model, probabilities=probabilities)
