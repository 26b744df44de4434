"""A finished dataset's results, for notebooks."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from epiclust.errors import InputError


@dataclass(frozen=True)
class Results:
    """`tables` holds those in `tables/` by name, and `confidential` the unsuppressed ones for people.

    `analysis` is None for results that were made without analysis.csv.
    """

    assignments: pd.DataFrame
    outliers: pd.DataFrame
    exclusions: pd.DataFrame
    flow: pd.DataFrame
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    confidential: dict[str, pd.DataFrame]
    analysis: pd.DataFrame | None


def load_results(folder: str | Path) -> Results:
    """Load `results/<dataset>`. Ids stay text, with their leading zeros."""
    folder = Path(folder)
    if not (folder / "summary.json").is_file():
        raise InputError(f"{folder} holds no finished results. Give a folder such as results/my_study.")
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))

    def read(path: Path) -> pd.DataFrame:
        return pd.read_csv(path, dtype={summary["id"]: str}, keep_default_na=False, na_values=[""])

    def read_all(name: str) -> dict[str, pd.DataFrame]:
        return {path.stem: read(path) for path in sorted((folder / name).glob("*.csv"))}

    assignments, outliers, exclusions, flow = (
        read(folder / f"{name}.csv") for name in ("assignments", "outliers", "exclusions", "flow")
    )
    return Results(
        assignments=assignments,
        outliers=outliers,
        exclusions=exclusions,
        flow=flow,
        summary=summary,
        tables=read_all("tables"),
        confidential=read_all("confidential"),
        analysis=read(folder / "analysis.csv") if (folder / "analysis.csv").is_file() else None,
    )
