"""The tables and figures of a simulation study, from its shards."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from epiclust.artifacts.simulated import Scored
from epiclust.cluster.procedure import Procedure
from epiclust.evidence.agreement import adjusted_rand, match_clusters
from epiclust.methods import METHODS
from epiclust.parameters.experiments import SimulationSummaryParameters
from epiclust.parameters.presenting import Look
from epiclust.report.page import write_plain_page
from epiclust.report.plot import experiments as plots
from epiclust.report.sections import simulation
from epiclust.report.sheet import Sheet
from epiclust.simulate.greve import pairwise_wins, score_summary
from epiclust.simulate.qiu_joe import generate


def run(parameters: SimulationSummaryParameters, *, output: Path, shards: Mapping[str, Scored]) -> None:
    methods, sheet = parameters.design.methods, Sheet(output, Look(audience="all", synthetic=True))
    rows = pd.DataFrame(
        {"geometry": shard.geometry, "replicate": replicate, **scores}
        for shard in shards.values()
        for replicate, scores in shard.scores.items()
    )
    by_geometry = {name: rows[rows["geometry"] == name].sort_values("replicate") for name in parameters.geometries}
    scores = pd.concat(by_geometry.values())
    wins, summary = (
        pd.DataFrame(
            {"geometry": geometry, **row}
            for geometry, own in by_geometry.items()
            for row in table(own[methods].to_numpy(), methods)
        )
        for table in (pairwise_wins, score_summary)
    )
    simulation.description(sheet, parameters.replicates, parameters.design)
    simulation.wins(sheet, wins)
    simulation.scores(sheet, summary)
    sheet.csv("scores", scores)
    _unequal_clusters(sheet, methods, parameters.seed)
    _geometries(sheet, parameters.geometries, parameters.seed)
    caption = "Boxes span the quartiles, and whiskers the 5th to the 95th percentile."
    sheet.figure("study", "ari", plots.score_boxes(scores, methods), title="Agreement with the truth", caption=caption)
    write_plain_page(sheet.exhibits, f"Simulation: {parameters.name}", synthetic=True)


def _geometries(sheet: Sheet, geometries: list[str], seed: int) -> None:
    rng = np.random.default_rng(seed)
    drawn = {geometry.capitalize(): generate(geometry, rng, separation=0.05, variables=2) for geometry in geometries}
    figure = plots.labelled_planes({title: (data.x, data.labels) for title, data in drawn.items()})
    sheet.figure(
        "study",
        "geometries",
        figure,
        title="The geometries",
        caption="Illustrations in two variables, at a separation index of 0.05.",
    )


def _unequal_clusters(sheet: Sheet, methods: list[str], seed: int) -> None:
    rng = np.random.default_rng(seed)
    shapes: list[Any] = [
        ((0, 0), [[9, 0], [0, 0.15]], 200),
        ((-1.5, 2.6), [[0.25, 0], [0, 0.25]], 80),
        ((3.5, 4), [[1.5, 1.1], [1.1, 1.5]], 140),
    ]
    x = np.vstack([rng.multivariate_normal(*shape) for shape in shapes])
    truth = np.repeat(np.arange(3), [size for *_, size in shapes])
    panels = {"True clusters": (x, truth)}
    for method in methods:
        labels = Procedure(method, (3,), seed=seed).fit(x, np.ones(len(x)))[3].labels
        panels[f"{METHODS[method].title}\nARI {adjusted_rand(truth, labels):.2f}"] = (
            x,
            np.r_[match_clusters(truth, labels), -1][labels],
        )
    caption = "An illustration, made to have three clusters of unequal volume and shape."
    sheet.figure(
        "study",
        "methods",
        plots.labelled_planes(panels),
        title="What each method makes of unequal clusters",
        caption=caption,
    )
