"""Each piece of work, with epiclust's way and its peers' ways of doing it. All data but Birch1 are synthetic.

A contender takes the data and returns a function that scores its result, so that scoring is not timed.
A tuple names a task in peers.R. Imports are inside the contenders, so that each has only its own in memory.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

OURS = "epiclust"


@dataclass
class Case:
    data: Callable
    contenders: dict
    fit: str = "inertia"
    higher_is_better: bool = False
    tolerance: float = 1e-3
    target: float = 1
    # Peers that may stop at a worse fit. Their times and fits are shown, and set no ratio.
    cheaper: tuple = ()


def blobs(rows, columns, clusters, apart=1.0):
    rng = np.random.default_rng([rows, columns, clusters])
    centres, spreads = rng.normal(0, apart, (clusters, columns)), rng.uniform(0.7, 1.3, (clusters, columns))
    labels = rng.integers(clusters, size=rows)
    return centres[labels] + spreads[labels] * rng.normal(size=(rows, columns))


def diets(rows=1861, foods=14):
    """Overlapping, skewed and correlated, as food groups are."""
    mixing = np.eye(foods) + np.random.default_rng(1).normal(0, 0.15, (foods, foods))
    x = np.exp(0.35 * blobs(rows, foods, 3, 0.6) @ mixing)
    return (x - x.mean(axis=0)) / x.std(axis=0)


def flags(rows, columns):
    return (blobs(rows, columns, 4, 0.7) > 0.8).astype(float)


def birch1():
    return np.loadtxt(Path(os.environ["EPICLUST_DATA"], "benchmarks", "birch1.data.gz"))


def greve_sets():
    from epiclust.simulate.qiu_joe import GEOMETRIES, generate

    sets = [
        generate(geometry, np.random.default_rng([7, number]), orientation="reflected")
        for number, geometry in enumerate(GEOMETRIES * 4)
    ]
    return np.vstack(
        [np.column_stack([np.full(len(one.x), number), one.labels, one.x]) for number, one in enumerate(sets)]
    )


def squared_distances(x, centres):
    from sklearn.metrics import pairwise_distances_argmin_min

    return pairwise_distances_argmin_min(np.asarray(x, float), np.asarray(centres, float))[1] ** 2


def centres_by(path, k, given=False, weighted=False, **options):
    """Any estimator with scikit-learn's k-means interface."""

    def contender(x):
        module, _, name = path.rpartition(".")
        start = {"init": np.asarray(x)[:k].copy(), "n_init": 1, "max_iter": 50} if given else {}
        weights = np.random.default_rng(0).lognormal(size=len(x)) if weighted else None
        model = getattr(import_module(module), name)(n_clusters=k, random_state=0, **start, **options)
        model.fit(x, sample_weight=weights) if weighted else model.fit(x)
        return lambda: np.average(squared_distances(x, model.cluster_centers_), weights=weights) * len(x)

    return contender


def mlpack_kmeans(algorithm, x):
    import mlpack

    found = mlpack.kmeans(
        clusters=10,
        input_=x,
        initial_centroids=x[:10].copy(),
        max_iterations=50,
        algorithm=algorithm,
        labels_only=True,
    )
    return lambda: squared_distances(x, found["centroid"]).sum()


def our_mixture(ks, x, **options):
    from epiclust import GaussianMixture

    model = GaussianMixture(list(ks), random_state=0, **options).fit(x)
    return lambda: model.bic_


def full_mixture(tolerance, x):
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(3, tol=tolerance, random_state=0).fit(x)
    return lambda: -model.bic(x)


def top_height(x, tree, labels):
    """Without ties there is one right tree, and this shows whether two programs found the same."""
    return tree[-1, 2]


def within_squares(x, tree, labels):
    return sum(((x[labels == label] - x[labels == label].mean(axis=0)) ** 2).sum() for label in np.unique(labels))


