"""From tables as they were stored to one frame."""

from collections.abc import Mapping

from epiclust.parameters.tables import Joining
from epiclust.prepare.joins import Joined, join
from epiclust.prepare.long_tables import in_population, renamed
from epiclust.table import Table


def join_tables(plan: Joining, stored: Mapping[str, Table]) -> Joined:
    tables = dict(stored)
    for cycle in plan.cycles:
        for position, entry in enumerate(cycle.tables):
            table, steps = tables[entry.input], entry.steps
            if not steps.reshapes:
                table = renamed(table, steps.rename, steps.id)
            if steps.id:
                table = in_population(table, steps.id, plan.population, is_first=position == 0)
            tables[entry.input] = table
    return join(plan, tables)
