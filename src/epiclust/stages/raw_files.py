"""The file that an ingest job reads."""

from pathlib import Path

from epiclust.errors import InputError
from epiclust.plan.records import file_sha256
from epiclust.stages.task import Task


def raw_path(task: Task) -> Path:
    if "absent" in task.settings:
        raise InputError(task.settings["absent"])
    if "example" in task.inputs:
        return task.inputs["example"] / task.settings["name"]
    return task.inputs.get("download") or Path(task.files["path"])


def checksums_after_reading(task: Task, path: Path) -> dict[str, str]:
    """Of the file and its sidecars, which must be those that the job is named for."""
    planned = task.settings.get("checksums", {})
    if any(file_sha256(path.with_name(name)) != known for name, known in planned.items()):
        raise InputError(f"File '{path}' changed after the run was planned. Run again.")
    return planned or {task.settings["name"]: file_sha256(path)}