def our_tree(linkage, x, score=top_height):
    from epiclust import Hierarchical

    model = Hierarchical(4, linkage=linkage).fit(x)
    return partial(score, x, model.linkage_matrix_, model.labels_)


def ward_by(module, function, x, score=top_height):
    from scipy.cluster.hierarchy import fcluster

    tree = getattr(import_module(module), function)(x, method="ward")
    return partial(score, x, tree, fcluster(tree, 4, "maxclust"))


def quantisation(x, codebook):
    return lambda: np.sqrt(squared_distances(x, np.reshape(codebook, (-1, x.shape[1])))).mean()


def our_som(rule, x):
    from epiclust import SOM

    return quantisation(x, SOM((16, 16), rule=rule, epochs=10, random_state=0).fit(x).codebook_)


def minisom(x):
    from minisom import MiniSom

    som = MiniSom(16, 16, x.shape[1], sigma=3, random_seed=0)
    som.train(x, 10 * len(x), random_order=True)
    return quantisation(x, som.get_weights())


def numbasom(x):
    from numbasom import SOM

    return quantisation(x, SOM(som_size=(16, 16)).train(x, num_iterations=10 * len(x)))


def xpysom(x):
    from xpysom import XPySom

    som = XPySom(16, 16, x.shape[1], random_seed=0, xp=np)
    som.train(x, 10)
    return quantisation(x, som.get_weights())


def our_greve(table):
    from epiclust.parallel import use_threads
    from epiclust.simulate.greve import score_methods

    with use_threads(1):
        sets = [table[table[:, 0] == number] for number in np.unique(table[:, 0])]
        scores = [score_methods(rows[:, 2:].copy(), rows[:, 1].astype(int), 0) for rows in sets]
    return lambda: np.mean([list(row.values()) for row in scores])


def our_bootstraps(x):
    from epiclust.cluster.procedure import Procedure
    from epiclust.evidence.resampling import bootstrap
    from epiclust.evidence.sample import Sample
    from epiclust.evidence.stability import summarise

    procedure, sample = Procedure("kmeans", (4,), {"search": False, "starts": 10}), Sample(x, np.ones(len(x)))
    fits = procedure.fit(x, sample.weights)
    resampled = bootstrap(procedure, sample, fits, range(100))
    return lambda: summarise([matches[4] for matches in resampled.values()], 4).mean


def our_classes(x):
    from epiclust import LatentClass

    model = LatentClass(4, n_init=20, random_state=0).fit(x)
    return lambda: model.bic_


def stepmix(x):
    from stepmix import StepMix

    model = StepMix(4, measurement="binary", n_init=20, abs_tol=1e-7, random_state=0, progress_bar=0).fit(x)
    return lambda: -model.bic(x)


def mixed_rows():
    """Six measurements, four flags and two variables of three categories."""
    x = blobs(5000, 12, 4, 0.9)
    return np.hstack([x[:, :6], x[:, 6:10] > 0.5, np.digitize(x[:, 10:], [-0.5, 0.5])])


def our_mixed(x):
    import pandas as pd

    from epiclust import MixedMixture

    frame = pd.DataFrame(x).astype(dict.fromkeys(range(6, 12), "category"))
    model = MixedMixture(4, n_init=20, random_state=0).fit(frame)
    return lambda: model.bic_


def mixed_stepmix(x):
    from stepmix import StepMix

    families = {"gaussian_diag": 6, "binary": 4, "categorical": 2}
    measurement = {name: {"model": name, "n_columns": count} for name, count in families.items()}
    model = StepMix(4, measurement=measurement, n_init=20, abs_tol=1e-7, random_state=0, progress_bar=0).fit(x)
    return lambda: -model.bic(x)


def our_ratio_test(x):
    """The whole table, its restarts included. The score is the last k that the test asks for."""
    from epiclust.cluster.procedure import Procedure
    from epiclust.evidence.class_table import class_table

    procedure, weights = Procedure("gmm", (1, 2, 3, 4), {"models": ["VVV"]}), np.ones(len(x))
    table = class_table(procedure, x, weights, procedure.fit(x, weights), test=True)
    return lambda: next(fit.k - 1 for fit in table.fits if fit.test and fit.test.p > 0.05)


