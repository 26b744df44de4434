"""Oyana's comparison on one dataset: time and error against the share of the rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.artifacts.coded import Coded
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.agreement import match_clusters
from epiclust.evidence.embedding import principal_plane
from epiclust.parallel import thread_count
from epiclust.parameters.experiments import TimingParameters
from epiclust.parameters.presenting import Look
from epiclust.report.page import write_plain_page
from epiclust.report.plot import experiments as plots
from epiclust.report.sections import timing
from epiclust.report.sheet import Sheet
from epiclust.report.wording import sentences
from epiclust.simulate.scaling import PERCENTS, STARTS, compare_kmeans, compare_som_rules

_MOST_POINTS = 5000
_MOST_ROWS_FOR_RULES = 100_000


def run(parameters: TimingParameters, *, output: Path, coded: Coded) -> None:
    x, sheet = coded.x, Sheet(output, Look(audience="all", synthetic=parameters.synthetic))
    runs = pd.DataFrame(compare_kmeans(x, parameters.k, parameters.seed, parameters.som)).astype({"mse_db": float})
    trained_on = x[:: -(-len(x) // _MOST_ROWS_FOR_RULES)].copy()
    rules = pd.DataFrame(compare_som_rules(trained_on, parameters.seed))
    left_out = "Shares too small to be fitted with these settings are left out."
    opening = sentences(
        f"{len(x):,} rows × {x.shape[1]} columns, k = {parameters.k}, on {thread_count()} threads. "
        f"The three methods get the same {STARTS} random starts and the same compiled routines.",
        left_out if runs["percent"].nunique() < len(PERCENTS) else None,
    )
    sheet.text("study", opening)
    timing.findings(sheet, runs, rules)
    timing.kmeans_variants(sheet, runs)
    if parameters.are_places and x.shape[1] > 1:
        caption = "A sample of the rows, on their first two principal components. Matching clusters share a colour."
        figure = plots.labelled_planes(_partitions(x, parameters))
        sheet.figure("study", "clusters", figure, title="FES-k-means without and with the map", caption=caption)
    timing.som_rules(sheet, rules, len(trained_on))
    write_plain_page(sheet.exhibits, f"k-means and SOM variants on {parameters.dataset}", parameters.synthetic)


def _partitions(x: Floats, parameters: TimingParameters) -> dict[str, tuple[Floats, Ints]]:
    k = parameters.k
    raw, trained = (
        Procedure("fes_kmeans", (k,), som=som, seed=parameters.seed).fit(x, np.ones(len(x)))[k].labels
        for som in (None, parameters.som)
    )
    shown, points = slice(None, None, len(x) // _MOST_POINTS + 1), principal_plane(x)[0]
    return {
        timing.DATA["raw"]: (points[shown], raw[shown]),
        timing.DATA["som"]: (points[shown], match_clusters(raw, trained)[trained][shown]),
    }
