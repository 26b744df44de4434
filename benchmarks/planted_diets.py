"""Synthetic zero-inflated diets with planted patterns."""

from typing import NamedTuple

import numpy as np

from epiclust.arrays import Floats, Ints

WEEKLY_ANSWERS = np.array([2, 5, 7, 14, 21, 30.0])


class Diets(NamedTuple):
    """`amounts` is people × foods, with 0 for a food that is not eaten; `patterns` is each person's."""

    amounts: Floats
    patterns: Ints


def simulate_diets(
    seed: int,
    people: int = 600,
    foods: int = 12,
    patterns: int = 3,
    zero_share: float = 0.3,
    choice_effect: float = 0.8,
    amount_effect: float = 0.5,
    correlation: float = 0.0,
    skewed: bool = True,
    questionnaire: bool = False,
) -> Diets:
    """Each pattern raises or lowers each food, both the chance of eating it and the amount.

    `zero_share` is the chance of a zero before the log odds of eating move by ± `choice_effect`.
    Amounts move by ± `amount_effect` standard deviations, and share an appetite that gives them
    `correlation` within a pattern. They are log-normal if `skewed`, and otherwise normal.
    `questionnaire` rounds them to the nearest of a few weekly frequencies.
    """
    rng = np.random.default_rng(seed)
    pattern = rng.choice(patterns, people, p=rng.dirichlet(np.full(patterns, 20)))
    # Every food is raised in some pattern and lowered in another.
    directions = rng.permuted(np.tile(np.resize([1, -1], (patterns, 1)), foods), axis=0)[pattern]
    odds = (1 - zero_share) * np.exp(choice_effect * directions)
    eaten = rng.random((people, foods)) < odds / (odds + zero_share)
    appetite, own = rng.normal(size=(people, 1)), rng.normal(size=(people, foods))
    level = amount_effect * directions + np.sqrt(correlation) * appetite + np.sqrt(1 - correlation) * own
    amounts = rng.uniform(4, 10, foods) * (np.exp(0.7 * level) if skewed else np.maximum(1 + level / 4, 0))
    if questionnaire:
        amounts = WEEKLY_ANSWERS[np.searchsorted((WEEKLY_ANSWERS[1:] + WEEKLY_ANSWERS[:-1]) / 2, amounts)]
    return Diets(amounts * eaten, pattern)
