import numpy as np
import pytest
from fixtures.survey.sample import ANALYSED, ANSWERS, GROUPS, design

from epiclust.errors import InputError
from epiclust.estimate.contrasts import compare_groups

AGE, ILL, AMOUNT = ANALYSED["age"][:, None], ANALYSED["ill"], ANALYSED["amount"]
logarithmic = pytest.mark.parametrize("measure", ["ratio", "odds_ratio"])


def contrasts(y, covariates, measure, groups=GROUPS, name="full"):
    found = compare_groups(design(name), np.asarray(y, float), groups, 0, covariates=covariates, measure=measure)
    return np.column_stack([found.estimate, found.low, found.high, found.p])[1:]


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio"])
def test_equals_svyglm(name, measure):
    ours = contrasts(ILL if measure == "odds_ratio" else AMOUNT, AGE, measure, name=name)
    if measure != "difference":
        ours[:, :3] = np.log(ours[:, :3])
    np.testing.assert_allclose(ours, ANSWERS[name][measure], atol=1e-6)


@logarithmic
def test_a_group_without_events_has_no_estimate_and_spoils_no_other(measure):
    ours = contrasts(np.where(GROUPS == 2, 0, ILL), AGE, measure)
    without = contrasts(np.where(GROUPS == 2, np.nan, ILL), AGE, measure)
    assert np.isnan([ours[1], without[1]]).all()
    assert ours[0, 0] == pytest.approx(without[0, 0])
    assert np.isnan(contrasts(np.where(GROUPS == 0, 0, ILL), AGE, measure)).all()


@logarithmic
def test_a_covariate_level_without_events_is_set_aside(measure):
    level = np.arange(len(ILL)) % 9 == 0
    ours = contrasts(np.where(level, 0, ILL), np.column_stack([AGE, level]), measure)
    assert ours[:, 0] == pytest.approx(contrasts(np.where(level, np.nan, ILL), AGE, measure)[:, 0])


def test_complete_separation_gives_nothing():
    assert np.isnan(contrasts(AGE[:, 0] > 50, AGE, "odds_ratio")).all()


def test_collinear_covariates():
    plain = contrasts(AMOUNT, AGE, "difference")
    repeated = np.column_stack([AGE, 1e12 + 2 * AGE, np.full(len(AGE), 0.1)])
    assert contrasts(AMOUNT, repeated, "difference") == pytest.approx(plain)
    confounded = contrasts(AMOUNT, np.column_stack([AGE, GROUPS == 2]), "difference")
    assert confounded[0] == pytest.approx(plain[0])
    assert np.isnan(confounded[1]).all()


def test_one_row_or_no_scatter_gives_no_interval():
    alone = contrasts(AMOUNT, None, "difference", np.r_[3, GROUPS[1:]])[2]
    assert np.isnan(alone).tolist() == [False, True, True, True]
    assert np.isnan(contrasts(GROUPS * 0.1, None, "difference")[:, 1:]).all()


def test_an_outcome_out_of_range_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        contrasts(ILL + 1, None, "odds_ratio")
