"""How well the two-part mixture, the Gaussian mixture and k-means recover planted synthetic diets.

Prints the mean adjusted Rand index against the truth, and its standard error, as a Markdown table.
"""

import argparse
from typing import Any

import numpy as np
from planted_diets import simulate_diets
from sklearn.metrics import adjusted_rand_score

from epiclust.cluster.kmeans import kmeans
from epiclust.cluster.mixtures import gmm, two_part

PATTERNS = 3
SETTINGS: dict[str, dict[str, Any]] = {
    "10% zeros": {"zero_share": 0.1},
    "30% zeros": {},
    "60% zeros": {"zero_share": 0.6},
    "30% zeros, six answer categories": {"questionnaire": True},
    "Patterns differ only in what is eaten": {"choice_effect": 1.2, "amount_effect": 0},
    "Patterns differ only in amounts": {"choice_effect": 0, "amount_effect": 0.8},
    "30% zeros, amounts correlated 0.5": {"correlation": 0.5},
    "5% zeros, amounts correlated 0.5": {"zero_share": 0.05, "correlation": 0.5},
    "No zeros, normal amounts": {"zero_share": 0, "skewed": False},
    "No zeros, normal amounts correlated 0.5": {"zero_share": 0, "skewed": False, "correlation": 0.5},
}


def recovery(seed: int, setting: dict[str, Any]) -> list[float]:
    """Each method is told the true number of patterns, and gets the input that the workflow gives it."""
    amounts, truth = simulate_diets(seed, patterns=PATTERNS, **setting)
    scaled = (amounts - amounts.mean(axis=0)) / amounts.std(axis=0)
    return [
        adjusted_rand_score(truth, method.fit(x, [PATTERNS], np.ones(len(x)), seed)[PATTERNS].labels)
        for method, x in ((two_part, amounts), (gmm, scaled), (kmeans, scaled))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=20)
    replicates = parser.parse_args().replicates
    print("| Setting | `two_part` | `gmm` | `kmeans` |\n|---|---|---|---|")
    for title, setting in SETTINGS.items():
        results = np.array([recovery(seed, setting) for seed in range(replicates)])
        errors = results.std(axis=0, ddof=1) / np.sqrt(replicates)
        cells = [f"{mean:.2f} ± {error:.2f}" for mean, error in zip(results.mean(axis=0), errors, strict=True)]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
