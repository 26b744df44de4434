"""False positives and power at the 5% level, for the scan, the focused test and the count regression.

python benchmarks/scan_calibration.py [--maps 1000] [--only scan|focused|regression]
"""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
import shapely
from scipy.spatial.distance import cdist
from scipy.special import stdtrit

from epiclust.estimate.count_regression import regress_counts
from epiclust.parallel import use_threads
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.scan.clusters import Scan
from epiclust.spatial.scan.counts import Counts
from epiclust.spatial.scan.focused import focused_test
from epiclust.spatial.scan.search import Search

PLACES, SIMULATIONS = 200, 99
XY = np.random.default_rng(0).uniform(size=(PLACES, 2))
PEOPLE = np.random.default_rng(1).lognormal(4.4, 0.6, PLACES).astype(int)
PAIRS, _ = neighbour_pairs(shapely.points(XY))
FROM_SOURCE = np.linalg.norm(XY - 0.4, axis=1)
DISC = FROM_SOURCE.argsort().argsort() < 10
RIVER = np.abs(XY[:, 1] - 0.5).argsort().argsort() < 15

Draw = Callable[[np.random.Generator], Counts]
Row = tuple[str, list[list[float]]]


def poisson(risk: float | np.ndarray = 1.0, spread: float = 0.0) -> Draw:
    """About 10 cases in a place."""

    def draw(rng: np.random.Generator) -> Counts:
        own = rng.gamma(spread**-2, spread**2, PLACES) if spread else 1
        return Counts.of(rng.poisson(0.1 * PEOPLE * risk * own), PEOPLE)

    return draw


def bernoulli(risk: float | np.ndarray = 1.0) -> Draw:
    return lambda rng: Counts.of(rng.binomial(PEOPLE, 0.3 * risk), PEOPLE, "bernoulli")


def falling(risk: float = 1.0) -> Draw:
    """Six years over which the rate halves. The disc's risk is raised in the last two."""
    people = np.tile(PEOPLE[:, None], 6)
    means = people * np.linspace(0.1, 0.05, 6) * np.where(np.outer(DISC, np.arange(6) >= 4), risk, 1)
    return lambda rng: Counts.of(rng.poisson(means), people, adjust_for_time=True)


def scan_rows(maps: int) -> Iterator[Row]:
    circles, connected = Search(), Search(shape="connected")
    for name, draw, search in [
        ("no cluster, Poisson", poisson(), circles),
        ("no cluster, high or low", poisson(), Search(direction="both")),
        ("no cluster, Bernoulli", bernoulli(), circles),
        ("no cluster, six years with a trend", falling(), circles),
        ("no cluster, connected", poisson(), connected),
        ("no cluster, risks vary by 25%", poisson(spread=0.25), circles),
        ("no cluster, risks vary by 25%, connected", poisson(spread=0.25), connected),
        ("disc × 1.5, Poisson", poisson(1 + 0.5 * DISC), circles),
        ("disc × 2, risks vary by 25%", poisson(1 + 1.0 * DISC, 0.25), circles),
        ("disc × 1.25, Bernoulli", bernoulli(1 + 0.25 * DISC), circles),
        ("disc × 1.75 in two of six years", falling(1.75), circles),
        ("river × 1.75, circles", poisson(1 + 0.75 * RIVER), circles),
        ("river × 1.75, connected", poisson(1 + 0.75 * RIVER), connected),
    ]:
        scans = (Scan(XY, draw(np.random.default_rng([9, seed])), search, PAIRS) for seed in range(maps))
        firsts = [scan.run(SIMULATIONS, seed).clusters[0] for seed, scan in enumerate(scans)]
        yield f"{name} (p; p_overdispersed)", [[one.p <= 0.05, one.p_overdispersed <= 0.05] for one in firsts]


def focused_rows(maps: int) -> Iterator[Row]:
    for name, draw in [
        ("no effect", poisson()),
        ("no effect, risks vary by 25%", poisson(spread=0.25)),
        ("risk doubled at the source", poisson(1 + 0.5 ** (FROM_SOURCE / 0.03))),
    ]:
        tests = [
            focused_test(FROM_SOURCE, draw(np.random.default_rng([9, seed])), 0.03, SIMULATIONS, seed)
            for seed in range(maps // 4)
        ]
        rows = [[one.p <= 0.05, one.p_overdispersed <= 0.05, one.power_at_double] for one in tests]
        yield f"{name} (p; p_overdispersed; stated power)", rows


def regression_rows(maps: int) -> Iterator[Row]:
    field = np.linalg.cholesky(np.exp(-cdist(XY, XY) / 0.15))
    for spread in (0, 0.15, 0.3):
        rows = []
        for seed in range(maps // 4):
            rng = np.random.default_rng([9, seed])
            events = rng.poisson(0.1 * PEOPLE * np.exp(spread * field @ rng.normal(size=PLACES)))
            (term,) = regress_counts(events, PEOPLE, {"exposure": np.exp(-FROM_SOURCE / 0.2)}, XY, PAIRS).terms
            rows.append([abs(term.coefficient) > stdtrit(PLACES - 2, 0.975) * term.independent_se, term.p <= 0.05])
        yield f"no effect, a smooth field of {spread:.0%} (as if independent; as reported)", rows


if __name__ == "__main__":
    parts = {"scan": scan_rows, "focused": focused_rows, "regression": regression_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=int, default=1000)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    with use_threads(1):
        for part in [arguments.only] if arguments.only else parts:
            for title, results in parts[part](arguments.maps):
                shares = "; ".join(f"{share:.1%}" for share in np.mean(results, axis=0))
                print(f"{part}, {len(results)} maps, {title}: {shares}", flush=True)
