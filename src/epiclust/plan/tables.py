"""The jobs that read a dataset's tables."""

from collections.abc import Sequence
from typing import Any

from epiclust.plan.files import Finder
from epiclust.plan.jobs import Job
from epiclust.settings.dataset import Rows
from epiclust.settings.files import File


def ingest_job(finder: Finder, dataset: str, file: File, keys: Sequence[str], expected: Sequence[str] = ()) -> Job:
    """`keys` stay text; they and `expected` tell which row is the header."""
    reading = file.only("member", "sheet", "encoding", "decimal", "missing")
    return finder.ingest(dataset, file, reading | {"keys": list(keys), "expected": sorted(expected)})


def table_jobs(
    finder: Finder, dataset: str, rows: Rows, expected: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Job]]:
    """How to join the tables, and the jobs that read them, by the role that the settings give each."""
    jobs, cycles = {}, []
    for number, tables in enumerate(rows.table_lists):
        joined = []
        for position, table in enumerate(tables):
            role, key = f"table_{number}_{position}", table.id or rows.id
            jobs[role] = ingest_job(finder, dataset, table, [key] if key else [], () if key else expected)
            joined.append({"input": role, "id": key, "rename": table.rename})
            if walk := table.sum_through:
                jobs[f"{role}_crosswalk"] = ingest_job(finder, dataset, walk, [walk.small, walk.large])
                joined[-1]["sum_through"] = {"input": f"{role}_crosswalk", **walk.only("small", "large")}
        stacking = rows.cycles[number].only("name", "rename", "years") if rows.cycles else {}
        cycles.append({"tables": joined, **stacking})
    return {"cycles": cycles, "id": rows.id or rows.table_lists[0][0].id}, jobs
