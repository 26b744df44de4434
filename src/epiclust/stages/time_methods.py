"""Oyana's comparison on one dataset: time and error against the share of the rows."""

from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.cluster.procedure import Procedure
from epiclust.evaluate.agreement import match_clusters
from epiclust.evaluate.embedding import principal_plane
from epiclust.methods import METHODS
from epiclust.parallel import thread_count
from epiclust.plot import experiments as plots
from epiclust.report.exhibits import Exhibits
from epiclust.simulate.scaling import compare_kmeans, compare_som_rules
from epiclust.stages.gathering import write_plain_page
from epiclust.stages.task import Task

_AXES = {
    "percent": "Percent of the rows",
    "seconds": "Seconds",
    "mse_db": "Mean squared error (dB)",
    "epochs": "Epochs",
    "quantisation_error": "Quantisation error",
    "topographic_error": "Topographic error",
}
_DATA = {"raw": "Untrained rows", "som": "SOM-trained"}
_MOST_POINTS = 5000
_MOST_ROWS_FOR_RULES = 100_000


def run(task: Task) -> None:
    settings, x = task.settings, task.load("transform", "matrix")["x"]
    exhibits = Exhibits(task.output, synthetic=settings["synthetic"])
    runs = pd.DataFrame(compare_kmeans(x, settings["k"], settings["seed"], settings["som"])).astype({"mse_db": float})
    named = runs.assign(method=runs["method"].map(lambda name: METHODS[name].title))
    exhibits.text(
        "study",
        (
            f"{len(x):,} rows × {x.shape[1]} columns, k = {settings['k']}, on {thread_count()} threads. "
            "The three methods get the same random starts and the same compiled routines."
        ),
    )
    captions = {
        "seconds": (
            "runtime",
            "Runtime",
            (
                "The time to train the map, which all three would share, is in the table's file and not in the "
                "right panel."
            ),
        ),
        "mse_db": (
            "error",
            "Error",
            "Always measured on the rows. Lines that coincide found the same clusters.",
        ),
    }
    for column, (name, title, caption) in captions.items():
        panels = [(label, named[named["data"] == data], "percent", column) for data, label in _DATA.items()]
        exhibits.figure("study", name, plots.curves(panels, "method", _AXES), title, caption)
    exhibits.table(
        "study",
        "kmeans",
        runs,
        "With all the rows",
        "",
        named[named["percent"] == 100].drop(columns="percent"),
    )
    if settings["rows"] == "places" and x.shape[1] > 1:
        caption = "A sample of the rows, on their first two principal components. Matching clusters share a colour."
        exhibits.figure(
            "study",
            "clusters",
            plots.labelled_planes(_partitions(x, settings)),
            "FES-k-means without and with the map",
            caption,
        )
    rules = pd.DataFrame(compare_som_rules(x[:: len(x) // (_MOST_ROWS_FOR_RULES + 1) + 1].copy(), settings["seed"]))
    panels = [
        ("", rules, *axes)
        for axes in (
            ("epochs", "quantisation_error"),
            ("seconds", "quantisation_error"),
            ("epochs", "topographic_error"),
        )
    ]
    exhibits.figure(
        "study",
        "som_rules",
        plots.curves(panels, "rule", _AXES),
        "MIL-SOM against Kohonen's rules",
        f"Lower is better. On at most {_MOST_ROWS_FOR_RULES:,} rows. MIL-SOM is a reconstruction.",
    )
    exhibits.table("study", "som_rules", rules, "The same, in figures")
    exhibits.close()
    write_plain_page(
        task.output, f"k-means and SOM variants on {task.dataset.partition('.')[2]}", settings["synthetic"]
    )


def _partitions(x: Floats, settings: dict[str, Any]) -> dict[str, tuple[Floats, Ints]]:
    k = settings["k"]
    raw, trained = (
        Procedure("fes_kmeans", (k,), som=som, seed=settings["seed"]).fit(x, np.ones(len(x)))[k].labels
        for som in (None, settings["som"])
    )
    shown, points = slice(None, None, len(x) // _MOST_POINTS + 1), principal_plane(x)[0]
    return {
        _DATA["raw"]: (points[shown], raw[shown]),
        _DATA["som"]: (points[shown], match_clusters(raw, trained)[trained][shown]),
    }
