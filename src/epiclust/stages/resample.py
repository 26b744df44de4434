"""One shard of an analysis's bootstraps and nulls."""

from epiclust.evaluate.evidence import resample
from epiclust.stages.stored_fits import load_fits, load_sample
from epiclust.stages.task import Task


def run(task: Task) -> None:
    procedure, fits = load_fits(task)
    task.write("resampled", resample(procedure, load_sample(task), fits, **task.settings))
