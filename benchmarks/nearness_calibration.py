"""False positives and power of the nearness test, on synthetic fields over Chicago's census tracts.

python benchmarks/nearness_calibration.py DATA_DIR --maps 200
"""

import argparse
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial.distance import cdist

from epiclust.cluster.procedure import Procedure
from epiclust.spatial.nearness import compare_nearness, spatial_patterns

METRES = "EPSG:26916"
FEATURES, CLUSTERS, OUTLIER_SHARE, LEVEL = 4, 4, 0.03, 0.05
PLANTED, PLANTED_WITHIN, PLANTED_SHIFT = 20, 500, 4.0
# None of these covariances is the one that the test takes its patterns from.
FIELDS = {
    "smooth (Gaussian, 5 km)": lambda d: 0.98 * np.exp(-((d / 5_000) ** 2)),
    "very smooth (Gaussian, 12 km)": lambda d: 0.995 * np.exp(-((d / 12_000) ** 2)),
    "two scales and noise": lambda d: 0.5 * np.exp(-((d / 10_000) ** 2)) + 0.3 * np.exp(-d / 1_500),
}


def read_chicago(folder):
    def read(name):
        return gpd.read_file(folder / "chicago" / name).to_crs(METRES)

    tracts = read("Boundaries - Census Tracts - 2010.geojson")
    water, streets = read("Waterways.geojson"), read("Major_20Streets.zip")
    layers = {
        "boundary": tracts.buffer(20).union_all().boundary,
        "lake": water[water["name"] == "LAKE MICHIGAN"].union_all(),
        "roads": streets[streets["CLASS"] == "1"].union_all(),
    }
    centres = tracts.centroid.to_numpy()
    return shapely.get_coordinates(centres), {name: shapely.distance(centres, one) for name, one in layers.items()}


def find_outliers(x):
    procedure = Procedure("kmeans", (CLUSTERS,), {"search": False, "starts": 2})
    fit = procedure.fit(x, np.ones(len(x)))[CLUSTERS]
    distances = procedure.deviations(fit.model, x, fit.labels)[0]
    return distances > np.quantile(distances, 1 - OUTLIER_SHARE)


def draw_map(root, rng):
    """Correlated features, half of them skewed."""
    mixing = np.linalg.cholesky(0.6 * np.eye(FEATURES) + 0.4)
    x = root @ rng.standard_normal((len(root), FEATURES)) @ mixing.T
    x[:, ::2] = np.exp(x[:, ::2] / 2)
    return (x - x.mean(axis=0)) / x.std(axis=0)


def rejections(x, xy, patterns, layers, rng, draws):
    """Whether each layer is called near: by the test, and by plain permutation."""
    rows = compare_nearness(
        x,
        xy,
        patterns,
        layers,
        outliers=find_outliers(x),
        find_outliers=find_outliers,
        seed=int(rng.integers(2**31)),
        draws=draws,
    )
    shuffled = [rng.choice(len(x), rows[0].outliers, replace=False) for _ in range(draws)]
    nearer = [(layers[row.layer][shuffled].mean(axis=1) <= row.observed).sum() for row in rows]
    return np.array([[row.p for row in rows], (np.array(nearer) + 1) / (draws + 1)]) <= LEVEL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--maps", type=int, default=200, help="per kind of field; a fifth as many for power")
    parser.add_argument("--draws", type=int, default=39)
    args = parser.parse_args()
    xy, layers = read_chicago(args.data_dir)
    patterns = spatial_patterns(xy)
    print("| Fields | Maps |", " | ".join(layers), "|\n|---|---|" + "---|" * len(layers))

    def report(name, results):
        cells = [f"{ours:.1%} ({plain:.1%})" for ours, plain in np.mean(results, axis=0).T]
        print(f"| {name} | {len(results)} |", " | ".join(cells), "|", flush=True)

    for number, (name, covariance) in enumerate(FIELDS.items()):
        matrix = covariance(cdist(xy, xy))
        np.fill_diagonal(matrix, 1)
        root, rng = np.linalg.cholesky(matrix), np.random.default_rng(number)
        report(name, [rejections(draw_map(root, rng), xy, patterns, layers, rng, args.draws) for _ in range(args.maps)])

    def planted(layer):
        x = draw_map(root, rng)
        rows = rng.choice(np.flatnonzero(layers[layer] < PLANTED_WITHIN), PLANTED, replace=False)
        x[rows, rng.integers(FEATURES, size=PLANTED)] += PLANTED_SHIFT
        return rejections(x, xy, patterns, {layer: layers[layer]}, rng, args.draws)

    report(
        "power: planted outliers",
        [np.hstack([planted(one) for one in layers]) for _ in range(args.maps // 5)],
    )


if __name__ == "__main__":
    main()
