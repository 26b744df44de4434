"""One shard of a simulation study."""

import time

from epiclust.parallel import spread, thread_count
from epiclust.simulate.greve import score_replicate
from epiclust.stages.task import Task


def run(task: Task) -> None:
    settings, start = task.settings, time.perf_counter()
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
    print(
        f"{len(replicates)} data sets in {time.perf_counter() - start:.1f} s, with {thread_count()} thread(s)",
        flush=True,
    )
