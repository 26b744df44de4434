"""Running planned jobs in this process, without Snakemake."""

from importlib import import_module
from pathlib import Path

from epiclust.errors import InputError
from epiclust.plan.jobs import Download, Job
from epiclust.stages.task import Task


def task_of(job: Job, root: Path) -> Task:
    """The job's task, with its folder under `root`, once its inputs have been built there."""
    return Task(
        job.dataset,
        job.settings,
        {role: build(source, root) for role, source in job.inputs.items()},
        root / job.output,
        job.files,
    )


def build(job: Job | Download, root: Path) -> Path:
    if isinstance(job, Download):
        if not Path(job.output).exists():
            raise InputError(f"{job.url} has not been downloaded yet. Run the workflow, or put the file in `data_dir`.")
        return Path(job.output)
    if not (done := root / job.output / ".done").exists():
        import_module(f"epiclust.stages.{job.stage}").run(task_of(job, root))
        done.touch()
    return root / job.output