def _kmeans_peers(k, **options):
    return {
        name: centres_by(f"{module}.cluster.KMeans", k, **options)
        for name, module in (("scikit-learn", "sklearn"), ("intelex", "sklearnex"))
    }


def _restarts(k):
    options = {"init": "random", "n_init": 1000}
    return Case(
        diets,
        {
            OURS: centres_by("epiclust.KMeans", k, **options),
            **_kmeans_peers(k, **options),
            "R": ("kmeans", k),
        },
        target=4,
    )


def _one_start(columns, algorithm, target):
    contenders = {OURS: centres_by("epiclust.KMeans", 10, given=True), **_kmeans_peers(10, given=True, tol=0)}
    return Case(
        partial(blobs, 1_000_000, columns, 12, 4 / columns**0.5),
        contenders | {"mlpack": partial(mlpack_kmeans, algorithm)},
        target=target,
    )


def _mixtures(data, ks, target=1, tolerance=1e-5, **options):
    return Case(
        data,
        {OURS: partial(our_mixture, ks, **options), "mclust": ("mclust", *ks)},
        "BIC",
        True,
        tolerance,
        target,
    )


def _ward(data, module="scipy.cluster.hierarchy", function="linkage", target=1):
    return Case(
        data,
        {OURS: partial(our_tree, "ward"), module.partition(".")[0]: partial(ward_by, module, function)},
        "top height",
        tolerance=1e-9,
        target=target,
    )


def _som(rule, target, peers):
    return Case(
        partial(blobs, 36_000, 16, 10),
        {OURS: partial(our_som, rule), **peers},
        "quantisation error",
        tolerance=0,
        target=target,
    )


def _shape(data, k, ours="KMeans", **options):
    """Our defaults against the ten starts that scikit-learn needs for a fit as good."""
    return Case(
        data,
        {
            OURS: centres_by(f"epiclust.{ours}", k, **options),
            "scikit-learn": centres_by("sklearn.cluster.KMeans", k, n_init=10, **options),
            "its one start": centres_by("sklearn.cluster.KMeans", k, **options),
        },
        cheaper=("its one start",),
        tolerance=5e-3,
    )


def _frame():
    import pandas as pd

    return pd.DataFrame(blobs(50_000, 12, 6))


