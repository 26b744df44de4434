"""Tables to one frame: summed to larger areas, joined on the id, and stacked by cycle."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from epiclust.errors import InputError, nearest
from epiclust.names import find
from epiclust.parameters.tables import CYCLE, CrosswalkPlan, CyclePlan, Joining
from epiclust.prepare.codebook import Entry, codebook_of
from epiclust.prepare.ids import match_ids, require_unique
from epiclust.table import SHAPES, Table, Version


@dataclass
class Joined:
    """One row for each row of the first table (of each cycle).

    `origin` names each column's file, `absent` marks by file the rows that it lacks, and `unmatched` lists
    (id, file, problem) for ids on one side of a join only. `versions`, `summaries` and `summarised_from` are as a
    table's. The first table's totals come last, as empty rows, each with its reason in `totals`.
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
    versions: dict[Version, pd.DataFrame] = field(default_factory=dict)
    summaries: dict[str, float | None] = field(default_factory=dict)
    summarised_from: set[str] = field(default_factory=set)
    totals: list[str] = field(default_factory=list)

    def version(self, version: Version, column: str) -> pd.Series:
        """The column itself, if it has no such version."""
        return self.versions.get(version, self.frame).get(column, self.frame[column])


def alone(table: Table, key: str | None = None) -> Joined:
    frame = table.frame
    return Joined(
        frame,
        frame[find(key, frame.columns)] if key else _row_numbers(len(frame)),
        dict.fromkeys(frame.columns, table.file),
        dict(table.problems),
        table.crs,
        codebook=codebook_of(table),
        versions=dict(table.versions),
        summaries=dict(table.summaries),
        summarised_from=set(table.summarised_from),
    )


def _row_numbers(count: int) -> pd.Series:
    return pd.Series(pa.array(np.arange(1, count + 1)).cast(pa.string()), dtype="str", name="id")


def join(plan: Joining, tables: Mapping[str, Table]) -> Joined:
    cycles = [_join_cycle(cycle, tables) for cycle in plan.cycles]
    joined = cycles[0] if plan.cycles[0].name is None else _stack(cycles, plan.cycles)
    if plan.id:
        require_unique(joined.ids, joined.origin.get(str(joined.ids.name), "the first table"))
    else:
        joined.ids = _row_numbers(len(joined.frame))
    _append_totals(joined, [total for cycle in plan.cycles for total in tables[cycle.tables[0].input].totals])
    joined.ids = joined.ids.rename(plan.id or "id")
    return joined


def _append_totals(joined: Joined, totals: Sequence[tuple[str | None, str]]) -> None:
    """So that they are excluded like any other row, without their values ever being seen."""
    if not totals:
        return
    rows = pd.RangeIndex(len(joined.frame) + len(totals))
    added = (0, len(totals))
    ids = pd.Series([own for own, _ in totals], dtype="str")
    joined.ids = pd.concat([joined.ids, ids.mask(ids.isin(joined.ids) | ids.duplicated(keep=False))], ignore_index=True)
    joined.frame = joined.frame.reindex(rows)
    if SHAPES in joined.frame:
        joined.frame[SHAPES] = joined.frame[SHAPES].replace({np.nan: None})
    joined.versions = {version: frame.reindex(rows) for version, frame in joined.versions.items()}
    joined.absent = {file: np.pad(absent, added) for file, absent in joined.absent.items()}
    if np.ndim(joined.weight_share):
        joined.weight_share = np.pad(joined.weight_share, added)
    joined.totals = [reason for _, reason in totals]


def unmatched_ids(ids: pd.Series, file: str, problem: str) -> pd.DataFrame:
    return pd.DataFrame({"id": ids.to_numpy(), "file": file, "problem": problem})


def _join_cycle(cycle: CyclePlan, tables: Mapping[str, Table]) -> Joined:
    parts = []
    for entry in cycle.tables:
        table = tables[entry.input]
        part = alone(table, entry.steps.id)
        _require_one_row_each(part.ids, table.file)
        if entry.crosswalk:
            part = _summed(part, table.file, tables[entry.crosswalk.input], entry.crosswalk)
        parts.append((part, table.file))
    joined, first_file = parts[0]
    for part, file in parts[1:]:
        _attach(joined, part, file)
    _rename(joined, cycle.rename, first_file)
    return joined


def _require_one_row_each(ids: pd.Series, file: str) -> None:
    try:
        require_unique(ids, file)
    except InputError as error:
        raise InputError(
            f"{error} For a long table, pick its rows with `where`, or make one of them with `summarise`."
        ) from None


def new_names(renames: Mapping[str, str], columns: Iterable[str], file: str) -> dict[str, str]:
    """The renames, by the columns' own spellings."""
    names = list(columns)
    spelled = {}
    for old, new in renames.items():
        if (found := find(old, names)) is None:
            raise InputError(f"File '{file}' has no column '{old}' to rename. {nearest(old, names)}")
        spelled[found] = new
    result = pd.Index([spelled.get(name, name) for name in names])
    if result.has_duplicates:
        raise InputError(
            f"File '{file}': `rename` gives two columns the name '{result[result.duplicated()][0]}'. Choose another."
        )
    return spelled


