"""What MIL-SOM's gains do to a map's errors, beside Kohonen's rule with the same rows, order and schedule.

    python benchmarks/mil_gains.py

Errors are measured on rows that the map has not seen. With EPICLUST_DATA set, NHANES nutrient intakes join
the data sets. Kohonen's rule at smaller final radii shows what the same trade costs without the gains.
"""

import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs, make_swiss_roll
from sklearn.preprocessing import scale

from epiclust.arrays import Floats
from epiclust.cluster.som.quality import describe_som
from epiclust.cluster.som.training import train_som
from epiclust.parallel import spread

SEEDS = range(10)
DERIVATIVE_GAINS, INTEGRAL_GAINS = (0, 0.05, 0.5), (0, 0.02, 0.1, 0.3)
RADIUS, CONTROL_RADII = 0.5, (0.45, 0.4)
NUTRIENTS = "KCAL PROT CARB SUGR FIBE TFAT CHOL VARA VC VD CALC IRON SODI POTA CAFF ALCO"


def data_sets() -> dict[str, Floats]:
    sets = {
        "digits": load_digits().data,
        "breast cancer": scale(load_breast_cancer().data),
        "synthetic blobs": make_blobs(4000, 16, centers=8, cluster_std=3, random_state=0)[0],
        "synthetic roll": make_swiss_roll(4000, noise=0.3, random_state=0)[0],
    }
    if folder := os.environ.get("EPICLUST_DATA"):
        table = pd.read_sas(Path(folder, "nhanes", "DR1TOT_J.xpt"))
        sets["NHANES"] = scale(np.log1p(table[[f"DR1T{name}" for name in NUTRIENTS.split()]].dropna()))
    return sets


def held_out_errors(x: Floats, **options: object) -> Floats:
    """The quantisation and topographic errors on a quarter of the rows, averaged over the seeds."""

    def errors(seed: int) -> tuple[float, float]:
        unseen, seen = np.split(np.random.default_rng(seed).permutation(x), [len(x) // 4])
        quality = describe_som(
            train_som(seen, np.ones(len(seen)), seed, **{"final_radius": RADIUS} | options),
            unseen,
            np.ones(len(unseen)),
        )
        return quality.quantisation_error, quality.topographic_error

    return np.mean(spread(errors, SEEDS), axis=0)


def main() -> None:
    settings = {f"MIL-SOM {gains}": {"gains": gains} for gains in product(DERIVATIVE_GAINS, INTEGRAL_GAINS)}
    settings |= {f"Kohonen, radius {radius}": {"rule": "kohonen", "final_radius": radius} for radius in CONTROL_RADII}
    settings["batch"] = {"rule": "batch"}
    quantisation, topographic = {}, {}
    for name, x in data_sets().items():
        kohonen = held_out_errors(x, rule="kohonen")
        errors = np.array([held_out_errors(x, **options) for options in settings.values()])
        quantisation[name] = 100 * (errors[:, 0] / kohonen[0] - 1)
        topographic[name] = 100 * (errors[:, 1] - kohonen[1])
        print(f"{name}: Kohonen's quantisation error {kohonen[0]:.3f}, topographic error {kohonen[1]:.1%}")
    for title, changes in ("Quantisation error, %", quantisation), ("Topographic error, points", topographic):
        table = pd.DataFrame(changes, index=list(settings))
        print(f"\n{title}, against Kohonen's rule\n{table.assign(mean=table.mean(axis=1)).round(2).to_string()}")


if __name__ == "__main__":
    main()
