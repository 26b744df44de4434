from dataclasses import replace

import numpy as np
import pytest
from fixtures.outcomes.sample import ANSWERS, BY_AGE, BY_YEARS, COHORT, DESIGNS, GROUPS
from numpy.testing import assert_allclose

from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.survival import event_rates, kaplan_meier

TIMES = np.array([0.55, 2, 5, 9])


@pytest.mark.parametrize("design", ["full", "weights"])
@pytest.mark.parametrize(
    ("key", "follow_up", "times"), [("curves", BY_YEARS, TIMES), ("curves_by_age", BY_AGE, np.array([60, 65, 70]))]
)
def test_weighted_curves_equal_survfit_with_its_influence_in_the_design(design, key, follow_up, times):
    curves = kaplan_meier(DESIGNS[design], follow_up, GROUPS, times, since=0)
    assert_allclose(curves.survival, [group["surv"] for group in ANSWERS[design][key]], atol=1e-8)
    se = np.array([group["se"] for group in ANSWERS[design][key]])
    assert_allclose(curves.se, np.where(se > 0, se, np.nan), atol=1e-8)


def test_plain_curves_equal_survfit():
    curves = kaplan_meier(None, BY_YEARS, GROUPS, TIMES)
    answer = {key: np.array(values, dtype=float).reshape(3, -1) for key, values in ANSWERS["none"]["curves"].items()}
    assert_allclose(curves.survival, answer["surv"], atol=1e-8)
    falling = curves.survival < 1
    for ours, key in ((curves.se, "std.err"), (curves.low, "lower"), (curves.high, "upper")):
        assert_allclose(ours[falling], answer[key][falling], atol=1e-8)
    assert (curves.at_risk == answer["n.risk"]).all()
    assert (curves.events == answer["n.event"].cumsum(axis=1)).all()


def test_a_curve_ends_with_its_follow_up_unless_all_have_failed():
    follow_up = FollowUp(np.array([1.0, 2, 1, 2]), np.array([1.0, 0, 1, 1]))
    curves = kaplan_meier(None, follow_up, np.array([0, 0, 1, 1]), np.array([0, 2, 3]))
    assert_allclose(curves.survival, [[1, 0.5, np.nan], [1, 0, 0]])
    assert curves.at_risk.tolist() == [[2, 1, 0]] * 2


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("follow_up", [BY_YEARS, BY_AGE])
def test_rates_equal_r(design, follow_up):
    rates, answer = event_rates(DESIGNS[design], follow_up, GROUPS), ANSWERS[design]["rates"]
    answer = np.array(list(answer.values()) if design == "none" else answer)
    # A row that leaves as it enters counts only when there is no entry.
    same = rates.counts.rows == np.bincount(GROUPS[np.isfinite(COHORT["years"])])
    assert same.any()
    assert_allclose(np.transpose([rates.rate, rates.low, rates.high])[same], answer[same], atol=1e-8)


@pytest.mark.parametrize("design", DESIGNS)
def test_groups_without_events_or_rows(design):
    time = np.where(GROUPS == 2, np.nan, BY_YEARS.time)
    follow_up = FollowUp(time, BY_YEARS.event * (GROUPS != 1))
    assert_allclose(event_rates(DESIGNS[design], follow_up, GROUPS).rate[1:], [0, np.nan])
    assert_allclose(kaplan_meier(DESIGNS[design], follow_up, GROUPS, TIMES).survival[1:, 0], [1, np.nan])
    assert (kaplan_meier(DESIGNS[design], replace(BY_YEARS, event=GROUPS * 0.0), GROUPS, TIMES).survival == 1).all()
    nobody = replace(BY_YEARS, event=GROUPS * np.nan)
    assert np.isnan(kaplan_meier(DESIGNS[design], nobody, GROUPS, TIMES).survival).all()
    assert np.isnan(event_rates(DESIGNS[design], nobody, GROUPS).rate).all()
