import numpy as np
import pytest
from scipy.stats import rankdata, zscore
from sklearn.impute import KNNImputer

from epiclust.errors import InputError
from epiclust.parameters.preparing import Coding, FeatureCoding
from epiclust.prepare.coding import Coder, Feature, apply_coding, root_helps
from epiclust.prepare.imputation import fit_imputer, impute
from epiclust.prepare.iotf import weight_class
from epiclust.settings import variables as settings_of

SKEWED = np.random.default_rng(0).lognormal(size=(200, 1)).round(1) + 0.1


def code(values, weights=None, variables=None, needs="scaled", **settings):
    values = np.asarray(values, dtype=float).reshape(len(values), -1)
    coding = Coding(**settings_of.Coding(**settings).model_dump())
    features = [
        Feature(name, own=FeatureCoding(**(variables or {}).get(name, {}))) for name in "abcd"[: values.shape[1]]
    ]
    codes = Coder(coding, needs, features).fit(values, np.ones(len(values)) if weights is None else weights)
    return apply_coding(values, codes)[0], codes


@pytest.mark.parametrize(
    ("transform", "function"),
    [
        ("none", np.copy),
        ("log", np.log),
        ("sqrt_if_skewed", np.sqrt),
        ("rank", lambda x: rankdata(x, axis=0)),
    ],
)
def test_transforms_and_scales(transform, function):
    expected = function(SKEWED)
    np.testing.assert_allclose(code(SKEWED, transform=transform)[0], zscore(expected), atol=1e-12)
    np.testing.assert_allclose(
        code(SKEWED, transform=transform, scale="range")[0],
        (expected - expected.min()) / np.ptp(expected),
        atol=1e-12,
    )


def test_the_root_needs_a_mode_at_one_end():
    assert not root_helps(np.random.default_rng(0).gamma(9, size=2000))


def test_small_differences_between_large_values_survive():
    np.testing.assert_allclose(code(1e12 + SKEWED)[0], zscore(SKEWED), atol=1e-3)


def test_risk_cuts_never_split_equal_values():
    values = [0] * 50 + [1] * 25 + [2] * 15 + [3] * 10
    flags, (high,) = code(values, scale="risk")
    assert (high["cut"], high["share"], flags.sum()) == (2, 0.25, 25)
    assert code(values, variables={"a": {"risk": "low"}}, scale="risk")[1][0]["share"] == 0.5
    assert code(values, variables={"a": {"risk": ["1", "3"]}}, scale="risk")[0].sum() == 35


@pytest.mark.parametrize("settings", [{"scale": "risk"}, {"transform": "rank"}, {}])
def test_whole_weights_equal_repeated_rows(settings):
    weights = np.random.default_rng(1).integers(1, 5, len(SKEWED))
    np.testing.assert_allclose(
        code(SKEWED, weights * 1.0, **settings)[0].repeat(weights, axis=0),
        code(SKEWED.repeat(weights, axis=0), **settings)[0],
        atol=1e-12,
    )


def test_a_category_weighs_as_one_variable_and_domains_alike():
    values = np.column_stack([np.arange(60) % 4, np.random.default_rng(0).normal(size=(60, 3))])
    variables = {"a": {"unordered": True}} | {name: {"domain": "diet"} for name in "bcd"}
    variances = code(values, variables=variables, equal_domains=True)[0].var(axis=0)
    assert len(variances) == 7
    assert variances[:4].sum() == pytest.approx(variances[4:].sum())


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([2, 2, 2], {}, "one value"),
        ([0, 1, 2], {"transform": "log"}, "`sqrt` or `log1p`"),
        (SKEWED, {"needs": "categories"}, "`coding: risk`"),
        ([-1, 0, 1], {"needs": "amounts"}, "not an amount"),
    ],
)
def test_what_cannot_be_coded_is_named(values, settings, message):
    with pytest.raises(InputError, match=f"Feature 'a'.*{message}"):
        code(values, **settings)


@pytest.mark.parametrize("width", [5, 12])
def test_nearest_imputation_equals_scikit_learns_in_any_row_order(width):
    rng = np.random.default_rng(width)
    values = rng.normal(size=(700, width))
    values[:, 2:][rng.random((700, width - 2)) < 0.2] = np.nan

    def filled(rows):
        return impute(rows, fit_imputer(rows, np.zeros(width, bool), "nearest", standardise=False), 10)

    np.testing.assert_allclose(filled(values), KNNImputer(n_neighbors=10).fit_transform(values), atol=1e-12)
    order = rng.permutation(700)
    np.testing.assert_array_equal(filled(values.round()[order]), filled(values.round())[order])


def test_categories_are_filled_with_a_category():
    values = np.array([[1, 0.0], [3, 0.1], [3, 0.2], [np.nan, 0.15], [2, np.nan]])
    for method in ("mean", "nearest"):
        assert impute(values, fit_imputer(values, np.array([True, False]), method), 3)[3, 0] == 3


def test_iotf_cut_offs():
    # Cole et al. 2000: boys of 5 and 5.5 are overweight from 17.42 and 17.45; girls of 9 obese from 22.81.
    rows = [
        (17.42, 5, 1, 1),
        (17.41, 5, 1, 0),
        (17.435, 5.25, 1, 1),
        (17.43, 5.25, 1, 0),
        (22.81, 9, 0, 2),
        (25, 40, 0, 1),
        (20, 1.9, 1, np.nan),
    ]
    bmi, age, male, expected = np.array(rows).T
    np.testing.assert_array_equal(weight_class("2000", bmi, age, male), expected)
    assert weight_class("2012", np.array([17.40]), np.array([5.0]), np.array([1.0])) == 1
    with pytest.raises(InputError, match="sex == 1"):
        weight_class("2000", bmi, age, male + 1)
