"""The tables and figures of a simulation study, from its shards."""

from typing import Any

import numpy as np
import pandas as pd

from epiclust.cluster.procedure import Procedure
from epiclust.evaluate.agreement import adjusted_rand, match_clusters
from epiclust.methods import METHODS
from epiclust.plot import experiments as plots
from epiclust.report import simulation_section
from epiclust.report.exhibits import Exhibits
from epiclust.simulate.greve import pairwise_wins, score_summary
from epiclust.simulate.qiu_joe import generate
from epiclust.stages.gathering import write_plain_page
from epiclust.stages.task import Task


def run(task: Task) -> None:
    settings, design = task.settings, task.settings["design"]
    methods, exhibits = design["methods"], Exhibits(task.output, synthetic=True)
    shards = pd.DataFrame([row for role in task.inputs for row in task.read(role, "scores")])
    by_geometry = {
        geometry: shards[shards["geometry"] == geometry].sort_values("replicate") for geometry in settings["geometries"]
    }
    scores = pd.concat(by_geometry.values())
    simulation_section.description(exhibits, settings["replicates"], design)
    wins, summary = (
        pd.DataFrame(
            [
                {"geometry": geometry, **row}
                for geometry, rows in by_geometry.items()
                for row in table(rows[methods].to_numpy(), methods)
            ]
        )
        for table in (pairwise_wins, score_summary)
    )
    simulation_section.wins(exhibits, wins)
    simulation_section.scores(exhibits, summary)
    exhibits.table(None, "scores", scores)
    _unequal_clusters(exhibits, methods, settings["seed"])
    _geometries(exhibits, settings["geometries"], settings["seed"])
    exhibits.figure(
        "study",
        "ari",
        plots.score_boxes(scores, methods),
        "Agreement with the truth",
        "Boxes span the quartiles, and whiskers the 5th to the 95th percentile.",
    )
    exhibits.close()
    write_plain_page(task.output, f"Simulation: {task.dataset.partition('.')[2]}", synthetic=True)


def _geometries(exhibits: Exhibits, geometries: list[str], seed: int) -> None:
    rng = np.random.default_rng(seed)
    drawn = {geometry.capitalize(): generate(geometry, rng, separation=0.05, variables=2) for geometry in geometries}
    figure = plots.labelled_planes({title: (data.x, data.labels) for title, data in drawn.items()})
    exhibits.figure(
        "study",
        "geometries",
        figure,
        "The geometries",
        "Illustrations in two variables, at a separation index of 0.05.",
    )


def _unequal_clusters(exhibits: Exhibits, methods: list[str], seed: int) -> None:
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
    exhibits.figure(
        "study",
        "methods",
        plots.labelled_planes(panels),
        "What each method makes of unequal clusters",
        caption,
    )
