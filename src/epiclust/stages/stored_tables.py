"""Tables between jobs."""

from collections.abc import Mapping
from dataclasses import fields

import pandas as pd

from epiclust.prepare.joins import Joined, join
from epiclust.prepare.long_tables import in_population, renamed
from epiclust.settings.table_steps import Joining
from epiclust.stages.task import Task
from epiclust.table import Table


def save_table(task: Task, table: Table) -> None:
    table.frame.to_parquet(task.path("table.parquet"))
    for version, frame in table.versions.items():
        frame.to_parquet(task.path(f"{version}.parquet"))
    about = {field.name: getattr(table, field.name) for field in fields(table) if field.name != "frame"}
    task.write("table", about | {"versions": list(table.versions)})


def load_table(task: Task, role: str) -> Table:
    folder = task.inputs[role]
    about = task.read(role, "table")
    about["versions"] = {version: pd.read_parquet(folder / f"{version}.parquet") for version in about["versions"]}
    return Table(pd.read_parquet(folder / "table.parquet"), **about)


def load_tables(task: Task) -> dict[str, Table]:
    return {role: load_table(task, role) for role in task.inputs if role.startswith("table_")}


def load_joined(task: Task) -> Joined:
    return join_stored(Joining.from_json(task.settings["joining"]), load_tables(task))


def join_stored(plan: Joining, stored: Mapping[str, Table]) -> Joined:
    tables = dict(stored)
    for cycle in plan.cycles:
        for position, entry in enumerate(cycle.tables):
            table = tables[entry.input]
            steps = entry.steps
            if not steps.reshapes:
                table = renamed(table, steps.rename, steps.id)
            if steps.id:
                table = in_population(table, steps.id, plan.population, is_first=position == 0)
            tables[entry.input] = table
    return join(plan, tables)
