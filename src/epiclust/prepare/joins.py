"""Tables to one frame: renamed, summed to larger areas, joined on the id, and stacked by cycle."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from epiclust.errors import InputError, nearest
from epiclust.names import find
from epiclust.prepare.codebook import Entry, codebook_of
from epiclust.prepare.ids import match_ids, require_unique
from epiclust.table import SHAPES, Table

CYCLE = "cycle"


@dataclass
class Joined:
    """One row for each row of the first table (of each cycle).

    `origin` names each column's file, `absent` marks by file the rows that it lacks, and `unmatched` lists
    (id, file, problem) for ids on one side of a join only.
    """

    frame: pd.DataFrame
    ids: pd.Series
    origin: dict[str, str]
    problems: dict[str, str]
    crs: str | None = None
    summed: set[str] = field(default_factory=set)
    absent: dict[str, np.ndarray] = field(default_factory=dict)
    unmatched: list[pd.DataFrame] = field(default_factory=list)
    weight_share: np.ndarray | float = 1.0
    codebook: dict[str, Entry] = field(default_factory=dict)


def alone(table: Table, key: str | None = None) -> Joined:
    frame = table.frame
    numbers = pd.Series(np.arange(1, len(frame) + 1), name="id").astype("str")
    ids = frame[find(key, frame.columns)] if key else numbers
    origin = dict.fromkeys(frame.columns, table.file)
    return Joined(frame, ids, origin, dict(table.problems), table.crs, codebook=codebook_of(table))


def join(plan: Mapping[str, Any], tables: Mapping[str, Table]) -> Joined:
    """`plan` has `cycles`, each with `tables` that name their `input` among `tables`."""
    cycles = [_join_cycle(cycle, tables) for cycle in plan["cycles"]]
    joined = _stack(cycles, plan["cycles"]) if "name" in plan["cycles"][0] else cycles[0]
    if plan["id"]:
        require_unique(joined.ids, joined.origin.get(str(joined.ids.name), "the first table"))
    else:
        joined.ids = pd.Series(np.arange(1, len(joined.frame) + 1)).astype("str")
    joined.ids = joined.ids.rename(plan["id"] or "id")
    return joined


def unmatched_ids(ids: pd.Series, file: str, problem: str) -> pd.DataFrame:
    return pd.DataFrame({"id": ids.to_numpy(), "file": file, "problem": problem})


def _join_cycle(cycle: Mapping[str, Any], tables: Mapping[str, Table]) -> Joined:
    parts = []
    for entry in cycle["tables"]:
        table = tables[entry["input"]]
        part = alone(table, entry["id"])
        require_unique(part.ids, table.file)
        if walk := entry.get("sum_through"):
            part = _summed(part, table.file, tables[walk["input"]], walk["small"], walk["large"])
        _rename(part, entry["rename"], table.file)
        parts.append((part, table.file))
    joined, first_file = parts[0]
    for part, file in parts[1:]:
        _attach(joined, part, file)
    _rename(joined, cycle.get("rename", {}), first_file)
    return joined


def _rename(part: Joined, renames: Mapping[str, str], file: str) -> None:
    spelled = {}
    for old, new in renames.items():
        if (found := find(old, part.frame.columns)) is None:
            raise InputError(f"File '{file}' has no column '{old}' to rename. {nearest(old, part.frame.columns)}")
        spelled[found] = new
    part.frame = part.frame.rename(columns=spelled)
    for name in part.frame.columns[part.frame.columns.duplicated()]:
        raise InputError(f"File '{file}': `rename` gives two columns the name '{name}'. Choose another.")
    part.origin = {spelled.get(name, name): source for name, source in part.origin.items()}
    part.problems = {spelled.get(name, name): problem for name, problem in part.problems.items()}
    part.codebook = {spelled.get(name, name): entry for name, entry in part.codebook.items()}
    part.summed = {spelled.get(name, name) for name in part.summed}


def _summed(part: Joined, file: str, crosswalk: Table, small: str, large: str) -> Joined:
    """A gap in any small area leaves a gap in the sum, since a partial total would pass as a whole one."""
    links = crosswalk.frame[[find(small, crosswalk.frame.columns), find(large, crosswalk.frame.columns)]]
    links = links.dropna().drop_duplicates()
    small_ids, large_ids = links.iloc[:, 0], links.iloc[:, 1]
    require_unique(small_ids, crosswalk.file)
    rows = match_ids(small_ids, part.ids, file)
    numbers = part.frame.select_dtypes(np.float64)
    sums = numbers.reindex(rows).groupby(large_ids.to_numpy()).sum(skipna=False)
    problems = part.problems | {
        name: "It holds text, so it cannot be summed. Declare that text under the table's `missing`."
        for name in part.frame
        if name not in numbers and name not in (SHAPES, part.ids.name)
    }
    frame = sums.reindex(columns=list(dict.fromkeys([*numbers, *problems]))).reset_index(drop=True)
    unmatched = [unmatched_ids(small_ids[rows < 0], file, f"in {crosswalk.file} but not in this file")]
    ids = pd.Series(sums.index, dtype="str", name=large)
    return Joined(frame, ids, part.origin, problems, summed=set(numbers), unmatched=unmatched)


def _attach(joined: Joined, part: Joined, file: str) -> None:
    rows = match_ids(joined.ids, part.ids, file)
    added = part.frame.drop(columns=[part.ids.name, SHAPES], errors="ignore").reindex(rows).set_axis(joined.frame.index)
    known = {name: find(name, joined.frame.columns) for name in added}
    for name, existing in known.items():
        if existing is None:
            joined.origin[name] = file
            if name in part.problems:
                joined.problems[name] = part.problems[name]
        elif not added[name][rows >= 0].equals(joined.frame[existing][rows >= 0]):
            joined.problems[existing] = (
                f"'{file}' has a column of that name too, with other values. `rename` one of them."
            )
    new = [name for name, existing in known.items() if existing is None]
    joined.frame = pd.concat([joined.frame, added[new]], axis=1)
    joined.summed |= part.summed.intersection(new)
    joined.codebook |= {name: part.codebook[name] for name in new if name in part.codebook}
    joined.absent[file] = rows < 0
    joined.unmatched += [
        *part.unmatched,
        unmatched_ids(joined.ids[rows < 0], file, "not in this file"),
        unmatched_ids(part.ids.drop(rows[rows >= 0]), file, "only in this file"),
    ]


def _stack(cycles: list[Joined], plans: list[Mapping[str, Any]]) -> Joined:
    spellings: list[str] = []
    for cycle in cycles:
        _rename(
            cycle,
            {name: known for name in cycle.frame if (known := find(name, spellings)) and known != name},
            "",
        )
        spellings += [name for name in cycle.frame if name not in spellings]
    frames = [cycle.frame.assign(**{CYCLE: plan["name"]}) for cycle, plan in zip(cycles, plans, strict=True)]
    frame = pd.concat(frames, ignore_index=True)
    frame = frame.astype({name: "str" for name in frame if frame[name].dtype == object and name != SHAPES})
    ids = pd.concat([cycle.ids for cycle in cycles], ignore_index=True)
    stacked = Joined(frame, ids, {CYCLE: "the cycles"}, {}, cycles[0].crs)
    for cycle, plan in zip(cycles, plans, strict=True):
        stacked.origin = cycle.origin | stacked.origin
        stacked.codebook = cycle.codebook | stacked.codebook
        stacked.summed |= cycle.summed
        stacked.unmatched += cycle.unmatched
        # Left as gaps, a column that one cycle names differently would quietly exclude that whole cycle.
        lacking = f"Cycle '{plan['name']}' has no such column. Give its name there with the cycle's `rename`."
        stacked.problems |= cycle.problems | {name: lacking for name in spellings if name not in cycle.frame}
    years = np.array([plan["years"] for plan in plans])
    stacked.weight_share = np.repeat(years / years.sum(), [len(cycle.frame) for cycle in cycles])
    return stacked