def _rename(part: Joined, renames: Mapping[str, str], file: str) -> None:
    spelled = new_names(renames, part.frame.columns, file)
    part.frame = part.frame.rename(columns=spelled)
    part.versions = {version: frame.rename(columns=spelled) for version, frame in part.versions.items()}
    part.summaries = {spelled.get(name, name): value for name, value in part.summaries.items()}
    part.origin = {spelled.get(name, name): source for name, source in part.origin.items()}
    part.problems = {spelled.get(name, name): problem for name, problem in part.problems.items()}
    part.codebook = {spelled.get(name, name): entry for name, entry in part.codebook.items()}
    part.summed = {spelled.get(name, name) for name in part.summed}


def _summed(part: Joined, file: str, crosswalk: Table, plan: CrosswalkPlan) -> Joined:
    """A gap in any small area leaves a gap in the sum, since a partial total would pass as a whole one."""
    links = crosswalk.frame[[find(plan.small, crosswalk.frame.columns), find(plan.large, crosswalk.frame.columns)]]
    links = links.dropna().drop_duplicates()
    small_ids = links.iloc[:, 0]
    large_ids = links.iloc[:, 1]
    require_unique(small_ids, crosswalk.file)
    rows = match_ids(small_ids, part.ids, file)
    numbers = part.frame.select_dtypes(np.float64)

    def added_up(frame: pd.DataFrame) -> pd.DataFrame:
        return _at(frame, rows, part.summaries).groupby(large_ids.to_numpy()).sum(skipna=False)

    sums = added_up(numbers)
    bounds: dict[Version, pd.DataFrame] = {
        end: added_up(frame).reset_index(drop=True) for end, frame in part.versions.items() if end != "written"
    }
    problems = part.problems | {
        name: "It holds text, so it cannot be summed. Declare that text under the table's `missing`."
        for name in part.frame
        if name not in numbers and name not in (SHAPES, part.ids.name)
    }
    frame = sums.reindex(columns=list(dict.fromkeys([*numbers, *problems]))).reset_index(drop=True)
    unmatched = [unmatched_ids(small_ids[rows < 0], file, f"in {crosswalk.file} but not in this file")]
    ids = pd.Series(sums.index, dtype="str", name=plan.large)
    summed = set(numbers) - set(part.summaries)
    return replace(
        part, frame=frame, ids=ids, problems=problems, summed=summed, unmatched=unmatched, codebook={}, versions=bounds
    )


def _at(frame: pd.DataFrame, rows: np.ndarray, summaries: Mapping[str, float | None]) -> pd.DataFrame:
    """These rows, where −1 is an id that the table lacks."""
    found = frame.reindex(rows).reset_index(drop=True)
    for name, value in summaries.items():
        if value is not None and name in found and found[name].dtype == np.float64:
            found.loc[rows < 0, name] = value
    return found


def _attach(joined: Joined, part: Joined, file: str) -> None:
    rows = match_ids(joined.ids, part.ids, file)
    added = _at(part.frame.drop(columns=[part.ids.name, SHAPES], errors="ignore"), rows, part.summaries)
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
    for version, frame in part.versions.items():
        more = _at(frame[[name for name in new if name in frame]], rows, part.summaries)
        joined.versions[version] = pd.concat([joined.versions.get(version), more], axis=1)
    joined.summaries |= {name: value for name, value in part.summaries.items() if name in new}
    joined.summarised_from |= part.summarised_from
    joined.absent[file] = rows < 0
    joined.unmatched += [
        *part.unmatched,
        unmatched_ids(joined.ids[rows < 0], file, "not in this file"),
        unmatched_ids(part.ids.drop(rows[rows >= 0]), file, "only in this file"),
    ]


def _stack(cycles: list[Joined], plans: Sequence[CyclePlan]) -> Joined:
    spellings: list[str] = []
    for cycle in cycles:
        _rename(
            cycle,
            {name: known for name in cycle.frame if (known := find(name, spellings)) and known != name},
            "",
        )
        spellings += [name for name in cycle.frame if name not in spellings]
    frames = [cycle.frame.assign(**{CYCLE: plan.name}) for cycle, plan in zip(cycles, plans, strict=True)]
    frame = pd.concat(frames, ignore_index=True)
    frame = frame.astype({name: "str" for name in frame if frame[name].dtype == object and name != SHAPES})
    ids = pd.concat([cycle.ids for cycle in cycles], ignore_index=True)
    stacked = Joined(frame, ids, {CYCLE: "the cycles"}, {}, cycles[0].crs)
    for cycle, plan in zip(cycles, plans, strict=True):
        stacked.origin = cycle.origin | stacked.origin
        stacked.codebook = cycle.codebook | stacked.codebook
        stacked.summed |= cycle.summed
        stacked.summaries |= cycle.summaries
        stacked.summarised_from |= cycle.summarised_from
        stacked.unmatched += cycle.unmatched
        # Left as gaps, a column that one cycle names differently would quietly exclude that whole cycle.
        lacking = f"Cycle '{plan.name}' has no such column. Give its name there with the cycle's `rename`."
        stacked.problems |= cycle.problems | {name: lacking for name in spellings if name not in cycle.frame}
    for version in {version for cycle in cycles for version in cycle.versions}:
        names = dict.fromkeys(name for cycle in cycles for name in cycle.versions.get(version, ()))
        pieces = [
            pd.DataFrame(
                {name: cycle.version(version, name) for name in names if name in cycle.frame}, cycle.frame.index
            )
            for cycle in cycles
        ]
        whole = pd.concat(pieces, ignore_index=True)
        stacked.versions[version] = whole.astype("str") if version == "written" else whole
    years = np.array([plan.years for plan in plans])
    stacked.weight_share = np.repeat(years / years.sum(), [len(cycle.frame) for cycle in cycles])
    return stacked
