"""How often the verdict is right on synthetic data with and without clusters.

python benchmarks/calibration.py --first-seed 1000 --figure docs/methods/power.png
"""

import argparse
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import planted
from threadpoolctl import threadpool_limits

from epiclust.cluster.procedure import Procedure
from epiclust.evidence.resampling import resample
from epiclust.evidence.sample import Sample
from epiclust.evidence.weighing import weigh
from epiclust.machine import available_cores
from epiclust.methods import METHODS
from epiclust.parallel import use_threads
from epiclust.parameters.fitting import Resampling
from epiclust.settings.analyses import Evidence

DEFAULTS = Evidence()
KS = (2, 3, 4, 5, 6)
SEPARATIONS = (2, 3, 4, 5, 6, 8)


class Case(NamedTuple):
    generate: Callable[..., planted.Planted]
    method: str = "kmeans"
    via_som: bool = False

    @property
    def name(self) -> str:
        return self.generate.__name__.replace("_", " ")

    @property
    def analysis(self) -> str:
        return f"`{self.method}`" + (", `via_som`" if self.via_som else "")


UNCLUSTERED = [
    Case(planted.correlated_normal),
    Case(planted.skewed),
    Case(planted.uniform),
    Case(planted.correlated_flags),
    Case(planted.zero_inflated_diets),
]
CLUSTERED = [
    Case(planted.well_separated),
    Case(planted.one_feature),
    Case(planted.small_cluster),
    Case(planted.binary_classes),
]
MAIN = [*UNCLUSTERED, *CLUSTERED, Case(planted.well_separated, via_som=True)]
OTHER_METHODS = [
    Case(planted.correlated_normal, via_som=True),
    Case(planted.correlated_flags, "latent_class"),
    Case(planted.binary_classes, "latent_class"),
    Case(planted.skewed, "ward"),
    Case(planted.well_separated, "ward"),
    Case(planted.skewed, "gmm"),
    Case(planted.well_separated, "gmm"),
    Case(planted.zero_inflated_diets, "two_part"),
    Case(planted.diet_classes, "two_part"),
]


def judge(case: Case, seed: int, **shape: float) -> str:
    """The default analysis's verdict on one data set, or "right" if it supports the planted k."""
    x, truth = case.generate(seed, **shape)
    if METHODS[case.method].needs == "scaled":
        x = (x - x.mean(axis=0)) / x.std(axis=0)
    procedure = Procedure(case.method, KS, som={} if case.via_som else None, seed=seed)
    sample = Sample(x, np.ones(len(x)))
    with use_threads(1):
        fits = procedure.fit(x, sample.weights)
        shards = [resample(procedure, sample, fits, Resampling(bootstraps=0, nulls=DEFAULTS.nulls))]
        # No stability turns "none" into anything else, so its bootstraps are spared.
        if weigh(procedure, sample, fits, shards).verdict == "none":
            return "none"
        shards.append(resample(procedure, sample, fits, Resampling(bootstraps=DEFAULTS.bootstraps, nulls=0)))
    found = weigh(procedure, sample, fits, shards)
    return "right" if found.verdict == "supported" and found.k == truth.max() + 1 else found.verdict


def print_rows(pool: Executor, cases: list[Case], seeds: range) -> None:
    for case in cases if seeds else []:
        counts = Counter(pool.map(partial(judge, case), seeds))
        has_clusters = case.generate(0)[1].any()
        cells = [
            case.name,
            "yes" if has_clusters else "no",
            case.analysis,
            len(seeds),
            counts["supported"] + counts["right"],
            counts["weak"],
            counts["none"],
            counts["right"] if has_clusters else "–",
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def plot_power(pool: Executor, seeds: range, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for case, marker in zip(CLUSTERED, "os^D", strict=True):
        outcomes = [list(pool.map(partial(judge, case, separation=apart), seeds)) for apart in SEPARATIONS]
        power = [100 * found.count("right") / len(seeds) for found in outcomes]
        axes.plot(SEPARATIONS, power, marker=marker, label=case.name)
    axes.set(
        xlabel="Distance between centres (within-cluster SDs)",
        ylabel="Supported, with the right k (%)",
        title=f"k-means on {len(seeds)} synthetic data sets per point, of {planted.ROWS} rows",
        ylim=(-3, 103),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000, help="seeds below 1000 were used for tuning")
    parser.add_argument("--sets", type=int, default=100, help="data sets of each kind, for k-means")
    parser.add_argument("--other-sets", type=int, default=10, help="the same, for the other methods")
    parser.add_argument("--power-sets", type=int, default=12, help="data sets for each point of the figure")
    parser.add_argument("--figure", help="where to save power against separation")
    parser.add_argument("--cores", type=int, default=available_cores())
    arguments = parser.parse_args()

    def seeds(count: int) -> range:
        return range(arguments.first_seed, arguments.first_seed + count)

    print("| Synthetic data | Clusters | Analysis | Sets | Supported | Weak | None | Supported, right k |")
    print("|---|---|---|--:|--:|--:|--:|--:|", flush=True)
    with ProcessPoolExecutor(arguments.cores, initializer=threadpool_limits, initargs=(1,)) as pool:
        print_rows(pool, MAIN, seeds(arguments.sets))
        print_rows(pool, OTHER_METHODS, seeds(arguments.other_sets))
        if arguments.figure:
            plot_power(pool, seeds(arguments.power_sets), arguments.figure)


if __name__ == "__main__":
    main()
