"""What each room may import, which decides what an edit reruns; and the table of methods."""

import json
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pytest

from epiclust import cluster
from epiclust.cluster.fit import BicRow, Scores
from epiclust.cluster.procedure import Procedure
from epiclust.methods import METHODS, Options
from epiclust.pipeline.fingerprints import imports_of

MAY_IMPORT = {"kernels": [], "kmeans": [], "trees": [], "som": [], "mixtures": ["kmeans"]}


@pytest.mark.parametrize("room", MAY_IMPORT)
def test_a_room_imports_only_kernels_and_what_is_shared(room):
    assert imports_of(f"epiclust.cluster.{room}") == (frozenset(), frozenset())
    for path in Path(cluster.__file__).with_name(room).glob("[a-z]*.py"):
        own, libraries = imports_of(f"epiclust.cluster.{room}.{path.stem}")
        assert {name.split(".")[1] for name in own if name.count(".") > 1} <= {"cluster"}, path
        rooms = {name.split(".")[2] for name in own if name.count(".") > 1} & set(MAY_IMPORT)
        assert rooms <= {room, "kernels", *MAY_IMPORT[room]}, path
        assert libraries <= {"numpy", "scipy", "numba", "llvmlite"}, path


@pytest.mark.parametrize("name", METHODS)
def test_a_methods_row_is_true_of_its_fits(name):
    method, rng = METHODS[name], np.random.default_rng(0)
    x = rng.poisson(rng.choice([2, 6, 12], (120, 1)), (120, 3)).astype(float)
    fit, weighted = (Procedure(name, (3,)).fit(x, weights)[3] for weights in (np.ones(120), rng.lognormal(size=120)))
    assert method.is_tree == (fit.tree is not None)
    assert method.has_likelihood == ("bic" in fit.scores)
    assert (method.model_sentence is not None) == ("model" in fit.scores)
    assert method.uses_weights == (fit.scores != weighted.scores or not np.array_equal(fit.tree, weighted.tree))
    assert {*method.options, *fit.resample_options} <= set(Options.__annotations__)
    assert set(fit.scores) <= set(get_type_hints(Scores))
    assert all(set(row) == set(get_type_hints(BicRow)) for row in fit.scores.get("table", []))
    assert json.loads(json.dumps([fit.scores, fit.resample_options])) == [fit.scores, fit.resample_options]
