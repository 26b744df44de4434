import json
from dataclasses import replace

import numpy as np
import pandas as pd
import planted
import pytest

from epiclust.cluster.procedure import Procedure
from epiclust.evidence import refit
from epiclust.evidence.groups import look_for_groups
from epiclust.evidence.resampling import resample
from epiclust.evidence.sample import Sample
from epiclust.evidence.weighing import weigh
from epiclust.methods import METHODS
from epiclust.parallel import use_threads
from epiclust.parameters.fitting import Resampling, Weighing
from epiclust.pipeline.store import from_json, to_json
from epiclust.report.sections.verdict import explanation


def analysis(x, method="kmeans", ks=(2, 3, 4), weights=None, som=None, options=None, **design):
    if METHODS[method].needs == "scaled":
        x = (x - x.mean(axis=0)) / x.std(axis=0)
    procedure = Procedure(method, ks, options or {}, som)
    sample = Sample(np.ascontiguousarray(x), np.ones(len(x)) if weights is None else weights, **design)
    return procedure, sample, procedure.fit(sample.x, sample.weights)


def evidence(parts, shards=1, bootstraps=10, nulls=19, choose_by=None):
    procedure, sample, _ = parts
    test = look_for_groups(sample, METHODS[procedure.method].needs) if nulls else None
    asked = Resampling(bootstraps=bootstraps, nulls=nulls, shards=shards)
    others = [resample(*parts, replace(asked, shard=shard), test) for shard in reversed(range(1, shards))]
    stored = from_json(json.loads(json.dumps(to_json(others), allow_nan=False)))
    return weigh(*parts, Weighing(asked, choose_by), test=test, shards=stored)


@pytest.mark.parametrize(
    ("generate", "settings"),
    [
        (planted.well_separated, {}),
        (planted.one_feature, {}),
        (planted.small_cluster, {}),
        (planted.binary_classes, {}),
        (planted.well_separated, {"som": {}}),
        (planted.well_separated, {"method": "flexible"}),
        (planted.well_separated, {"method": "ward", "options": {"threshold": 20}}),
        (planted.well_separated, {"method": "gmm", "options": {"models": ["EEE"]}}),
        (planted.binary_classes, {"method": "latent_class", "ks": (1, 2, 3, 4)}),
        (planted.diet_classes, {"method": "two_part"}),
    ],
)
def test_planted_clusters_are_supported(generate, settings):
    x, truth = generate(1)
    found = evidence(analysis(x, **settings))
    assert (found.verdict, found.k, found.reproducible) == ("supported", truth.max() + 1, True)
    assert found.p <= 0.05


@pytest.mark.parametrize(
    ("generate", "method"),
    [
        (planted.correlated_normal, "kmeans"),
        (planted.skewed, "ward"),
        (planted.uniform, "kmeans"),
        (planted.correlated_flags, "latent_class"),
        (planted.zero_inflated_diets, "two_part"),
    ],
)
def test_a_continuum_gives_no_evidence(generate, method):
    found = evidence(analysis(generate(1)[0], method))
    assert found.verdict == "none"
    assert found.p > 0.05
    assert "no evidence at this sample size" in explanation(found)


@pytest.mark.parametrize(
    ("generate", "verdict"), [(planted.correlated_normal, "none"), (planted.well_separated, "supported")]
)
def test_copies_of_rows_are_not_clusters(generate, verdict):
    assert evidence(analysis(np.repeat(generate(0, n=80)[0], 10, axis=0))).verdict == verdict


def test_on_a_continuum_no_null_is_drawn_and_only_the_chosen_k_is_bootstrapped():
    found = evidence(analysis(planted.correlated_normal(1)[0]))
    assert not any(one.comparison for one in found.by_k.values())
    assert [k for k, one in found.by_k.items() if one.stability.mean is not None] == [found.k]
    assert all(one.replication for one in found.by_k.values())


