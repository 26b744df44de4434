"""How far the interval for the clusters' gain over the covariates can be trusted, in a survey of 30 primary units.

With a real gain, the interval should cover the mean gain of all replicates. With none, it should seldom exclude 0.
"""

import argparse
from collections import defaultdict

import numpy as np

from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.prediction import Predictors, added_value
from epiclust.estimate.survey import Design

ROWS = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    replicates = parser.parse_args().replicates
    print("| Effect | Measure | Mean gain | Covers it | Above 0 | Below 0 |\n|---|---|---|---|---|---|")
    for effect in (0, 0.5):
        gains = defaultdict(list)
        for seed in range(replicates):
            rng = np.random.default_rng(seed)
            units, groups = rng.integers(30, size=ROWS), rng.integers(3, size=ROWS)
            design = Design(rng.lognormal(0, 0.5, ROWS), units // 2, units, np.arange(ROWS))
            age, feature = rng.normal(size=(2, ROWS, 1))
            signal = 0.7 * age[:, 0] + effect * groups + rng.normal(0, 0.2, 30)[units]
            y, death = signal + rng.normal(size=ROWS), rng.exponential(np.exp(-signal))
            for outcome in (y, (y > 1).astype(float), FollowUp(np.minimum(death, 0.2), (death < 0.2).astype(float))):
                found = added_value(design, outcome, groups, feature, covariates=age)
                gain = found.gains[Predictors.CLUSTERS, Predictors.COVARIATES]
                gains[found.measure].append((gain.estimate, gain.low, gain.high))
        for measure, results in gains.items():
            estimate, low, high = np.transpose(results)
            shares = [(low <= estimate.mean()) & (estimate.mean() <= high), low > 0, high < 0]
            cells = " | ".join(f"{share.mean():.1%}" for share in shares)
            print(f"| {effect} | {measure} | {estimate.mean():.4f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
