"""The table of fit at each k, and the random rows that its test draws."""

import numpy as np
import planted
import pytest
from scipy.stats import entropy, norm

from epiclust.cluster.procedure import Procedure
from epiclust.evidence import class_table as module
from epiclust.evidence.class_fits import STARTS, RatioTest
from epiclust.evidence.class_table import answer_of, class_table
from epiclust.evidence.strays import fit_around_strays


def two_classes(method, rows=400, seed=0):
    rng = np.random.default_rng(seed)
    second = (rng.random((rows, 1)) < 0.35).astype(float)
    flags = rng.random((rows, 5)) < 0.2 + 0.6 * second
    numbers = rng.normal(3 * second - 1, 1, (rows, 2))
    return {
        "gmm": numbers @ [[1, 0.5], [0, 1]],
        "latent_class": flags + (rng.random((rows, 5)) < 0.3) * 1.0 * flags,
        "two_part": np.hstack([np.exp(numbers), 1 + rng.integers(4, size=(rows, 1)) + second]) * flags[:, :3],
        "mixed": np.hstack([numbers, flags[:, :2] - 2.0, rng.poisson(2 + 4 * second)]),
    }[method]


def table_of(method, x, ks=(2, 3), test=True, **options):
    procedure, weights = Procedure(method, ks, options), np.ones(len(x))
    fits = fit_around_strays(procedure, x, weights)
    return class_table(procedure, x, weights, fits, test=test), fits


@pytest.mark.parametrize("method", ["gmm", "two_part", "latent_class", "mixed"])
def test_drawn_rows_are_like_those_fitted(method):
    x, procedure, rng = two_classes(method, 3000), Procedure(method, (2,), {"starts": 3}), np.random.default_rng(0)
    model = procedure.fit(x, np.ones(len(x)))[2].model
    drawn = procedure.module.draw(model, rng.choice(2, 30_000, p=model["proportions"]), rng)
    if method == "two_part":
        assert set(drawn[:, 2]) == set(x[:, 2])
        x, drawn = np.log1p(x), np.log1p(drawn)
    np.testing.assert_allclose(drawn.mean(axis=0), x.mean(axis=0), atol=0.06)
    np.testing.assert_allclose(drawn.std(axis=0), x.std(axis=0), rtol=0.05)
    np.testing.assert_allclose(np.corrcoef(drawn.T), np.corrcoef(x.T), atol=0.06)


@pytest.mark.parametrize("method", ["gmm", "latent_class", "mixed"])
def test_the_second_class_is_needed_and_the_third_is_not(method):
    table, fits = table_of(method, two_classes(method), **({"models": ["EEE"]} if method == "gmm" else {}))
    one, two, three = table.fits
    assert (one.k, one.test, one.entropy) == (1, None, None)
    assert two.test.is_bound
    assert three.test.p > 0.05
    assert two.restarts.reached == STARTS
    assert two.entropy == pytest.approx(1 - entropy(fits[2].probabilities, base=2, axis=1).mean())
    assert two.uncertainty == pytest.approx(-2 * np.log(fits[2].probabilities.max(axis=1)).sum())
    assert two.smallest_share == pytest.approx(fits[2].probabilities.mean(axis=0).min(), abs=1e-3)


def test_one_class_is_fitted_to_the_same_rows_as_the_others():
    x = two_classes("gmm")
    table = table_of("gmm", np.vstack([x, [[900, -900]]]), test=False, models=["EEI"])[0]
    assert table.size == len(x)
    assert table.fits[0].loglik == pytest.approx(norm.logpdf(x, x.mean(axis=0), x.std(axis=0)).sum())


def test_a_poor_fit_is_shown_up_by_new_starts():
    x = planted.binary_classes(1)[0]
    assert any(fit.restarts.higher for fit in table_of("latent_class", x, (5, 6), test=False, starts=1)[0].fits[1:])


def test_a_large_table_is_tested_on_some_rows_and_scored_on_all(monkeypatch):
    monkeypatch.setattr(module, "MOST_ROWS", 200)
    table, fits = table_of("mixed", two_classes("mixed"), (2,))
    assert table.is_sampled
    assert table.fits[1].loglik == fits[2].scores["loglik"]
    assert (table.fits[1].restarts.reached, table.fits[1].test.is_bound) == (STARTS, True)


@pytest.mark.parametrize("freedom", [2, 10, 40])
def test_stopping_early_keeps_the_level_of_the_test(freedom):
    def p_of(statistic, *ratios):
        answers = (answer_of(statistic, list(ratios[:count]), freedom // 2) for count in range(1, len(ratios) + 1))
        return next(filter(None, answers)).p

    ratios = np.random.default_rng(0).chisquare(freedom, (4000, 100))
    early = np.array([p_of(*row) for row in ratios.tolist()]) <= 0.05
    in_full = (ratios[:, 1:] >= ratios[:, :1]).sum(axis=1) < 5
    assert early[in_full].all()
    assert (early & ~in_full).mean() < 0.01
    assert answer_of(3.0, [1, 4, 4, 4, 2, 4, 4], 2) == RatioTest(draws=7, p=5 / 7, is_bound=False)
