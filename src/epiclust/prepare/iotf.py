"""Overweight and obesity in children, by the International Obesity Task Force's cut-offs.

2000: Cole, Bellizzi, Flegal and Dietz, BMJ 320:1240. 2012: Cole and Lobstein, Pediatric Obesity 7:284,
computed from that paper's L, M and S values and rounded to two decimals.
"""

from pathlib import Path

import numpy as np

from epiclust.arrays import Floats
from epiclust.errors import InputError

_OLDEST = 120


def weight_class(edition: str, bmi: Floats, age: Floats, is_male: Floats) -> Floats:
    """0 below overweight, 1 overweight, 2 obese. Missing under age two; adults' cut-offs from 18."""
    if not np.isin(is_male[~np.isnan(is_male)], (0, 1)).all() or (age > _OLDEST).any():
        raise InputError(f"iotf_{edition}() takes BMI, age in years, and a test for male such as `sex == 1`.")
    table = np.loadtxt(Path(__file__).with_name("iotf_files") / f"{edition}.csv", delimiter=",", skiprows=1)
    boys, girls = ([np.interp(age, table[:, 0], table[:, column]) for column in pair] for pair in ((1, 2), (3, 4)))
    # A BMI at the cut-off is in the heavier class, whatever the last bit of the interpolation.
    reached = bmi >= np.where(is_male == 1, boys, girls) - 1e-9
    return np.where(np.isnan(bmi + age + is_male) | (age < table[0, 0]), np.nan, reached.sum(axis=0))
