"""The jobs that read a dataset's tables."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import cast

from epiclust.formulas import names_in, reach
from epiclust.parameters.placement import Counting, Placement
from epiclust.parameters.preparing import IngestParameters
from epiclust.parameters.tables import (
    LOOKUP,
    POLYGONS,
    CrosswalkPlan,
    CyclePlan,
    Joining,
    Population,
    SummaryStep,
    TablePlan,
    TableSteps,
    split_summary,
)
from epiclust.parameters.variables import FilterRule, VariableRules, Variables
from epiclust.pipeline.files import Finder, Source
from epiclust.pipeline.jobs import Job
from epiclust.settings.dataset import Dataset, Rows
from epiclust.settings.files import File
from epiclust.settings.places import PLACEMENT, Geometry
from epiclust.settings.tables import Summary, Table

_MAY_HAVE_SHEETS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".zip"}
_BEFORE_THE_JOIN = ("formula", "missing", "valid", "recode", "skips", "suppressed", "denominators", "unordered")


def ingest_job(
    dataset: str, table: Source, companions: Mapping[str, Source] | None = None, shaping: IngestParameters | None = None
) -> Job:
    """The job of a long table reads its companions too, which are needed before it is summarised."""
    sources = {f"paths:{role}": source for role, source in {"table": table, **(companions or {})}.items()}
    return Job(
        dataset,
        "ingest",
        re.sub(r"[^A-Za-z0-9]+", "_", table.file.reading.name).strip("_")[:40] or "file",
        shaping or IngestParameters(table=table.file),
        {role: source.maker for role, source in sources.items()},
        files={role: str(source.path) for role, source in sources.items() if source.path},
        made_by_rules=[path for source in sources.values() if (path := source.file.made_by_a_rule)],
        own_megabytes=table.megabytes,
    )


def table_jobs(
    finder: Finder, dataset: str, rows: Rows, features: Sequence[str], variables: Variables | None = None
) -> tuple[Joining, dict[str, Job]]:
    """How to join the tables, and the jobs that read them, by the key that the joining gives each.

    New rows come without `variables`, which are in their model. Their tables are read whole, and shaped later.
    """
    jobs = {}
    cycles = []
    for number, tables in enumerate(rows.table_lists):
        planned = []
        for position, table in enumerate(tables):
            key, steps = f"table_{number}_{position}", steps_of(table, rows)
            is_shaped_later = steps.reshapes and variables is None
            file = table.model_copy(update={"totals": "keep"}) if is_shaped_later else table
            source = finder.source(dataset, file, *_declared(table, steps, features))
            companions = {LOOKUP: finder.source(dataset, table.lookup, [table.lookup.id])} if table.lookup else {}
            counting = None
            if table.points:
                polygons, placement = _polygons(rows, tables[0])
                companions[POLYGONS] = finder.source(dataset, polygons, [placement.id or ""])
                counting = Counting(Placement(**table.points.only(*PLACEMENT)), placement)
            if steps.reshapes and variables is not None:
                shaping = IngestParameters(
                    table=source.file,
                    steps=steps,
                    variables=_behind(steps.names, variables),
                    counting=counting,
                    companions={role: companion.file for role, companion in companions.items()},
                )
                jobs[key] = ingest_job(dataset, source, companions, shaping)
            else:
                jobs[key] = ingest_job(dataset, source)
                jobs |= {f"{key}_{role}": ingest_job(dataset, companion) for role, companion in companions.items()}
            crosswalk = None
            if walk := table.sum_through:
                crosswalk = CrosswalkPlan(f"{key}_crosswalk", walk.small, walk.large)
                jobs[crosswalk.input] = ingest_job(dataset, finder.source(dataset, walk, [walk.small, walk.large]))
            planned.append(TablePlan(key, steps, crosswalk, counting))
        stacking = rows.cycles[number].only("name", "rename", "years") if rows.cycles else {}
        cycles.append(CyclePlan(tuple(planned), **stacking))
    population = _population(rows, variables or {}) if isinstance(rows, Dataset) else Population()
    return Joining(tuple(cycles), rows.id or rows.table_lists[0][0].id, population), jobs


def steps_of(table: Table, rows: Rows) -> TableSteps:
    return TableSteps(
        id=table.id or rows.id,
        rename=table.rename,
        match=(table.lookup.match or table.lookup.id) if table.lookup else None,
        lookup_id=table.lookup.id if table.lookup else None,
        where=table.where,
        summaries=tuple(_summary(name, one, table) for name, one in table.summarise.items()),
        order_by=table.order_by,
        totals=table.totals,
    )


def _summary(name: str, summary: Summary, table: Table) -> SummaryStep:
    """A polygon that holds no point has no cases, where an id that a table lacks may only have gone unrecorded."""
    is_tally = table.points and summary.if_none is None and split_summary(summary.of)[0] in ("count", "sum")
    return SummaryStep(name, summary.of, summary.by, 0.0 if is_tally else summary.if_none)


def _polygons(rows: Rows, first: Table) -> tuple[File, Placement]:
    """The geometry file, or else the first table."""
    geometry = rows.geometry or Geometry()
    key = first.id or rows.id
    if geometry.path or geometry.url:
        return geometry, Placement(**geometry.only(*PLACEMENT), id=geometry.id or key)
    return first, Placement(**geometry.only(*PLACEMENT), id=key)


def _declared(table: Table, steps: TableSteps, features: Sequence[str]) -> tuple[list[str], list[str]]:
    """The keys, and other columns to expect. The features are told only where they may be needed, so that changing
    them does not read every file again.
    """
    if table.points:
        return [], table.points.coordinate_columns
    suffixes = set(PurePosixPath((table.member or table.path or table.url or "").lower()).suffixes)
    must_choose_sheet = bool(suffixes & _MAY_HAVE_SHEETS) and not table.sheet
    expected = [*steps.rename, *steps.names, *(() if steps.summaries else features)]
    keys = list(dict.fromkeys(filter(None, (steps.id, steps.match))))
    return keys, expected if must_choose_sheet or not steps.id else []


def _behind(names: Iterable[str], variables: Variables) -> Variables:
    reached = reach(names, variables)
    entries = {
        name: cast(VariableRules, {key: value for key, value in rules.items() if value and key in _BEFORE_THE_JOIN})
        for name, rules in variables.items()
        if name in reached
    }
    return {name: rules for name, rules in entries.items() if rules}


def _population(dataset: Dataset, variables: Variables) -> Population:
    rules = [
        FilterRule(keep=one.keep, drop=one.drop, reason="") for one in (dataset.population, dataset.subgroup) if one
    ]
    names = {name for rule in rules for name in names_in(rule["keep"] or rule["drop"] or "")}
    return Population.of(rules, _behind(names, variables))
