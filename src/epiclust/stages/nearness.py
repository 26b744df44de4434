"""Tests whether outlying places lie nearer to each layer than chance would put them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import shapely

from epiclust.arrays import Floats
from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits, Partition, Patterns
from epiclust.artifacts.located import Located
from epiclust.errors import InputError
from epiclust.evidence.outliers import find_outliers
from epiclust.evidence.strays import fit_around_strays
from epiclust.names import find
from epiclust.parameters.fitting import NearnessParameters
from epiclust.spatial.geography import distances
from epiclust.spatial.layer_test import Nearness
from epiclust.spatial.nearness import compare_nearness


def run(
    parameters: NearnessParameters,
    *,
    coded: Coded,
    fits: Fits,
    partition: Partition,
    located: Located,
    patterns: Patterns,
) -> Nearness:
    places, k = located.places.take(coded.rows), partition.evidence.k
    placed = places.placed
    if not partition.outliers[placed].any():
        return Nearness([])
    fixed = np.array([find(name, parameters.fixed) is not None for name in coded.features])[coded.blocks]
    if patterns.by_reach is None or fixed.all():
        return Nearness([], is_testable=False)
    chosen = (partition.further or fits.by_k)[k]
    procedure = replace(fits.procedure, ks=(k,), options=fits.procedure.options | chosen.resample_options)

    def outliers_of(values: Floats) -> np.ndarray:
        x = coded.x.copy()
        x[placed] = values
        with suppress(InputError):
            if fit := next(iter(fit_around_strays(procedure, x, coded.weights).values()), None):
                return find_outliers(procedure, fit.model, x, fit.labels, parameters.fence).flagged[placed]
        return np.zeros(len(values), dtype=bool)

    xy = places.xy[placed]
    tests = compare_nearness(
        coded.x[placed],
        xy,
        patterns.by_reach,
        {name: distances(shapely.points(xy), places.layers[name]) for name in parameters.layers},
        outliers=partition.outliers[placed],
        find_outliers=outliers_of,
        seed=procedure.seed,
        draws=parameters.draws,
        fixed=fixed,
    )
    return Nearness(tests)
