"""Fits one analysis at each k."""

from dataclasses import replace

import numpy as np

from epiclust.cluster.procedure import Procedure
from epiclust.errors import InputError
from epiclust.evaluate.strays import fit_around_strays
from epiclust.stages.stored_fits import load_sample, save_fits
from epiclust.stages.task import Task

_ROWS_TO_COUNT = 10_000


def run(task: Task) -> None:
    sample, settings = load_sample(task), task.settings["procedure"]
    procedure = Procedure(**settings | {"ks": tuple(settings["ks"])})
    if not task.settings["k_was_given"] and len(sample.x) <= _ROWS_TO_COUNT:
        distinct = len(np.unique(sample.x, axis=0))
        procedure = replace(procedure, ks=tuple(k for k in procedure.ks if k <= distinct))
    if task.settings["contiguous"]:
        procedure.options["neighbours"] = _neighbours(task)
    codebook = task.load("som", "som")["codebook"] if procedure.som else None
    save_fits(task, procedure, fit_around_strays(procedure, sample.x, sample.weights, codebook))


def _neighbours(task: Task) -> np.ndarray:
    from epiclust.spatial.neighbours import neighbour_pairs
    from epiclust.stages.stored_places import load_analysed_places

    if "places" not in task.inputs:
        raise InputError("`contiguous` needs to know where the rows are. Add `geometry`.")
    places = load_analysed_places(task)
    if not places.placed.all():
        raise InputError("`contiguous` needs a place for every row. Add the filter `not missing(easting())`.")
    return neighbour_pairs(places.geometries())[0]
