from dataclasses import replace

import numpy as np
import pytest
from fixtures.outcomes.sample import BY_AGE, COHORT, DESIGNS, GROUPS, STEPMIX, columns
from numpy.testing import assert_allclose

from epiclust.estimate.contrasts import compare_groups
from epiclust.estimate.cox import fit_cox
from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.inference import Status
from epiclust.estimate.survey import Design
from epiclust.estimate.three_step import Membership, corrected_contrasts, corrected_hazard_ratios, corrected_means

POSTERIORS, SIMPLE = np.array(STEPMIX["posteriors"]), Design.simple(300)
MEMBERSHIP = Membership.of(SIMPLE, POSTERIORS)
AMOUNT, ILL = (np.array(STEPMIX[family]["y"], dtype=float) for family in ("gaussian_unit", "binary"))


@pytest.mark.parametrize(("family", "y"), [("gaussian_unit", AMOUNT), ("binary", ILL)])
def test_means_equal_stepmix(family, y):
    means = np.array(STEPMIX[family]["means"])
    assert_allclose(corrected_means(SIMPLE, y, MEMBERSHIP).mean, means, atol=1e-6)
    differences = corrected_contrasts(SIMPLE, y, MEMBERSHIP, 0, measure="difference")
    assert_allclose(differences.estimate, means - means[0], atol=1e-6)


def test_ratios_follow_from_stepmixs_shares():
    shares = np.array(STEPMIX["binary"]["means"])
    for measure, scale in (("ratio", shares), ("odds_ratio", shares / (1 - shares))):
        found = corrected_contrasts(SIMPLE, ILL, MEMBERSHIP, 0, measure=measure)
        assert_allclose(found.estimate, scale / scale[0], atol=1e-6)


def test_a_weight_is_the_same_as_repeating_a_row_within_its_unit():
    weights = np.arange(300) % 3 + 1
    rows = np.repeat(np.arange(300), weights)
    weighted = Design(weights.astype(float), None, None, np.arange(300))
    repeated = Design(np.ones(len(rows)), None, rows, np.arange(len(rows)))
    one = corrected_means(weighted, AMOUNT, Membership.of(weighted, POSTERIORS))
    other = corrected_means(repeated, AMOUNT[rows], Membership.of(repeated, POSTERIORS[rows]))
    assert_allclose([one.mean, one.se], [other.mean, other.se])


def test_certain_classes_need_no_correction():
    design, covariates = DESIGNS["full"], columns("female")
    certain = Membership.of(design, np.eye(3)[GROUPS])
    pairs = [
        (
            corrected_hazard_ratios(design, BY_AGE, certain, 0, covariates=covariates),
            fit_cox(design, BY_AGE, GROUPS, 0, covariates=covariates).hazard_ratios,
        ),
        (
            corrected_contrasts(design, COHORT["dead"], certain, 0, measure="ratio", covariates=covariates),
            compare_groups(design, COHORT["dead"], GROUPS, 0, measure="ratio", covariates=covariates),
        ),
    ]
    for corrected, plain in pairs:
        assert_allclose([corrected.estimate, corrected.low], [plain.estimate, plain.low])


def test_the_correction_recovers_a_hazard_ratio_that_the_likeliest_class_misses():
    rng, design = np.random.default_rng(0), Design.simple(20_000)
    classes = rng.integers(2, size=20_000)
    second = 1 / (1 + np.exp(-2 * rng.normal(2 * classes - 1)))
    membership = Membership.of(design, np.column_stack([1 - second, second]))
    follow_up = FollowUp(rng.exponential(1 / 3.0**classes), np.ones(20_000))
    corrected = corrected_hazard_ratios(design, follow_up, membership, 0)
    assert 2.7 < corrected.low[1] < 3 < corrected.high[1] < 3.3
    assert fit_cox(design, follow_up, membership.assigned, 0).hazard_ratios.high[1] < 2.2


def test_a_class_without_events_has_no_ratio():
    ill = ILL * (MEMBERSHIP.assigned != 1)
    for found in (
        corrected_contrasts(SIMPLE, ill, MEMBERSHIP, 0, measure="ratio"),
        corrected_hazard_ratios(SIMPLE, FollowUp(np.abs(AMOUNT), ill), MEMBERSHIP, 0),
    ):
        assert found.status == (Status.REFERENCE, Status.NO_EVENTS, Status.ESTIMATED)
    assert np.isnan(corrected_means(SIMPLE, ill, MEMBERSHIP).mean[1])


def test_a_class_that_is_nobodys_likeliest_gives_nothing():
    membership = Membership.of(SIMPLE, np.column_stack([0.9 * POSTERIORS, np.full(300, 0.1)]))
    follow_up = FollowUp(np.abs(AMOUNT), ILL)
    assert membership.weights is None
    assert np.isnan(corrected_means(SIMPLE, AMOUNT, membership).mean).all()
    assert np.isnan(corrected_contrasts(SIMPLE, AMOUNT, membership, 0, measure="difference").estimate).all()
    assert np.isnan(corrected_hazard_ratios(SIMPLE, follow_up, membership, 0).estimate).all()
    assert np.isnan(corrected_hazard_ratios(SIMPLE, replace(follow_up, time=ILL * np.nan), MEMBERSHIP, 0).p).all()
