"""The jobs that read a dataset's tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import PurePosixPath
from typing import Any

from epiclust.plan.files import Finder
from epiclust.plan.jobs import Job
from epiclust.settings.dataset import Dataset, Rows
from epiclust.settings.files import File
from epiclust.settings.formulas import names_in, reach
from epiclust.settings.table_steps import (
    LOOKUP,
    CrosswalkPlan,
    CyclePlan,
    Joining,
    Population,
    SummaryStep,
    TablePlan,
    TableSteps,
    Variables,
)
from epiclust.settings.tables import Table

_MAY_HAVE_SHEETS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".zip"}
_BEFORE_THE_JOIN = ("formula", "missing", "valid", "recode", "skips", "suppressed", "denominators", "unordered")


def ingest_job(finder: Finder, dataset: str, file: File, keys: Sequence[str], expected: Sequence[str] = ()) -> Job:
    """`keys` stay text; they and `expected` tell which sheet is the table, and which row its header."""
    return finder.ingest(dataset, file, _reading(file, keys, expected))


def _reading(file: File, keys: Sequence[str], expected: Iterable[str]) -> dict[str, Any]:
    reading = file.only("member", "sheet", "encoding", "decimal", "missing", "columns", "totals")
    return reading | {"keys": list(keys), "expected": sorted(set(expected))}


def table_jobs(
    finder: Finder, dataset: str, rows: Rows, expected: Sequence[str], variables: Variables | None = None
) -> tuple[dict[str, Any], dict[str, Job]]:
    """How to join the tables, as a `Joining` in JSON, and the jobs that read them, by role.

    New rows come without `variables`, which are in their model. Their tables are read whole, and shaped later.
    """
    jobs = {}
    cycles = []
    for number, tables in enumerate(rows.table_lists):
        planned = []
        for position, table in enumerate(tables):
            role = f"table_{number}_{position}"
            steps = steps_of(table, rows)
            reading = _table_reading(table, steps, expected)
            lookup = ingest_job(finder, dataset, table.lookup, [table.lookup.id]) if table.lookup else None
            if not steps.reshapes:
                jobs[role] = finder.ingest(dataset, table, reading)
            elif variables is None:
                jobs[role] = finder.ingest(dataset, table, reading | {"totals": "keep"})
                jobs |= {f"{role}_{LOOKUP}": lookup} if lookup else {}
            else:
                shaping = {"steps": asdict(steps), "variables": _behind(steps.names, variables)}
                jobs[role] = _shaping(finder.ingest(dataset, table, reading), shaping, lookup)
            crosswalk = None
            if walk := table.sum_through:
                crosswalk = CrosswalkPlan(f"{role}_crosswalk", walk.small, walk.large)
                jobs[crosswalk.input] = ingest_job(finder, dataset, walk, [walk.small, walk.large])
            planned.append(TablePlan(role, steps, crosswalk))
        stacking = rows.cycles[number].only("name", "rename", "years") if rows.cycles else {}
        cycles.append(CyclePlan(tuple(planned), **stacking))
    population = _population(rows, variables or {}) if isinstance(rows, Dataset) else Population()
    return asdict(Joining(tuple(cycles), rows.id or rows.table_lists[0][0].id, population)), jobs


def steps_of(table: Table, rows: Rows) -> TableSteps:
    return TableSteps(
        id=table.id or rows.id,
        rename=table.rename,
        match=(table.lookup.match or table.lookup.id) if table.lookup else None,
        lookup_id=table.lookup.id if table.lookup else None,
        where=table.where,
        summaries=tuple(SummaryStep(name, one.of, one.by, one.if_none) for name, one in table.summarise.items()),
        order_by=table.order_by,
        totals=table.totals,
    )


def _table_reading(table: Table, steps: TableSteps, features: Sequence[str]) -> dict[str, Any]:
    """The features are told only where they may be needed, so that changing them does not read every file again."""
    suffixes = set(PurePosixPath((table.member or table.path or table.url or "").lower()).suffixes)
    must_choose_sheet = bool(suffixes & _MAY_HAVE_SHEETS) and not table.sheet
    expected = [*steps.rename, *steps.names, *(() if steps.summaries else features)]
    keys = list(dict.fromkeys(filter(None, (steps.id, steps.match))))
    return _reading(table, keys, expected if must_choose_sheet or not steps.id else ())


def _shaping(job: Job, shaping: Mapping[str, Any], lookup: Job | None) -> Job:
    """The job reads the lookup table as well, which is needed before the other is summarised."""
    if lookup is None:
        return replace(job, settings={**job.settings, **shaping})
    return replace(
        job,
        settings={**job.settings, **shaping, LOOKUP: lookup.settings},
        inputs={**job.inputs, **_prefixed(lookup.inputs)},
        files=job.files | _prefixed(lookup.files),
    )


def _prefixed(by_role: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{LOOKUP}_{role}": source for role, source in by_role.items()}


def _behind(names: Iterable[str], variables: Variables) -> Variables:
    reached = reach(names, variables)
    entries = {
        name: {key: entry[key] for key in _BEFORE_THE_JOIN if entry.get(key)}
        for name, entry in variables.items()
        if name in reached
    }
    return {name: entry for name, entry in entries.items() if entry}


def _population(dataset: Dataset, variables: Variables) -> Population:
    rules = list(filter(None, (dataset.population, dataset.subgroup)))
    names = {name for rule in rules for name in names_in(rule.keep or rule.drop or "")}
    return Population.of([rule.only("keep", "drop") for rule in rules], _behind(names, variables))
