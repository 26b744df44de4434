"""Tables between jobs."""

from dataclasses import fields

import pandas as pd

from epiclust.prepare.joins import Joined, join
from epiclust.stages.task import Task
from epiclust.table import Table


def save_table(task: Task, table: Table) -> None:
    table.frame.to_parquet(task.path("table.parquet"))
    task.write("table", {field.name: getattr(table, field.name) for field in fields(table) if field.name != "frame"})


def load_table(task: Task, role: str) -> Table:
    return Table(pd.read_parquet(task.inputs[role] / "table.parquet"), **task.read(role, "table"))


def load_joined(task: Task) -> Joined:
    tables = {role: load_table(task, role) for role in task.inputs if role.startswith("table_")}
    return join(task.settings["joining"], tables)
