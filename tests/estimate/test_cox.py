from dataclasses import replace

import cohorts
import numpy as np
import pytest
from fixtures.outcomes.sample import ANSWERS, BY_AGE, BY_YEARS, COHORT, DESIGNS, GROUPS, columns
from numpy.testing import assert_allclose

from epiclust.errors import InputError
from epiclust.estimate.cox import fit_cox
from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.inference import Status, joint_test

MODELS = {
    "crude": (BY_YEARS, None),
    "adjusted": (BY_YEARS, columns("age", "female")),
    "by_age": (BY_AGE, columns("female")),
}
AGE, DEAD = columns("age"), COHORT["dead"]


def assert_equals_r(model, answer):
    ratios = model.hazard_ratios
    assert_allclose(np.log(ratios.estimate[1:]), answer["coef"], atol=1e-7)
    assert_allclose(ratios.se[1:], answer["se"], atol=1e-7)
    assert_allclose([ratios.test.chi_square, ratios.test.p], answer["test"], rtol=1e-6, atol=1e-9)
    assert ratios.freedom == answer.get("df", np.inf)
    if "zph" in answer:
        tests = [[test.chi_square, test.p] for test in (model.proportional_groups, model.proportional_overall)]
        assert_allclose(tests, answer["zph"], rtol=1e-6, atol=1e-9)


def ratios(follow_up=BY_YEARS, groups=GROUPS, covariates=AGE, design="full"):
    return fit_cox(DESIGNS[design], follow_up, groups, 0, covariates=covariates).hazard_ratios


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("model", MODELS)
def test_equals_svycoxph_and_coxph(design, model):
    follow_up, covariates = MODELS[model]
    assert_equals_r(fit_cox(DESIGNS[design], follow_up, GROUPS, 0, covariates=covariates), ANSWERS[design][model])


@pytest.mark.parametrize("model", ["adjusted", "by_age", "plain"])
def test_equals_r_on_nhanes(data_dir, model):
    table = cohorts.nhanes(data_dir)
    by_age = model == "by_age"
    design = None if model == "plain" else cohorts.design_of(table)
    covariates = table[["female", "income"] if by_age else cohorts.COVARIATES].to_numpy()
    follow_up = cohorts.follow_up_of(table, by_age=by_age)
    fitted = fit_cox(design, follow_up, table["group"].to_numpy(), 0, covariates=covariates)
    assert_equals_r(fitted, ANSWERS["nhanes"][model])


@pytest.mark.parametrize("design", ["full", "weights"])
def test_proportional_hazards_under_a_design_equals_the_score_test_on_split_follow_up(design):
    model = fit_cox(DESIGNS[design], BY_YEARS, GROUPS, 0, covariates=columns("age", "female"))
    found = [model.proportional_groups.chi_square, model.proportional_overall.chi_square]
    assert_allclose(found, ANSWERS[design]["trends"], rtol=1e-6)


def test_counts_are_of_the_rows_used():
    counts = ratios(BY_AGE, covariates=columns("female")).counts
    used = (COHORT["years"] > 0) & ~np.isnan(COHORT["female"])
    assert (counts.used == used).all()
    assert counts.events.tolist() == [DEAD[used & (group == GROUPS)].sum() for group in range(3)]


@pytest.mark.parametrize("follow_up", [BY_YEARS, BY_AGE])
@pytest.mark.parametrize("design", DESIGNS)
def test_a_group_without_events_spoils_no_other(follow_up, design):
    found = ratios(replace(follow_up, event=DEAD * (GROUPS != 1)), design=design)
    without = ratios(follow_up, np.where(GROUPS == 1, -1, GROUPS), design=design)
    assert found.status == (Status.REFERENCE, Status.NO_EVENTS, Status.ESTIMATED)
    assert without.status[1] == Status.NO_ROWS
    assert_allclose([found.estimate, found.se], [without.estimate, without.se], rtol=1e-7)
    assert found.test.terms == 1


def test_a_reference_without_events_is_replaced():
    found = ratios(replace(BY_YEARS, event=DEAD * (GROUPS != 0)))
    assert found.status == (Status.NO_EVENTS, Status.REFERENCE, Status.ESTIMATED)
    assert found.reference == 1


def test_no_events_or_no_rows_at_all():
    assert set(ratios(replace(BY_YEARS, event=DEAD * 0)).status) == {Status.NO_EVENTS}
    assert set(ratios(replace(BY_YEARS, event=DEAD * np.nan)).status) == {Status.NO_ROWS}


def test_a_group_that_fails_before_any_other_has_no_ratio():
    found = ratios(replace(BY_YEARS, time=BY_YEARS.time + 20 * (GROUPS != 2)), covariates=None)
    assert found.status[2] == Status.UNDETERMINED
    assert_allclose(found.estimate[:2], ratios(groups=np.where(GROUPS == 2, -1, GROUPS), covariates=None).estimate)
    assert np.isnan(found.estimate[2])


def test_a_covariate_level_without_events_is_set_aside():
    level = np.arange(len(DEAD)) % 9 == 0
    found = ratios(replace(BY_YEARS, event=DEAD * ~level), covariates=np.column_stack([AGE, level]))
    assert_allclose(found.estimate, ratios(groups=np.where(level, -1, GROUPS)).estimate)


def test_a_covariate_that_orders_the_events_gives_nothing():
    time = np.arange(1.0, len(DEAD) + 1)
    assert np.isnan(ratios(FollowUp(time, DEAD), covariates=time[:, None]).estimate[1:]).all()


def test_collinear_covariates():
    repeated = np.column_stack([AGE, 1e6 + 2 * AGE, np.full(len(AGE), 0.1)])
    assert_allclose(ratios(covariates=repeated).se, ratios().se)
    assert ratios(covariates=np.column_stack([AGE, GROUPS == 2])).status[1:] == (Status.ESTIMATED, Status.UNDETERMINED)


def test_a_group_within_one_unit_has_no_interval():
    unit = (COHORT["stratum"] == 1) & (COHORT["unit"] == 1)
    assert ratios(groups=np.where(unit, 3, GROUPS)).status[3] == Status.NO_VARIANCE


def test_events_at_one_time_have_no_check_of_proportional_hazards():
    model = fit_cox(None, FollowUp(np.ones(len(DEAD)), DEAD), GROUPS, 0)
    assert np.isfinite(model.hazard_ratios.p[1:]).all()
    assert np.isnan(model.proportional_groups.p)


def test_the_adjusted_test_is_hotellings():
    sample = np.random.default_rng(0).normal(size=(4000, 10, 4))
    tests = [joint_test(units.mean(axis=0), np.cov(units.T) / 10, 9) for units in sample]
    assert np.mean([test.adjusted_p < 0.05 for test in tests]) == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(
    ("values", "message"),
    [(([1], [2]), "0 or 1"), (([-1], [1]), "negative"), (([5], [1], [60]), "before it begins")],
)
def test_impossible_follow_up_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        FollowUp(*np.array(values, dtype=float))
