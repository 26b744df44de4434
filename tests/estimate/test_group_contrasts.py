import numpy as np
import pytest
from fixtures.outcomes.sample import ANSWERS, COHORT, DESIGNS, GROUPS, columns
from fixtures.survey import sample as survey
from numpy.testing import assert_allclose

from epiclust.estimate.contrasts import compare_groups
from epiclust.estimate.inference import Status
from epiclust.estimate.multinomial import compare_categories
from epiclust.estimate.quantiles import estimate_quantiles
from epiclust.estimate.survey import Design

AGE, HEALTH = columns("age"), np.nan_to_num(COHORT["health"], nan=-1).astype(int)
designs = pytest.mark.parametrize("design", ["full", "weights"])


@designs
@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio"])
def test_the_global_test_equals_regtermtest(design, measure):
    y = COHORT["dead" if measure == "odds_ratio" else "amount"]
    test = compare_groups(DESIGNS[design], y, GROUPS, 1, measure=measure, covariates=AGE).test
    assert_allclose([test.chi_square / test.terms, test.p], ANSWERS[design][measure], rtol=1e-6, atol=1e-9)


@designs
def test_categories_equal_conditional_logistic_regression(design):
    found = compare_categories(DESIGNS[design], HEALTH, GROUPS, 0, base=0, covariates=AGE)
    answer = ANSWERS[design]["multinomial"]
    assert_allclose(np.log([one.estimate[1:] for one in found.odds_ratios.values()]).ravel(), answer["coef"], atol=1e-7)
    assert_allclose(np.ravel([one.se[1:] for one in found.odds_ratios.values()]), answer["se"], atol=1e-7)
    assert found.test.chi_square == pytest.approx(answer["chi_square"])
    assert compare_categories(DESIGNS[design], HEALTH, GROUPS, 2, base=1, covariates=AGE).test.p == pytest.approx(
        found.test.p
    )


def test_an_empty_cell_spoils_no_other():
    health = np.where((GROUPS == 2) & (HEALTH == 0), 1, HEALTH)
    found = compare_categories(DESIGNS["full"], health, GROUPS, 0)
    assert found.base == 1
    assert found.odds_ratios[0].status[2] == Status.NO_EVENTS
    cells = np.array([[COHORT["weight"][(g == GROUPS) & (health == h)].sum() for h in range(3)] for g in range(3)])
    odds = np.where(cells > 0, cells, np.nan) / cells[:, [1]]
    assert_allclose([found.odds_ratios[level].estimate for level in (0, 2)], (odds / odds[0]).T[[0, 2]])
    assert found.test.terms == 3


def test_one_category_or_no_rows_gives_no_test():
    for categories in (HEALTH * 0, HEALTH * 0 - 1, HEALTH * 0 + 1):
        assert np.isnan(compare_categories(DESIGNS["full"], categories, GROUPS, 0).test.p)
    assert np.isnan(compare_groups(DESIGNS["full"], GROUPS * np.nan, GROUPS, 0, measure="ratio").test.p)


@designs
def test_quartiles_equal_svyquantile(design):
    found = estimate_quantiles(DESIGNS[design], COHORT["amount"], GROUPS)
    answer = np.array(ANSWERS[design]["quartiles"], dtype=float)
    assert_allclose(np.stack([found.value, found.low, found.high, found.se], axis=2), answer, atol=1e-8)


def test_quartiles_with_equal_weights_and_an_empty_group():
    design = Design(np.full(41, 0.1), None, None, np.arange(41))
    found = estimate_quantiles(design, np.r_[np.arange(1.0, 41), np.nan], np.r_[np.zeros(40, dtype=int), 1])
    assert_allclose(found.value, [[10, 20, 30], [np.nan] * 3])


@pytest.mark.parametrize("name", survey.ANSWERS)
@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio"])
def test_contrasts_equal_svyglm(name, measure):
    y, age = survey.ANALYSED["ill" if measure == "odds_ratio" else "amount"], survey.ANALYSED["age"][:, None]
    found = compare_groups(survey.design(name), y, survey.GROUPS, 0, measure=measure, covariates=age)
    bounds = np.array([found.estimate, found.low, found.high])
    ours = np.column_stack([*(bounds if measure == "difference" else np.log(bounds)), found.p])
    assert_allclose(ours[1:], survey.ANSWERS[name][measure], atol=1e-6)


@pytest.mark.parametrize("measure", ["ratio", "odds_ratio"])
def test_rows_that_are_predicted_perfectly_are_set_aside(measure):
    level = np.arange(len(GROUPS)) % 9 == 0
    aside, covariates = level | (GROUPS == 2), np.column_stack([AGE, level])
    found = compare_groups(DESIGNS["full"], COHORT["dead"] * ~aside, GROUPS, 0, measure=measure, covariates=covariates)
    without = np.where(aside, np.nan, COHORT["dead"])
    expected = compare_groups(DESIGNS["full"], without, GROUPS, 0, measure=measure, covariates=AGE)
    assert_allclose([found.estimate, found.se], [expected.estimate, expected.se])
    assert found.status[2] == Status.NO_EVENTS


def test_complete_separation_or_no_scatter_gives_no_interval():
    old = (AGE[:, 0] > 60).astype(float)
    assert np.isnan(compare_groups(DESIGNS["full"], old, GROUPS, 0, measure="odds_ratio", covariates=AGE).p).all()
    exact = compare_groups(DESIGNS["full"], GROUPS * 0.1, GROUPS, 0, measure="difference")
    assert exact.status[1:] == (Status.NO_VARIANCE,) * 2
