"""How often 95% intervals cover the true contrast between latent classes, with and without the correction.

Each replicate draws a weighted sample, fits the classes afresh, and compares the last class with the first.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from epiclust.cluster.mixtures import latent_class
from epiclust.estimate.contrasts import compare_groups
from epiclust.estimate.cox import fit_cox
from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.inference import Contrasts
from epiclust.estimate.survey import Design
from epiclust.estimate.three_step import Membership, corrected_contrasts, corrected_hazard_ratios

PATTERNS = np.array([[0] * 8, [1] * 4 + [0] * 4, [1] * 8])
DIFFERENCE, RATIO = 1.0, 2.5


def draw(rng: np.random.Generator, rows: int, accuracy: float) -> tuple[Design, np.ndarray, np.ndarray, np.ndarray]:
    """The design, the true classes, a confounder, and the fitted posteriors. Old people are oversampled."""
    old = rng.random(rows) < 0.5
    design = Design(np.where(old, 1.0, 2.5), old.astype(np.int64), None, np.arange(rows))
    classes = np.where(old, rng.choice(3, rows, p=[0.35, 0.3, 0.35]), rng.choice(3, rows, p=[0.55, 0.3, 0.15]))
    items = ((rng.random((rows, 8)) < accuracy) == PATTERNS[classes]).astype(float)
    posteriors = latent_class.fit(items, [3], design.weights, 0, starts=5)[3].probabilities
    order = linear_sum_assignment(np.eye(3)[classes].T @ posteriors, maximize=True)[1]
    return design, classes, old.astype(float), posteriors[:, order]


def estimates(
    rng: np.random.Generator, design: Design, classes: np.ndarray, old: np.ndarray, membership: Membership
) -> Iterator[tuple[str, float, Contrasts, Contrasts]]:
    for model, covariates, confounding in (("crude", None, 0 * old), ("adjusted", old[:, None], 0.5 * old)):
        risk = RATIO ** (classes / 2) * np.exp(confounding)
        amount = DIFFERENCE * classes / 2 + confounding + rng.normal(size=len(old))
        ill = (rng.random(len(old)) < 0.15 * risk).astype(float)
        for title, truth, y, measure in (
            ("Difference of means", DIFFERENCE, amount, "difference"),
            ("Prevalence ratio", RATIO, ill, "ratio"),
        ):
            naive = compare_groups(design, y, membership.assigned, 0, measure=measure, covariates=covariates)
            corrected = corrected_contrasts(design, y, membership, 0, measure=measure, covariates=covariates)
            yield f"{title}, {model}", truth, naive, corrected
        death, end = rng.exponential(20 / risk), rng.uniform(5, 15, len(old))
        follow_up = FollowUp(np.ceil(12 * np.minimum(death, end)), (death < end).astype(float))
        naive = fit_cox(design, follow_up, membership.assigned, 0, covariates=covariates).hazard_ratios
        corrected = corrected_hazard_ratios(design, follow_up, membership, 0, covariates=covariates)
        yield f"Hazard ratio, {model}", RATIO, naive, corrected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=300)
    parser.add_argument("--rows", type=int, default=4000)
    options = parser.parse_args()
    print("| Entropy | Contrast | Truth | Naive | Covers | Corrected | Covers |\n|---|---|---|---|---|---|---|")
    for accuracy in (0.85, 0.78, 0.72):
        results, entropies = defaultdict(list), []
        for seed in range(options.replicates):
            rng = np.random.default_rng(seed)
            design, classes, old, posteriors = draw(rng, options.rows, accuracy)
            entropies.append(1 - entr(posteriors).sum(axis=1).mean() / np.log(3))
            for title, truth, *both in estimates(rng, design, classes, old, Membership.of(design, posteriors)):
                results[title, truth].append([(one.estimate[2], one.low[2] <= truth <= one.high[2]) for one in both])
        for (title, truth), found in results.items():
            cells = [f"{np.nanmedian(value):.2f} | {covered.mean():.1%}" for value, covered in np.moveaxis(found, 0, 2)]
            print(f"| {np.mean(entropies):.2f} | {title} | {truth} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
