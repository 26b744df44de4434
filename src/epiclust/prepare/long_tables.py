"""What is done to one table before the join, apart from summarising it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from epiclust.compact import compact, parts
from epiclust.errors import InputError
from epiclust.formulas import names_in
from epiclust.names import find
from epiclust.parameters.tables import Population, Variables
from epiclust.prepare.ids import match_ids, require_unique
from epiclust.prepare.joins import new_names
from epiclust.prepare.long_rows import LongRows
from epiclust.table import SHAPES, Table


def renamed(table: Table, renames: Mapping[str, str], key: str | None) -> Table:
    """The id keeps its own name as well, by which it is joined."""
    spelled = new_names(renames, [*table.frame.columns, *table.unread], table.file)
    result = table.mapped(lambda frame: frame.rename(columns=spelled))
    if (old := key and find(key, spelled)) and old not in result.frame:
        result.frame[old] = table.frame[old]
    return replace(
        result,
        problems={spelled.get(name, name): problem for name, problem in table.problems.items()},
        labels={spelled.get(name, name): label for name, label in table.labels.items()},
        value_labels={spelled.get(name, name): labels for name, labels in table.value_labels.items()},
        nominal=[spelled.get(name, name) for name in table.nominal],
    )


def with_lookup(table: Table, match: str, lookup: Table, lookup_id: str) -> Table:
    """A code that the lookup table lacks has gaps in its columns."""
    own = find(match, table.frame.columns)
    theirs = find(lookup_id, lookup.frame.columns)
    entries = lookup.frame.drop(columns=SHAPES, errors="ignore").drop_duplicates().reset_index(drop=True)
    require_unique(entries[theirs], lookup.file)
    codes, distinct = parts(table.frame[own])
    rows = match_ids(distinct, entries[theirs], lookup.file)
    added = {}
    problems = dict(table.problems)
    for name, column in entries.drop(columns=theirs).items():
        if existing := find(str(name), table.frame.columns):
            problems[existing] = f"'{lookup.file}' has a column of that name too. Rename it in that file."
        else:
            added[str(name)] = compact(codes, column.reindex(rows), table.frame.index)
    is_unknown = (rows < 0) & distinct.notna().to_numpy()
    notes = [f"Some codes in {own} are not in {lookup.file}."] if is_unknown[codes].any() else []
    return replace(
        table,
        frame=table.frame.assign(**added),
        problems=problems | {name: problem for name, problem in lookup.problems.items() if name in added},
        labels=lookup.labels | table.labels,
        notes=[*table.notes, *notes],
        sha256=lookup.sha256 | table.sha256,
    )


def picked_rows(table: Table, where: str, variables: Variables, key: str | None) -> np.ndarray:
    rows = LongRows(table, variables)
    rows.refuse_codes(name for name in rows.columns_behind(names_in(where)) if not (key and find(key, [name])))
    picked = rows.holds(where) == 1
    if not picked.any():
        raise InputError(
            f"File '{table.file}': `where: {where}` is true of no row. Check its values and their spelling."
        )
    return picked


def in_population(table: Table, key: str, population: Population, is_first: bool) -> Table:
    """Where an id has several rows, those that the population's rules keep, as far as this table can tell.

    In the first table, an id with none keeps one, so that it is excluded with a reason.
    """
    ids = table.frame[find(key, table.frame.columns)]
    if not ids.dropna().duplicated().any():
        return table
    rows = LongRows(table, population.variables)
    kept = np.ones(len(ids), dtype=bool)
    for formula in population.keep:
        kept &= rows.holds(formula) == 1 if rows.can_compute(names_in(formula)) else True
    for formula in population.drop:
        kept &= rows.holds(formula) != 1 if rows.can_compute(names_in(formula)) else True
    if table.totals and not kept.any():
        raise InputError(
            f"File '{table.file}': `population` keeps none of its rows, of which some were left out as totals. To "
            "study those, pick them with the table's `where`."
        )
    if is_first:
        kept |= (~ids.isin(ids[kept]) & ~ids.duplicated()).to_numpy()
    return table.mapped(lambda frame: frame[kept].reset_index(drop=True))
