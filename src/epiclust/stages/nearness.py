"""Tests whether outlying places lie nearer to each layer than chance would put them."""

from dataclasses import replace

import numpy as np
import shapely

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.evaluate.outliers import find_outliers
from epiclust.evaluate.strays import fit_around_strays
from epiclust.names import find
from epiclust.spatial.geography import distances
from epiclust.spatial.nearness import FEWEST_PLACES, MOST_PLACES, compare_nearness
from epiclust.stages.stored_fits import load_fits, load_sample
from epiclust.stages.stored_places import load_analysed_places
from epiclust.stages.task import Task


def run(task: Task) -> None:
    settings, sample, places = task.settings, load_sample(task), load_analysed_places(task)
    (procedure, fits), evaluation = load_fits(task), task.read("evaluate", "evaluation")
    k, placed = evaluation["evidence"]["k"], places.placed
    outliers = task.load("evaluate", "partition")["outliers"][placed]
    if not outliers.any():
        return task.write("nearness", None)
    fixed = np.array([find(name, settings["fixed"]) is not None for name in evaluation["features"]])[sample.blocks]
    patterns = task.load("patterns", "patterns").get("patterns")
    if patterns is None or fixed.all():
        reason = f"it takes {FEWEST_PLACES} to {MOST_PLACES:,} places, and a feature that is not measured on the map"
        return task.write("nearness", {"tests": [], "skipped": reason})
    redrawn = replace(procedure, ks=(k,), options=procedure.options | fits[k].resample_options)

    def outliers_of(values: Floats) -> np.ndarray:
        x = sample.x.copy()
        x[placed] = values
        try:
            found = list(fit_around_strays(redrawn, x, sample.weights).values())
        except InputError:
            found = []
        if not found:
            return np.zeros(len(values), dtype=bool)
        return find_outliers(procedure, found[0].model, x, found[0].labels, settings["fence"]).flagged[placed]

    xy = places.xy[placed]
    to_layers = {name: distances(shapely.points(xy), places.layers[name]) for name in settings["layers"]}
    tests = compare_nearness(
        sample.x[placed], xy, patterns, to_layers, outliers, outliers_of, procedure.seed, settings["draws"], fixed
    )
    return task.write("nearness", {"tests": tests, "skipped": None})
