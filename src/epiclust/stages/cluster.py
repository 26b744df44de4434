"""Fits one analysis at each k."""

from typing import TYPE_CHECKING

import numpy as np

from epiclust.arrays import Ints
from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits, TrainedMap
from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evidence.strays import fit_around_strays
from epiclust.parameters.fitting import ClusterParameters

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located

_ROWS_TO_COUNT = 10_000


def run(
    parameters: ClusterParameters, *, coded: Coded, som: TrainedMap | None = None, located: "Located | None" = None
) -> Fits:
    ks, options = parameters.ks, parameters.options.copy()
    if not parameters.k_was_given and len(coded.x) <= _ROWS_TO_COUNT:
        distinct = len(np.unique(coded.x, axis=0))
        ks = [k for k in ks if k <= distinct]
    if parameters.contiguous:
        options["neighbours"] = _neighbours(located, coded.rows)
    procedure = Procedure(parameters.method, tuple(ks), options, parameters.som, parameters.seed)
    return Fits(procedure, fit_around_strays(procedure, coded.x, coded.weights, som.codebook if som else None))


def _neighbours(located: "Located | None", rows: Ints) -> Ints:
    from epiclust.spatial.neighbours import neighbour_pairs

    if located is None:
        raise InputError("`contiguous` needs to know where the rows are. Add `geometry`.")
    places = located.places.take(rows)
    if not places.placed.all():
        raise InputError("`contiguous` needs a place for every row. Add the filter `not missing(easting())`.")
    return neighbour_pairs(places.geometries())[0]