def test_a_second_mode_beside_a_detection_limit_is_a_group():
    rng = np.random.default_rng(0)
    x = np.maximum(np.r_[rng.normal(0, 2.5, 1600), rng.normal(7, 1.2, 400)], 0)
    found = evidence(analysis(x[:, None]))
    assert (found.verdict, found.k) == ("supported", 2)


def test_same_for_any_shards_threads_and_row_order():
    x, _ = planted.well_separated(1, n=150, separation=3)
    rng = np.random.default_rng(0)
    columns = {"weights": rng.integers(3, size=150) * 1.0, "strata": np.arange(150) % 5}
    columns["units"] = rng.integers(3, size=150)
    procedure, sample, fits = analysis(x, **columns)
    with use_threads(1):
        expected = evidence((procedure, sample, fits))
    assert evidence((procedure, sample, fits), shards=4) == expected
    turned = Sample(sample.x[::-1].copy(), **{name: values[::-1].copy() for name, values in columns.items()})
    assert evidence((procedure, turned, procedure.fit(turned.x, turned.weights))) == expected


def test_clusters_that_are_sampling_units_are_less_certain_under_the_design():
    x, truth = planted.well_separated(2)
    free, designed = (evidence(analysis(x, ks=(4,), units=units), nulls=0) for units in (None, truth))
    assert designed.by_k[4].stability.mean < 0.9 < free.by_k[4].stability.mean


def test_large_data_are_sampled_and_say_so(monkeypatch):
    monkeypatch.setattr(refit, "MOST_ROWS", 300)
    found = evidence(analysis(planted.well_separated(1, n=1000)[0]))
    assert (found.verdict, found.k, found.rows_used) == ("supported", 3, 300)
    assert "sample of 300 rows" in explanation(found)


@pytest.mark.parametrize(("step", "verdict"), [(True, "supported"), (False, "none")])
def test_contiguous_regions_need_a_step_and_not_a_gradient(step, verdict):
    grid = np.arange(225).reshape(15, 15)
    neighbours = np.vstack([np.column_stack([g[:-1].ravel(), g[1:].ravel()]) for g in (grid, grid.T)])
    trend = 4.0 * (grid > 104) if step else grid / 25
    x = trend.reshape(-1, 1) + np.random.default_rng(0).normal(size=(225, 3))
    assert evidence(analysis(x, "ward", options={"neighbours": neighbours})).verdict == verdict


@pytest.mark.parametrize(("bootstraps", "nulls", "verdict"), [(0, 0, "untested"), (5, 0, "untested"), (0, 19, "weak")])
def test_without_evidence_nothing_is_supported(bootstraps, nulls, verdict):
    found = evidence(analysis(planted.well_separated(1)[0]), bootstraps=bootstraps, nulls=nulls)
    assert (found.verdict, found.k) == (verdict, 3)
    assert ("not gathered" if nulls else "not tested") in explanation(found)


@pytest.mark.parametrize(("shape", "ks"), [((5, 1), (1,)), ((5, 1), (1, 2, 5)), ((3, 2), (2,)), ((20, 90), (2, 3))])
@pytest.mark.parametrize(("method", "options"), [("kmeans", {}), ("ward", {"min_size": 1})])
def test_tiny_and_wide_data(shape, ks, method, options):
    found = evidence(analysis(np.random.default_rng(0).normal(size=shape), method, ks, options=options))
    assert found.verdict == ("untested" if ks == (1,) else "none")
    assert list(found.by_k) == list(ks)


def test_skewed_nutrients_are_a_continuum_and_smokers_are_not(data_dir):
    diet = pd.read_sas(data_dir / "nhanes/DR1TOT_J.xpt")
    nutrients = diet[["DR1TKCAL", "DR1TPROT", "DR1TVC", "DR1TCAFF", "DR1TALCO"]].dropna().round(6)
    assert evidence(analysis(nutrients.to_numpy()[:2000])).verdict == "none"
    cotinine = pd.read_sas(data_dir / "nhanes/COT_J.xpt")[["LBXCOT"]].dropna()
    found = evidence(analysis(np.log(cotinine.to_numpy()[:2000])))
    assert (found.verdict, found.k) == ("supported", 2)
