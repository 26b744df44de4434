"""The map's rules against naive versions, its description, its estimator, and Oyana's comparisons."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from epiclust.cluster.kernels.tiles import tiled, untiled
from epiclust.cluster.som import grid as som_grid
from epiclust.cluster.som import rules as som_rules
from epiclust.cluster.som.quality import describe_som
from epiclust.cluster.som.training import RULES, train_som
from epiclust.errors import InputError
from epiclust.estimators.som import SOM
from epiclust.parallel import use_threads
from epiclust.simulate.scaling import compare_kmeans, compare_som_rules

LATTICES = [((7, 9), "hexagonal"), ((9, 5), "rectangular"), ((1, 40), "hexagonal"), ((35, 1), "hexagonal")]


@pytest.fixture
def x():
    return np.random.default_rng(0).normal(size=(300, 3)) * [3, 2, 1]


def neighbourhoods(shape, grid, radius):
    positions = som_grid.unit_positions(shape, grid)
    h = np.exp(-cdist(positions, positions, "sqeuclidean") / (2 * radius**2))
    return np.where(h >= 0.01, h, 0)


@pytest.mark.parametrize(("shape", "grid"), LATTICES)
@pytest.mark.parametrize("gains", [(), (0.2, 0.1)])
def test_online_rules_match_a_naive_loop(x, shape, grid, gains):
    codebook = x[: shape[0] * shape[1]] + 0.1
    tiles, radii, rates = tiled(codebook), np.linspace(2.5, 0.4, 5), np.linspace(0.5, 0.1, 5)
    memory, lattice = np.zeros((2, *tiles.shape)), som_rules.Lattice.of(shape, grid)
    som_rules.present_rows(x, np.arange(300), tiles, memory, lattice, radii, rates, np.array(gains, dtype=float))

    derivative, integral = gains or (0, 0)
    last, summed = np.zeros_like(codebook), np.zeros_like(codebook)
    for turn, row in enumerate(x):
        stage = turn // som_rules.STEPS_IN_STAGE
        h = neighbourhoods(shape, grid, radii[stage])[cdist([row], codebook).argmin(), :, None]
        error = row - codebook
        summed += h * (error - 0.1 * summed)
        codebook += rates[stage] * h * (error + derivative * (error - last) + integral * summed)
        last += h * (error - last)
    assert np.allclose(untiled(tiles, len(codebook)), codebook, rtol=0, atol=1e-10)


@pytest.mark.parametrize(("shape", "grid"), LATTICES)
def test_the_batch_rule_takes_neighbourhood_means(x, shape, grid):
    codebook, weights = x[: shape[0] * shape[1]].copy(), np.linspace(1, 2, 300)
    pull = neighbourhoods(shape, grid, 1.5)[:, cdist(x, codebook).argmin(axis=1)] * weights
    result = som_rules.train_in_batches(x, weights, codebook, som_rules.Lattice.of(shape, grid), [1.5])
    assert np.allclose(result, pull @ x / pull.sum(axis=1, keepdims=True))


def test_zero_gains_give_kohonens_rule_exactly(x):
    kohonen = train_som(x, np.ones(300), 0, rule="kohonen").codebook
    assert np.array_equal(train_som(x, np.ones(300), 0, gains=(0, 0)).codebook, kohonen)
    assert not np.allclose(train_som(x, np.ones(300), 0).codebook, kohonen)


def test_the_default_size_is_the_toolboxs_up_to_a_cap():
    # 2,605 rows ask for 256 units; a ratio of sides of 2 gives round(√(256·√0.75/2)) = 11 columns.
    assert som_grid.default_shape(2605, np.array([4.0, 1.0]), "hexagonal") == (23, 11)
    assert som_grid.default_shape(2605, np.array([1.0, 1.0]), "rectangular") == (16, 16)
    assert som_grid.default_shape(10**6, np.array([1.0, 1.0]), "rectangular") == (31, 32)


def test_the_linear_start_spans_one_deviation_along_the_principal_axes():
    cross = np.array([[4.0, 0], [-4, 0], [0, 2], [0, -2]]) / np.sqrt(2)
    start = som_grid.linear_start((3, 2), *som_grid.principal_axes(cross, np.ones(4)))
    assert np.allclose(start, [[-2, -1], [-2, 1], [0, -1], [0, 1], [2, -1], [2, 1]])


@pytest.mark.parametrize("rule", RULES)
def test_order_threads_repeats_and_offsets_change_nothing(x, rule):
    x, counts = np.rint(x * 64) / 64, np.random.default_rng(1).integers(3, size=300)
    weighted = train_som(x, counts.astype(float), 0, rule=rule).codebook
    with use_threads(1):
        repeated = train_som(np.repeat(x, counts, axis=0)[::-1], np.ones(counts.sum()), 0, rule=rule)
    assert np.array_equal(repeated.codebook, weighted)
    assert np.allclose(train_som(x + 1e12, counts.astype(float), 0, rule=rule).codebook - 1e12, weighted, atol=1e-3)


@pytest.mark.parametrize("rule", RULES)
def test_a_map_unfolds_over_a_square(rule):
    model = SOM((10, 10), rule=rule, random_state=0).fit(np.random.default_rng(0).random((3000, 2)))
    # A perfect 10 × 10 lattice has a quantisation error of 0.0383.
    assert model.quantisation_error_ < 0.043
    assert model.topographic_error_ < 0.08


@pytest.mark.parametrize(("shape", "grid"), LATTICES)
def test_the_description_matches_its_definitions(x, shape, grid):
    weights = np.linspace(0, 2, 300)
    som = train_som(x, weights, 0, shape=shape, grid=grid)
    quality, distances = describe_som(som, x, weights), cdist(x, som.codebook)
    best, second = np.argsort(distances, axis=1)[:, :2].T
    adjacent, gaps = np.isclose(cdist(som.positions, som.positions), 1), cdist(som.codebook, som.codebook)
    assert np.array_equal(quality.hits, np.bincount(best, minlength=len(gaps)))
    assert np.allclose(quality.u_matrix, [np.median(row[near]) for row, near in zip(gaps, adjacent, strict=True)])
    assert quality.quantisation_error == pytest.approx(np.average(distances.min(axis=1), weights=weights))
    assert quality.topographic_error == pytest.approx(np.average(~adjacent[best, second], weights=weights))


@pytest.mark.parametrize(("features", "k"), [(1, 1), (2, 1), (16, 1), (4, 3), (16, 7)])
def test_the_u_matrix_suggests_the_planted_k(features, k):
    x, _ = make_blobs(2000, features, centers=k, random_state=1)
    assert SOM(random_state=0).fit(x).suggested_k_ == k


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("rows", [np.ones((1, 1)), np.ones((20, 3)), np.eye(4, 30), np.arange(9.0)[:, None]])
def test_degenerate_data_give_a_usable_map(rule, rows):
    model = SOM(rule=rule, random_state=0).fit(rows)
    assert np.isfinite(model.u_matrix_).all()
    assert model.quantisation_error_ <= rows.std() * np.sqrt(rows.shape[1]) / 2


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "online"},
        {"grid": "round"},
        {"epochs": 0},
        {"shape": (0, 3)},
        {"shape": 5},
        {"shape": (10**6, 10**6)},
        {"gains": (-1, 0)},
        {"gains": (50, 50)},
        {"final_radius": 0},
    ],
)
def test_bad_options_are_refused(x, options):
    with pytest.raises(InputError):
        SOM(**options).fit(x)


@parametrize_with_checks([SOM(), SOM((3, 2), rule="batch")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_comparison_of_kmeans_measures_error_on_the_rows():
    x, _ = make_blobs(400, centers=[[0, 0], [100, 0]], cluster_std=2, random_state=0)
    results = compare_kmeans(x, 2, 0, {"shape": (4, 3)})
    assert len({(row["data"], row["method"], row["percent"]) for row in results}) == len(results) == 60
    whole = [row["mse_db"] for row in results if row["rows"] == 400]
    assert whole == pytest.approx([10 * np.log10(2 * 2**2)] * 6, abs=0.4)


def test_the_comparison_of_rules_shows_error_falling_with_training(x):
    errors = {(row["rule"], row["epochs"]): row["quantisation_error"] for row in compare_som_rules(x, 0)}
    assert all(errors[rule, 20] < errors[rule, 1] for rule in RULES)
