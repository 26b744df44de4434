"""A table's own steps, in order: `lookup`, `rename`, totals, `where` and `summarise`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from epiclust.compact import plain_frame
from epiclust.errors import InputError
from epiclust.names import find
from epiclust.parameters.reading import Reading
from epiclust.parameters.tables import TableSteps, Variables
from epiclust.prepare.long_rows import LongRows
from epiclust.prepare.long_tables import picked_rows, renamed, with_lookup
from epiclust.prepare.summaries import summarise
from epiclust.read.totals import PROBE_ROWS, SEARCHED_ROWS, Totals, find_totals, without_totals
from epiclust.table import Table


def shaped(
    table: Table, steps: TableSteps, variables: Variables, lookup: Table | None, expected: Collection[str] = ()
) -> Table:
    """`table` still has its totals. `expected` are columns that `summarise` must make."""
    how = Reading(table.file, [steps.id] if steps.id else [], totals=steps.totals)
    totals = find_totals(table.frame, how)
    if lookup and steps.match and steps.lookup_id:
        table = with_lookup(table, steps.match, lookup, steps.lookup_id)
    table = renamed(table, steps.rename, steps.id)
    if steps.where:
        picked = picked_rows(table, steps.where, variables, steps.id)
        table, totals = _narrowed(table, totals, picked, how)
    table = _settled(table, totals, how)
    if key := steps.summaries and steps.id and find(steps.id, table.frame.columns):
        was_searched = len(table.frame) <= SEARCHED_ROWS
        table = summarise(LongRows(table, variables), key, steps, expected)
        if not was_searched:
            # The rows of "United States" are found here, where each id has one.
            table = table.mapped(lambda frame: frame.set_axis(frame.index + 1))
            table = _settled(table, find_totals(table.frame, how, PROBE_ROWS), how)
    return replace(table.mapped(plain_frame), unread=[])


def _narrowed(table: Table, totals: Totals, picked: np.ndarray, how: Reading) -> tuple[Table, Totals]:
    table = table.mapped(lambda frame: frame[picked])
    before = Totals(totals.sure[picked], totals.doubtful[picked])
    after = find_totals(table.frame, how)
    # `where: sex == "Total"` asks for totals, which then count as totals only if they add up one another.
    return table, after if 2 * before.either.sum() > len(table.frame) else before | after


def _settled(table: Table, totals: Totals, how: Reading) -> Table:
    table = without_totals(table, totals, how)
    if table.question:
        raise InputError(f"File '{table.file}': {table.question}")
    return table
