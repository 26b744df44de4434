"""Trains a self-organising map."""

from epiclust.cluster.som.quality import describe_som
from epiclust.cluster.som.training import train_som
from epiclust.stages.task import Task


def run(task: Task) -> None:
    stored = task.load("transform", "matrix")
    x, weights = stored["x"], stored["weights"]
    som = train_som(x, weights, task.settings["seed"], **task.settings["som"])
    quality = describe_som(som, x, weights)
    task.save(
        "som",
        codebook=som.codebook,
        positions=som.positions,
        u_matrix=quality.u_matrix,
        hits=quality.hits,
        units=quality.units,
    )
    figures = {name: getattr(quality, name) for name in ("quantisation_error", "topographic_error", "suggested_k")}
    task.write("som", {"shape": som.shape, "grid": som.grid, "rule": task.settings["som"]["rule"], **figures})
