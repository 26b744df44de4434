"""Running planned jobs in this process, without Snakemake."""

import json
from pathlib import Path
from typing import Any

from epiclust.errors import InputError
from epiclust.pipeline.jobs import Download, Job
from epiclust.pipeline.runner import run_stage
from epiclust.pipeline.store import load


def build(job: Job | Download, root: Path) -> Path:
    """The job's folder under `root`, once it and all before it have been built there."""
    if isinstance(job, Download):
        if not Path(job.output).exists():
            url = job.parameters.url
            raise InputError(f"{url} has not been downloaded yet. Run the workflow, or put the file in `data_dir`.")
        return Path(job.output)
    if not (done := root / job.output / ".done").exists():
        inputs = {role: build(source, root) for role, source in job.inputs.items()}
        inputs |= {role: Path(path) for role, path in job.files.items()}
        run_stage(job.stage, json.loads(json.dumps(job.told, sort_keys=True)), inputs, root / job.output)
        done.touch()
    return root / job.output


def artifact_of(job: Job, root: Path) -> Any:
    return load(build(job, root))
