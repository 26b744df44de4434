"""One raw file to Parquet."""

from dataclasses import fields
from pathlib import Path

from epiclust.errors import InputError
from epiclust.plan.fingerprints import file_sha256
from epiclust.read.tables import Reading, read_table
from epiclust.stages.stored_tables import save_table
from epiclust.stages.task import Task
from epiclust.table import Table


def run(task: Task) -> None:
    save_table(task, read(task))


def read(task: Task) -> Table:
    settings = task.settings
    if "absent" in settings:
        raise InputError(settings["absent"])
    if "example" in task.inputs:
        path = task.inputs["example"] / settings["name"]
    else:
        path = task.inputs.get("download") or Path(task.files["path"])
    table = read_table(path, Reading(**{field.name: settings[field.name] for field in fields(Reading)}))
    table.sha256 = settings.get("checksums") or {settings["name"]: file_sha256(path)}
    if "checksums" in settings and any(
        file_sha256(path.with_name(name)) != known for name, known in table.sha256.items()
    ):
        raise InputError(f"File '{path}' changed after the run was planned. Run again.")
    return table