CASES = {
    "k-means, 1,000 starts, 1,861 × 14, k = 3": _restarts(3),
    "k-means, 1,000 starts, 1,861 × 14, k = 6": _restarts(6),
    "k-means, one start, 50 steps, 1,000,000 × 2": _one_start(2, "pelleg-moore", 3),
    "k-means, one start, 50 steps, 1,000,000 × 16": _one_start(16, "hamerly", 2),
    "Birch1, all 100 clusters": Case(
        birch1,
        {OURS: centres_by("epiclust.KMeans", 100), "bkmeans": centres_by("bkmeans.BKMeans", 100)},
        target=4,
    ),
    "FES-k-means, 36,000 × 2, k = 10": _shape(partial(blobs, 36_000, 2, 10, 6), 10, "FESKMeans"),
    "FES-k-means, 2,605 × 16, k = 6": _shape(partial(blobs, 2605, 16, 6), 6, "FESKMeans"),
    "14 mixtures, k = 2–6, 1,861 × 14, one start": _mixtures(diets, range(2, 7), 10, 2e-3, n_init=1),
    "14 mixtures, k = 2–6, 1,861 × 14, defaults": _mixtures(diets, range(2, 7), 4),
    "Flexible-beta, 3,746 × 20": Case(
        partial(blobs, 3746, 20, 5),
        {OURS: partial(our_tree, "flexible"), "agnes": ("agnes",)},
        "top height",
        tolerance=1e-9,
        target=300,
    ),
    "Ward, 20,000 × 20": _ward(partial(blobs, 20_000, 20, 5), "fastcluster", "linkage_vector", 3),
    "Online SOM, 36,000 × 16": _som(
        "kohonen", 3, {"numbasom": numbasom, "kohonen": ("som_online",), "MiniSom": minisom}
    ),
    "MIL-SOM, 36,000 × 16": _som("mil", 2, {"numbasom": numbasom, "kohonen": ("som_online",)}),
    "Batch SOM, 36,000 × 16": _som("batch", 15, {"XPySom": xpysom, "kohonen": ("som_batch",)}),
    "Greve's simulation, 12 data sets, one core": Case(
        greve_sets, {OURS: our_greve, "R": ("greve",)}, "mean ARI", True, 0.01, 10
    ),
    "100 bootstraps of k-means, 4,000 × 20": Case(
        partial(blobs, 4000, 20, 4, 0.5),
        {OURS: our_bootstraps, "fpc": ("clusterboot", 4)},
        "stability",
        True,
        0.02,
        10,
    ),
    "Latent classes, 20 starts, 3,500 × 20": Case(
        partial(flags, 3500, 20), {OURS: our_classes, "StepMix": stepmix}, "BIC", True, 1e-5, 10
    ),
    "Mixed data, 20 starts, 5,000 × 12": Case(
        mixed_rows, {OURS: our_mixed, "StepMix": mixed_stepmix}, "BIC", True, 1e-5, 20
    ),
    "Bootstrap likelihood-ratio test, up to 99 draws, 1,000 × 5": Case(
        partial(blobs, 1000, 5, 3, 1.5), {OURS: our_ratio_test, "mclust": ("ratio_test", 3)}, "k", True, 0, 10
    ),
    "Untuned: k-means, 200 × 5": _shape(partial(blobs, 200, 5, 3), 3),
    "Untuned: k-means, 5,000 × 200": _shape(partial(blobs, 5000, 200, 5, 0.2), 5),
    "Untuned: k-means, k = 50": _shape(partial(blobs, 20_000, 8, 50, 2), 50),
    "Untuned: k-means, flags with duplicates": _shape(partial(flags, 100_000, 8), 5),
    "Untuned: k-means, weighted": _shape(partial(blobs, 30_000, 10, 5), 5, weighted=True),
    "Untuned: k-means, data frame": _shape(_frame, 6),
    "Untuned: k-means, float32": _shape(lambda: blobs(50_000, 30, 8, 0.5).astype(np.float32), 8),
    "Untuned: Ward, 200 × 5": _ward(partial(blobs, 200, 5, 3)),
    "Untuned: Ward, 5,000 × 200": _ward(partial(blobs, 5000, 200, 5, 0.2)),
    # Ties allow many trees, so they are compared by how well their four clusters fit.
    "Untuned: Ward, flags with duplicates": Case(
        partial(flags, 10_000, 8),
        {
            OURS: partial(our_tree, "ward", score=within_squares),
            "scipy": partial(ward_by, "scipy.cluster.hierarchy", "linkage", score=within_squares),
        },
        "sum of squares",
    ),
    "Untuned: one full mixture, 5,000 × 200": Case(
        partial(blobs, 5000, 200, 3, 0.2),
        {
            OURS: partial(our_mixture, [3], models=["VVV"], n_init=1),
            "scikit-learn": partial(full_mixture, 1e-6),
            "its default tolerance": partial(full_mixture, 1e-3),
        },
        "BIC",
        True,
        1e-5,
        cheaper=("its default tolerance",),
    ),
    "Untuned: mixtures, 200 × 5": _mixtures(partial(blobs, 200, 5, 3, 2), range(2, 7)),
    "Untuned: mixtures, 5,000 × 200, k = 3": _mixtures(partial(blobs, 5000, 200, 3, 0.2), [3]),
}
