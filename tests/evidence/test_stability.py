import json
from pathlib import Path

import numpy as np
import pytest

from epiclust.cluster.fit import Fit
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.sample import Sample
from epiclust.evidence.stability import Bootstrap, best_jaccard, summarise
from epiclust.evidence.weighing import weigh
from epiclust.parameters.fitting import Resampling, Weighing

FIXTURE = Path(__file__).parents[1] / "fixtures/clusterboot/stability.json"


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_agrees_with_clusterboot(method):
    answers = json.loads(FIXTURE.read_text())
    x, expected = np.array(answers["x"]), answers[method]
    procedure, sample = Procedure(method, (4,)), Sample(x, np.ones(len(x)))
    fits = {4: Fit(np.array(expected["labels"]), {})}
    found = weigh(procedure, sample, fits, Weighing(Resampling(bootstraps=600, nulls=0))).by_k[4].stability
    # About three standard errors of the difference between 600 resamples and R's 1,000.
    assert found.jaccard == pytest.approx(expected["jaccard"], abs=0.04)
    assert found.dissolved == pytest.approx(expected["dissolved"], abs=0.075)


def test_jaccard_by_hand():
    original, resampled = np.array([0, 0, 0, 1, 1, -1, 3]), np.array([1, 1, 0, 0, 0, 1, -1])
    weights = np.array([2.0, 1, 1, 1, 1, 1, 1])
    assert best_jaccard(original, resampled, weights, 5) == pytest.approx([3 / 5, 2 / 3, None, 0, None])


def test_a_cluster_is_averaged_over_the_resamples_that_hold_it():
    found = summarise([[1.0, None], [0.5, 0.9]], 2)
    assert (found.mean, found.least, found.jaccard, found.dissolved) == (0.825, 0.75, [0.75, 0.9], [0.5, 0])


def test_design_bootstrap_has_the_variance_of_a_stratified_total():
    rng = np.random.default_rng(0)
    strata, units = np.repeat(np.arange(4), 30), np.tile(np.repeat(np.arange(3), 10), 4)
    values = rng.normal(size=120) + np.repeat(rng.normal(size=12), 10)
    bootstrap = Bootstrap(120, strata, units)
    counts = np.array([bootstrap.counts(rng) for _ in range(4000)])
    assert np.ptp(counts.reshape(-1, 12, 10), axis=2).max() == 0
    assert counts.reshape(-1, 4, 30).sum(axis=2) == pytest.approx(30)
    expected = 3 * values.reshape(4, 3, 10).sum(axis=2).var(axis=1, ddof=1).sum()
    assert (counts @ values).var() == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("strata", [np.arange(20) // 4, np.zeros(20, dtype=int)])
def test_strata_of_one_unit_still_vary(strata):
    bootstrap = Bootstrap(20, strata, np.zeros(20, dtype=int))
    assert (bootstrap.counts(np.random.default_rng(0)) == 0).any()
