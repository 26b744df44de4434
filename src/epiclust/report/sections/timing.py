"""The findings, figures and tables of the timed comparison."""

import pandas as pd

from epiclust.methods import METHODS
from epiclust.report.plot.experiments import curves
from epiclust.report.sheet import Sheet

DATA = {"raw": "Untrained rows", "som": "SOM-trained"}
_RULES = {"mil": "MIL-SOM", "kohonen": "Kohonen's rule", "batch": "Batch rule"}
_LABELS = {
    "data": "Data",
    "method": "Method",
    "rule": "Rule",
    "percent": "Percent of the rows",
    "seconds": "Seconds",
    "som_seconds": "Seconds to train the map",
    "mse_db": "Mean squared error (dB)",
    "epochs": "Epochs",
    "quantisation_error": "Quantisation error",
    "topographic_error": "Topographic error",
}


def findings(sheet: Sheet, runs: pd.DataFrame, rules: pd.DataFrame) -> None:
    """The paper's claims, in figures for these rows."""
    whole = runs.query("percent == 100 and data == 'raw'").set_index("method")
    fes, lloyd = whole.loc["fes_kmeans"], whole.loc["kmeans"]
    sentence = f"With all the rows, FES-k-means takes {fes['seconds'] / lloyd['seconds']:.1f} times as long as k-means."
    if pd.notna(gap := fes["mse_db"] - lloyd["mse_db"]):
        sentence += f" Its error is {_compared(gap, ' dB')}."
    longest = rules[rules["epochs"] == rules["epochs"].max()].set_index("rule")
    mil, kohonen = longest.loc["mil"], longest.loc["kohonen"]
    gap = 100 * (mil["quantisation_error"] - kohonen["quantisation_error"]) / (kohonen["quantisation_error"] or 1)
    sheet.text(
        "study",
        f"{sentence} Over {mil['epochs']:.0f} epochs, MIL-SOM takes {mil['seconds'] / kohonen['seconds']:.1f} times as "
        f"long as Kohonen's rule, and its quantisation error is {_compared(gap, '%')}. "
        "FES-k-means and MIL-SOM are reconstructions.",
    )


def _compared(gap: float, unit: str) -> str:
    return f"{abs(gap):.2f}{unit} {'higher' if gap > 0 else 'lower'}" if round(gap, 2) else "the same"


def kmeans_variants(sheet: Sheet, runs: pd.DataFrame) -> None:
    named = runs.assign(method=runs["method"].map(lambda name: METHODS[name].title), data=runs["data"].map(DATA))
    for name, column, caption in (
        ("runtime", "seconds", "The right panel leaves out the time to train the map, which all three share."),
        ("error", "mse_db", "Measured on the rows; lower is better. A jump means that every start ended poorly."),
    ):
        panels = [(label, named[named["data"] == label], "percent", column) for label in DATA.values()]
        sheet.figure("study", name, curves(panels, "method", _LABELS), title=name.capitalize(), caption=caption)
    shown = named[named["percent"] == 100].drop(columns=["percent", "rows"]).rename(columns=_LABELS)
    sheet.table("study", "kmeans", runs, title="With all the rows", shown=shown)


def som_rules(sheet: Sheet, rules: pd.DataFrame, rows: int) -> None:
    named = rules.assign(rule=rules["rule"].map(_RULES))
    pairs = ("epochs", "quantisation_error"), ("seconds", "quantisation_error"), ("epochs", "topographic_error")
    figure = curves([("", named, *pair) for pair in pairs], "rule", _LABELS)
    caption = f"On {rows:,} rows. Lower is better."
    sheet.figure("study", "som_rules", figure, title="MIL-SOM against Kohonen's rules", caption=caption)
    sheet.table("study", "som_rules", rules, title="The same, in figures", shown=named.rename(columns=_LABELS))
