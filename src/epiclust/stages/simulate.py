"""One shard of a simulation study."""

from epiclust.parallel import spread
from epiclust.simulate.greve import score_replicate
from epiclust.stages.task import Task


def run(task: Task) -> None:
    settings = task.settings
    replicates = range(settings["first"], settings["stop"])
    scores = spread(
        lambda replicate: score_replicate(settings["geometry"], replicate, settings["seed"], **settings["design"]),
        replicates,
        settings["geometry"],
    )
    task.write(
        "scores",
        [
            {"geometry": settings["geometry"], "replicate": replicate, **row}
            for replicate, row in zip(replicates, scores, strict=True)
        ],
    )
