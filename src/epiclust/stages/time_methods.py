"""Oyana's comparison on one dataset: time and error against the share of the rows."""

from typing import Any

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.cluster.procedure import Procedure
from epiclust.evaluate.agreement import match_clusters
from epiclust.evaluate.embedding import principal_plane
from epiclust.parallel import thread_count
from epiclust.plot import experiments as plots
from epiclust.report import timing_section
from epiclust.report.exhibits import Exhibits
from epiclust.simulate.scaling import PERCENTS, STARTS, compare_kmeans, compare_som_rules
from epiclust.stages.gathering import write_plain_page
from epiclust.stages.task import Task

_MOST_POINTS = 5000
_MOST_ROWS_FOR_RULES = 100_000


def run(task: Task) -> None:
    settings, x = task.settings, task.load("transform", "matrix")["x"]
    exhibits = Exhibits(task.output, synthetic=settings["synthetic"])
    runs = pd.DataFrame(compare_kmeans(x, settings["k"], settings["seed"], settings["som"])).astype({"mse_db": float})
    trained_on = x[:: -(-len(x) // _MOST_ROWS_FOR_RULES)].copy()
    rules = pd.DataFrame(compare_som_rules(trained_on, settings["seed"]))
    exhibits.text(
        "study",
        f"{len(x):,} rows × {x.shape[1]} columns, k = {settings['k']}, on {thread_count()} threads. "
        f"The three methods get the same {STARTS} random starts and the same compiled routines."
        + " Shares too small to be fitted with these settings are left out."
        * (runs["percent"].nunique() < len(PERCENTS)),
    )
    timing_section.findings(exhibits, runs, rules)
    timing_section.kmeans_variants(exhibits, runs)
    if settings["rows"] == "places" and x.shape[1] > 1:
        caption = "A sample of the rows, on their first two principal components. Matching clusters share a colour."
        exhibits.figure(
            "study",
            "clusters",
            plots.labelled_planes(_partitions(x, settings)),
            "FES-k-means without and with the map",
            caption,
        )
    timing_section.som_rules(exhibits, rules, len(trained_on))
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
        timing_section.DATA["raw"]: (points[shown], raw[shown]),
        timing_section.DATA["som"]: (points[shown], match_clusters(raw, trained)[trained][shown]),
    }
