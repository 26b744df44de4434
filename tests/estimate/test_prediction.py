import numpy as np
import pytest
from fixtures.outcomes.sample import ANSWERS, BY_AGE, BY_YEARS, COHORT
from sklearn.metrics import roc_auc_score

from epiclust.estimate.concordance import concordant_pairs
from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.prediction import Measure, Predictors, added_value
from epiclust.estimate.survey import Design

COVARIATES, CLUSTERS, FEATURES, BOTH = Predictors
N = 2000
RNG = np.random.default_rng(0)
X, AGE, WEIGHTS = RNG.normal(size=(N, 3)), RNG.normal(size=(N, 1)), RNG.uniform(1, 3, N)
UNITS = RNG.integers(40, size=N)
DESIGN = Design(WEIGHTS, UNITS // 2, UNITS, np.arange(N))
measures = pytest.mark.parametrize("measure", Measure)


def outcome(measure, signal, rows=slice(None)):
    rng, signal = np.random.default_rng(1), signal + AGE[:, 0] / 2
    if measure == Measure.C_INDEX:
        death = rng.exponential(np.exp(-signal))
        return FollowUp(np.minimum(death, 1)[rows], (death < 1).astype(float)[rows])
    y = signal + rng.normal(size=N)
    return (y if measure == Measure.R_SQUARED else (y > 0.5).astype(float))[rows]


@pytest.mark.parametrize(
    ("key", "follow_up", "scores"),
    [("concordance", BY_YEARS, COHORT["age"].round()), ("concordance_by_age", BY_AGE, COHORT["group"])],
)
def test_concordance_equals_rs(key, follow_up, scores):
    rows = COHORT["years"] > 0
    concordant, comparable = concordant_pairs(follow_up.take(rows).ranked(), scores[rows], COHORT["weight"][rows])
    assert concordant.sum() / comparable.sum() == pytest.approx(ANSWERS["none"][key])


def test_concordance_at_one_time_is_the_auc():
    y, scores = outcome(Measure.AUC, X[:, 0]), X[:, 0].round(1)
    concordant, comparable = concordant_pairs(FollowUp(np.zeros(N), y).ranked(), scores, WEIGHTS)
    assert concordant.sum() / comparable.sum() == pytest.approx(roc_auc_score(y, scores, sample_weight=WEIGHTS))


@measures
def test_clusters_cut_from_a_gradient_lose_to_the_features(measure):
    found = added_value(DESIGN, outcome(measure, X[:, 0]), (X[:, 0] > 0).astype(int), X, covariates=AGE)
    assert found.measure == measure
    assert found.gains[CLUSTERS, COVARIATES].low > 0 > found.gains[CLUSTERS, FEATURES].high
    assert abs(found.gains[BOTH, FEATURES].estimate) < 0.003
    if measure == Measure.R_SQUARED:
        assert found.performance[FEATURES].low < 1.25 / 2.25 < found.performance[FEATURES].high


@measures
def test_clusters_that_hold_an_interaction_beat_the_features(measure):
    groups = (X[:, 0] * X[:, 1] > 0).astype(int)
    found = added_value(DESIGN, outcome(measure, groups), groups, X, covariates=AGE)
    assert found.gains[CLUSTERS, FEATURES].low > 0
    assert found.gains[BOTH, FEATURES].low > 0


@measures
def test_many_idle_features_cost_little_and_no_predictor_is_chance(measure):
    noise = np.random.default_rng(2).normal(size=(N, 100))
    found = added_value(DESIGN, outcome(measure, 0), UNITS % 3, noise, covariates=AGE)
    assert -0.01 < found.gains[FEATURES, COVARIATES].estimate < 0.005
    empty = added_value(DESIGN, outcome(measure, 0), UNITS % 3, X).performance[COVARIATES]
    assert empty.estimate == pytest.approx(0 if measure == Measure.R_SQUARED else 0.5, abs=1e-6)


@measures
@pytest.mark.parametrize("has_units", [True, False])
def test_the_order_of_rows_and_the_codes_of_units_do_not_matter(measure, has_units):
    gains = []
    for rows, units in ((np.arange(N), UNITS), (np.random.default_rng(3).permutation(N), 99 - UNITS)):
        design = Design(WEIGHTS[rows], None, units[rows] if has_units else None, np.arange(N))
        found = added_value(design, outcome(measure, X[:, 0], rows), (X[rows, 0] > 0).astype(int), X[rows])
        gains.append([(gain.estimate, gain.se) for gain in found.gains.values()])
    np.testing.assert_allclose(*gains, atol=1e-9)


def test_a_unit_is_never_used_to_predict_itself():
    y = np.random.default_rng(4).normal(size=40)[UNITS]
    assert added_value(DESIGN, y, UNITS, X).performance[CLUSTERS].estimate < 0.1


def test_few_events_give_nothing():
    found = added_value(DESIGN, (np.arange(N) < 19).astype(float), UNITS % 3, X)
    assert not found.gains
    assert found.counts.events.sum() == 19
