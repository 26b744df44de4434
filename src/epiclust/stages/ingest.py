"""One raw file to Parquet."""

from dataclasses import fields

from epiclust.read.tables import Reading, read_table
from epiclust.stages.raw_files import checksums_after_reading, raw_path
from epiclust.stages.stored_tables import save_table
from epiclust.stages.task import Task


def run(task: Task) -> None:
    path = raw_path(task)
    table = read_table(path, Reading(**{field.name: task.settings[field.name] for field in fields(Reading)}))
    table.sha256 = checksums_after_reading(task, path)
    save_table(task, table)
