"""Synthetic studies that are hard to pass on: rare values, few exclusions, and analyses that nearly agree."""

import numpy as np
import pandas as pd
from support import entry

RARE_JOBS = ["lighthouse keeper", "falconer", "bellfounder"]
SOUGHT_NAME = "Resident 0007"
NUMBERS = ["a", "b", "income", "viral_load", "age"]
CATEGORIES = ["job", "hiv", "smoker"]


def people(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(60, 320))
    group = rng.choice(4, size, p=rng.dirichlet([12, 8, 5, 0.6]))
    centres = rng.uniform(3.5, 7) * np.array([[0, 0], [1, 0], [0, 1], [2, 2]])
    a, b = (20 + centres[group] + rng.normal(size=(size, 2))).T
    job = rng.choice(["clerk", "driver", "nurse", "teacher"], size, p=rng.dirichlet([9, 6, 3, 1])).astype(object)
    for name in RARE_JOBS[: rng.integers(4)]:
        job[rng.choice(size, rng.integers(1, 5))] = name
    hiv = np.isin(np.arange(size), rng.choice(size, rng.choice([2, 4, 8, 15, 40]), replace=False))
    table = pd.DataFrame(
        {
            "id": 7_310_000 + 7 * np.arange(size),
            "name": [f"Resident {row:04}" for row in range(size)],
            "a": a.round(5),
            "b": b.round(5),
            "job": job,
            "hiv": hiv.astype(int),
            "smoker": (rng.random(size) < rng.uniform(0.02, 0.7, 4)[group]).astype(float),
            "income": rng.lognormal(10.5, 0.7, size).round(2),
            "viral_load": (hiv * rng.lognormal(11, 0.8, size)).round(2),
            "age": rng.uniform(20, 80, size).round(3),
            "weight": rng.lognormal(0, 0.6, size),
            "x": rng.normal(442_000, 900, size).round(1),
            "y": rng.normal(4_632_000, 900, size).round(1),
        }
    )
    for name in ("income", "smoker"):
        table.loc[rng.choice(size, rng.choice([0, 0, 1, 3, 12])), name] = np.nan
    table.loc[rng.choice(size, rng.choice([0, 1, 1, 2, 4, 20])), "a"] = np.nan
    table["months"] = rng.exponential(60 / (1 + group)).round(5)
    table["dead"] = (rng.random(size) < rng.uniform(0.03, 0.8, 4)[group]).astype(int)
    # Nearly every death is of one cause.
    table["heart"] = np.where(table["dead"], rng.random(size) < rng.choice([0.5, 0.95]), np.nan)
    table.loc[rng.choice(size, rng.choice([0, 0, 1])), "months"] = np.nan
    return table


def study(folder, seed):
    """The table and its dataset. One in three is weighted, and one in four is mapped."""
    table, k = people(seed), 3 + seed % 2
    dataset = entry(
        folder,
        table,
        path=str(folder / "table.csv"),
        features=["a", "b"],
        filters=[{"drop": f'name == "{SOUGHT_NAME}"'}] if seed % 5 < 2 else [],
        describe=["income", "viral_load", "age", "job", "smoker"],
        cross_tables=CATEGORIES,
        outcomes=["hiv", "smoker", "income", "job"],
        survival={
            "death": {"time": "months", "event": "dead"},
            "heart": {"time": "months", "event": "dead", "cause": "heart"},
        },
        adjust_for=["age"],
        survey={"weight": "weight"} if seed % 3 == 2 else None,
        geometry={"x": "x", "y": "y", "crs": "EPSG:32616"} if seed % 4 == 3 else None,
        analyses={"main": {"k": k}, "tree": {"method": "ward", "k": k}},
    )
    return table, dataset
