import json
from pathlib import Path

import numpy as np
import pytest

from epiclust.cluster.mixtures import latent_class
from epiclust.errors import InputError

CASES = json.loads((Path(__file__).parents[1] / "fixtures/latent_class/stepmix.json").read_text())
X = np.array(CASES["categorical"]["x"], dtype=float)
ONES = np.ones(len(X))


@pytest.mark.parametrize("kind", CASES)
def test_likelihood_equals_stepmix(kind):
    x = np.array(CASES[kind]["x"], dtype=float)
    fits = latent_class.fit(x, [1, 2, 3], ONES, 0)
    assert [fit.scores["loglik"] for fit in fits.values()] == pytest.approx(CASES[kind]["loglik"], abs=2e-3)
    assert fits[3].scores["parameters"] == 2 + 3 * sum(len(set(column)) - 1 for column in x.T)


def test_codes_are_only_names_and_constant_columns_add_nothing():
    recoded = np.column_stack([np.array([7.5, -1, 99, 0, 3])[X.astype(int)], ONES])
    first, second = (latent_class.fit(x, [2], ONES, 0)[2].scores for x in (X, recoded))
    assert first == pytest.approx(second, abs=0.1)


def test_an_unseen_category_carries_no_information():
    model = latent_class.fit(X, [3], ONES, 0)[3].model
    rows = np.array([[-5, 0.5, 9, 9, 9, 9], [1, 0.5, 9, 9, 9, 9]])
    joint = model["proportions"] * np.array([np.ones(3), model["probabilities"][:, 1]])
    np.testing.assert_allclose(latent_class.probabilities(model, rows), joint / joint.sum(axis=1)[:, None])


def test_a_rare_flag_is_the_largest_part_of_its_row():
    x = np.column_stack([X[:, 0], np.arange(len(X)) == 0])
    fit = latent_class.fit(x, [1], ONES, 0)[1]
    distances, parts = latent_class.deviations(fit.model, x, fit.labels)
    assert distances.argmax() == 0
    assert parts[0, 1] == pytest.approx(np.sqrt(np.log(len(x))))
    assert (parts[1:, 1] < 0).all()


def test_a_large_table_of_measurements_is_refused_at_once():
    x = np.random.default_rng(0).random((300_000, 3))
    with pytest.raises(InputError, match="900,000 categories"):
        latent_class.fit(x, [2], np.ones(len(x)), 0)
