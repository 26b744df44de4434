"""The description and the two tables of a simulation study."""

import pandas as pd

from epiclust.methods import METHODS
from epiclust.parameters.experiments import SimulatedDesign
from epiclust.report.sheet import Sheet
from epiclust.report.wording import interval

_ORIENTATIONS = {
    "uniform": "The clusters are turned uniformly at random.",
    "reflected": "The clusters lie nearly along the variables, as in Greve's study.",
}


def description(sheet: Sheet, replicates: int, design: SimulatedDesign) -> None:
    separation = f"{design.separation:g}".replace("-", "−")
    sheet.text(
        "study",
        f"{replicates:,} data sets of each geometry, each with {design.clusters} clusters of "
        f"{design.sizes[0]} to {design.sizes[1]} rows in {design.variables} variables, "
        f"at a separation index of {separation}. {_ORIENTATIONS[design.orientation]} "
        "Every method was told the number of clusters, and is scored by its adjusted Rand index (ARI) with the "
        "truth: 1 is perfect, and 0 is chance.",
    )


def _named(table: pd.DataFrame, *methods: str) -> pd.DataFrame:
    titles = {name: method.title for name, method in METHODS.items()}
    columns = {column.capitalize(): table[column].map(titles) for column in methods}
    return pd.DataFrame({"Geometry": table["geometry"].str.capitalize(), **columns})


def wins(sheet: Sheet, table: pd.DataFrame) -> None:
    shown = _named(table, "method", "against")
    for outcome in ("wins", "ties", "losses"):
        shares = 100 * table[[outcome, f"{outcome}_low", f"{outcome}_high"]].to_numpy()
        shown[outcome.capitalize()] = [interval(*row, unit="%") for row in shares]
    caption = "Shares of the data sets, with 95% Monte Carlo intervals."
    sheet.table(
        "study",
        "wins",
        table,
        title="How often one method is nearer the truth than another",
        caption=caption,
        shown=shown,
    )


def scores(sheet: Sheet, table: pd.DataFrame) -> None:
    shown = _named(table, "method")
    shown["Fitted"] = table["replicates"]
    shown["Mean"] = [interval(*row) for row in table[["mean", "low", "high"]].to_numpy()]
    shown = shown.join(table.filter(regex=r"^p\d").rename(columns=lambda column: f"{column[1:]}th"))
    caption = "The data sets that could be fitted, the mean with its 95% Monte Carlo interval, and percentiles."
    sheet.table("study", "ari", table, title="Adjusted Rand index with the truth", caption=caption, shown=shown)
