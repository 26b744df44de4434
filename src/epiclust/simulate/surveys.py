"""Synthetic surveys, shaped like NHANES and IDEFICS. `planted` is the true cluster."""

import numpy as np
import pandas as pd

Files = dict[str, pd.DataFrame]

_RESPONDENTS, _CHILDREN = 2600, 2014
# Each food group's number of items, and its usual weekly frequency per item in the three patterns.
FOOD_GROUPS = {
    "breakfast cereals": (2, [1.5, 1.2, 5.0]),
    "cheese": (3, [2.5, 1.5, 1.2]),
    "fast food": (4, [0.3, 0.6, 3.2]),
    "fruits": (2, [11.0, 3.0, 2.2]),
    "meat": (4, [1.2, 4.8, 1.8]),
    "meat alternatives": (4, [1.0, 0.7, 0.8]),
    "milk and yoghurt": (4, [3.5, 2.5, 5.0]),
    "refined cereals": (3, [1.5, 6.5, 2.8]),
    "sauces and butter": (4, [1.2, 5.0, 1.8]),
    "sweet drinks": (3, [1.2, 4.5, 8.0]),
    "sweet spread": (2, [1.8, 3.5, 2.5]),
    "sweets": (5, [0.9, 1.4, 4.6]),
    "vegetables": (3, [7.5, 2.5, 1.3]),
    "water": (1, [20.0, 14.0, 11.0]),
    "wholemeal bread": (1, [11.0, 2.0, 1.2]),
}
_ANSWER_BOUNDS = [1, 3.5, 6.5, 10, 17, 25]
_NO_IDEA = 8


def risk_factors(rng: np.random.Generator) -> Files:
    """Three kinds of adult: with few risks, with a poor diet and little exercise, and smokers who drink."""
    n = _RESPONDENTS
    planted = rng.choice(3, n, p=[0.45, 0.33, 0.22])

    def by_kind(*values: float) -> np.ndarray:
        return np.array(values)[planted]

    def answer(*chances: list[float], refused: float = 7) -> np.ndarray:
        codes = 1.0 + (rng.random(n)[:, None] > np.cumsum(chances, axis=1)[planted][:, :-1]).sum(axis=1)
        return np.where(rng.random(n) < 0.006, refused, codes)

    def measured(spread: float, *medians: float) -> np.ndarray:
        return np.where(rng.random(n) < 0.008, np.nan, (by_kind(*medians) * rng.lognormal(0, spread, n)).round(1))

    ids = np.arange(700_001.0, 700_001 + n)
    age = rng.integers(12, 85, n)
    examined = rng.random(n) > 0.07
    strata = rng.integers(1, 15, n)
    demographics = {
        "SEQN": ids,
        "RIDAGEYR": age,
        "RIAGENDR": rng.integers(1, 3, n),
        "RIDSTATR": 1 + examined,
        "SDMVSTRA": strata,
        "SDMVPSU": rng.integers(1, 3, n),
    }
    demographics |= {
        "WTMEC2YR": examined * (rng.lognormal(10, 0.35, n) * (1 + strata % 3 / 3)).round(),
        "PLANTED": planted + 1,
    }
    ever = answer([0.2, 0.8], [0.25, 0.75], [0.99, 0.01], refused=9)
    drinks = np.maximum(rng.poisson(by_kind(1.2, 1.2, 6.5)), 1)
    never_drank = rng.random(n) < by_kind(0.25, 0.3, 0.01)
    interview = {
        "SEQN": ids,
        "SMQ020": ever,
        "SMQ040": np.where(ever == 1, answer([0.03, 0.05, 0.92], [0.03, 0.05, 0.92], [0.9, 0.08, 0.02]), np.nan),
    }
    interview |= {
        "ALQ110": np.where(never_drank, 2, np.nan),
        "ALQ130": np.where(never_drank, np.nan, np.where(rng.random(n) < 0.005, 99, drinks)),
    }
    hours = np.clip(rng.normal(by_kind(1.0, 4.4, 2.2), 0.9).round(), -1, 5)
    interview |= {
        "PAQ480": np.where(hours < 0, 6, hours),
        "MCQ160C": 2 - (rng.random(n) < by_kind(0.03, 0.07, 0.1) * age / 45),
    }
    examination = {
        "SEQN": ids,
        "BMXBMI": measured(0.1, 24, 34, 25.5),
        "BPXSAR": measured(0.07, 116, 140, 126),
        "LBXBPB": measured(0.3, 1.3, 1.5, 4.2),
    }
    diet = {
        "SEQN": ids,
        "DRXTFIBE": measured(0.25, 24, 10, 12),
        "DRXTVC": measured(0.35, 140, 60, 42),
        "DRXTSFAT": measured(0.22, 18, 42, 27),
    }
    tables = {
        "DEMO": pd.DataFrame(demographics),
        "QUEST": pd.DataFrame(interview),
        "EXAM": pd.DataFrame(examination)[examined],
        "DIET": pd.DataFrame(diet)[examined],
    }
    return {f"{name}.xpt": table.astype(float) for name, table in tables.items()}


def food_questionnaire(rng: np.random.Generator) -> Files:
    """Three diets: little processed, meat and bread, and snacks."""
    n = _CHILDREN
    planted = rng.choice(3, n, p=[0.4, 0.35, 0.25])
    appetite = rng.lognormal(0, 0.2, n)
    careless = np.where(rng.random(n) < 0.12, 0.25, 0.012)
    age = rng.uniform(2, 10, n).round(1).clip(max=9.9)
    bmi = (15.6 + 0.07 * (age - 5) ** 2) * rng.lognormal(np.array([0, 0.015, 0.04])[planted], 0.1)
    table = {
        "child": [f"C{number:05}" for number in rng.permutation(n)],
        "age": age,
        "sex": rng.integers(1, 3, n),
        "bmi": bmi.round(1),
        "planted": planted + 1,
    }
    for group, (items, usual) in FOOD_GROUPS.items():
        liking = np.array(usual)[planted] * appetite * rng.lognormal(0, 0.22, n)
        for item in range(1, items + 1):
            answers = 1.0 + np.digitize(liking * rng.lognormal(0, 0.45, n) * (rng.random(n) > 0.06), _ANSWER_BOUNDS)
            gaps = np.where(rng.random(n) < 0.3, _NO_IDEA, np.nan)
            table[f"{group.replace(' ', '_')}_{item}"] = pd.array(
                np.where(rng.random(n) < careless, gaps, answers), dtype="Int64"
            )
    return {"children.csv": pd.DataFrame(table)}
