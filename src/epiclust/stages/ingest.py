"""One raw file to Parquet. A long table is narrowed and summarised here, so that no later job holds all of it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

from epiclust.errors import InputError
from epiclust.read.reading import Reading
from epiclust.read.tables import read_compact, read_table
from epiclust.settings.formulas import reach
from epiclust.settings.table_steps import LOOKUP, TableSteps
from epiclust.stages.raw_files import checksums_after_reading, raw_path
from epiclust.stages.shaping import shaped
from epiclust.stages.stored_tables import save_table
from epiclust.stages.task import Task
from epiclust.table import Table


def run(task: Task) -> None:
    save_table(task, _shaped(task) if "steps" in task.settings else _whole(task))


def _reading(task: Task) -> Reading:
    return Reading(**{field.name: task.settings[field.name] for field in fields(Reading) if field.name != "used"})


def _whole(task: Task) -> Table:
    path = raw_path(task)
    table = read_table(path, _reading(task))
    if table.question:
        raise InputError(f"File '{table.file}': {table.question}")
    table.sha256 = checksums_after_reading(task, path)
    return table


def _shaped(task: Task) -> Table:
    steps = TableSteps.from_json(task.settings["steps"])
    variables = task.settings["variables"]
    lookup = _whole(_lookup_task(task)) if LOOKUP in task.settings else None
    used = [*reach(steps.names, variables), *steps.rename] if steps.summaries else None
    path = raw_path(task)
    table = read_compact(path, replace(_reading(task), used=used))
    with ThreadPoolExecutor(1) as beside:
        checksums = beside.submit(checksums_after_reading, task, path)
        result = shaped(table, steps, variables, lookup)
    return replace(result, sha256=result.sha256 | checksums.result())


def _lookup_task(task: Task) -> Task:
    prefix = f"{LOOKUP}_"
    inputs = {role.removeprefix(prefix): path for role, path in task.inputs.items() if role.startswith(prefix)}
    files = {role.removeprefix(prefix): path for role, path in task.files.items() if role.startswith(prefix)}
    return replace(task, settings=task.settings[LOOKUP], inputs=inputs, files=files)
