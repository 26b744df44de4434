"""Copies a finished job's files into results/, and clears out the jobs that the config no longer asks for."""

import shutil
from pathlib import Path

from epiclust.stages.task import Task

# Written only for some configs, so Snakemake does not know to remove an old one.
_OPTIONAL = (
    "clusters.gpkg",
    "field_visits.gpkg",
    "field_visits.csv",
    "unmatched.csv",
    "memberships.csv",
    "confidential",
)


def run(task: Task) -> None:
    source, folder = task.inputs["final"], task.output.parent
    for name in _OPTIONAL:
        _remove(folder / name)
    # The target goes last, so that its presence means that the rest is there.
    for path in sorted(source.glob("[!.]*"), key=lambda path: path.name == task.output.name):
        if path.is_dir():
            shutil.copytree(path, folder / path.name, copy_function=shutil.copyfile, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, folder / path.name)
    work, keep = source.parents[1], set(task.settings["keep"])
    for root in (work, work / "instructions", work.parents[1] / "logs" / work.name):
        for path in root.glob("*/*-*"):
            if f"{path.parent.name}/{path.stem}" not in keep:
                _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
