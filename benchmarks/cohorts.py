"""Cohorts for checking and timing survival models. As a script, prints the NHANES one as CSV."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from epiclust.estimate.follow_up import FollowUp
from epiclust.estimate.survey import Design

COVARIATES = ["age", "female", "income"]


def nhanes(data_dir: Path) -> pd.DataFrame:
    """Everyone examined in 2005-2006. Adults with linked mortality are grouped by body mass index; others are -1."""
    folder = data_dir / "nhanes"
    deaths = pd.read_fwf(
        folder / "NHANES_2005_2006_MORT_2015_PUBLIC.dat",
        colspecs=[(0, 14), (15, 16), (45, 48)],
        names=["SEQN", "dead", "months"],
        na_values=".",
    )
    people, bodies = (
        pyreadstat.read_xport(folder / name, encoding="latin1")[0] for name in ("DEMO_D.xpt", "BMX_D.xpt")
    )
    table = people.merge(bodies, on="SEQN").merge(deaths, on="SEQN")
    grouped = (table["RIDAGEYR"] >= 20) & table["BMXBMI"].notna() & table["dead"].notna()
    return pd.DataFrame(
        {
            "stratum": table["SDMVSTRA"].astype(int),
            "unit": table["SDMVPSU"].astype(int),
            "weight": table["WTMEC2YR"],
            "group": np.where(grouped, np.digitize(table["BMXBMI"], [25, 30, 35]), -1),
            "age": table["RIDAGEYR"],
            "female": table["RIAGENDR"] - 1,
            "income": table["INDFMPIR"],
            "years": table["months"] / 12,
            "dead": table["dead"],
        }
    )


def synthetic(rows: int, seed: int = 0) -> pd.DataFrame:
    """The same columns, with follow-up in whole months."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "stratum": rng.integers(50, size=rows),
            "unit": rng.integers(2, size=rows),
            "weight": rng.lognormal(8, 0.6, rows).round(),
            "group": rng.integers(4, size=rows),
            "age": rng.integers(20, 86, rows),
            "female": rng.integers(2, size=rows),
            "income": rng.uniform(0, 5, rows).round(2),
        }
    )
    hazard = np.exp(0.07 * table["age"] + 0.2 * table["group"] - 0.4 * table["female"] - 0.1 * table["income"] - 8)
    death, end = rng.exponential(1 / hazard), rng.uniform(9, 11, rows)
    return table.assign(years=np.ceil(12 * np.minimum(death, end)) / 12, dead=(death < end).astype(float))


def design_of(table: pd.DataFrame) -> Design:
    return Design(*(table[name].to_numpy() for name in ("weight", "stratum", "unit")), np.arange(len(table)))


def follow_up_of(table: pd.DataFrame, *, by_age: bool = False) -> FollowUp:
    years, dead, age = (table[name].to_numpy(dtype=float) for name in ("years", "dead", "age"))
    return FollowUp(age + years, dead, age) if by_age else FollowUp(years, dead)


if __name__ == "__main__":
    nhanes(Path(os.environ["EPICLUST_DATA"])).to_csv(sys.stdout, index=False)
