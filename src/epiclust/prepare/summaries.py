"""All the rows of an id to one row.

A sum is a gap if any of its rows is, since a partial total would pass as a whole one. The other statistics use the
rows that have a value.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.compact import code_type, used_parts
from epiclust.errors import InputError, listing
from epiclust.formulas import names_in, reach
from epiclust.limits import MAX_CELLS, MAX_FEATURES
from epiclust.names import code_key, find, fold
from epiclust.parameters.tables import SummaryStep, TableSteps, split_summary
from epiclust.prepare.columns import Bound
from epiclust.prepare.dates import readings
from epiclust.prepare.long_rows import Evaluated, LongRows, chunks
from epiclust.table import Table

_NO_GROUP = "missing"


@dataclass(frozen=True)
class _Cells:
    """Where each row goes in a grid of ids by groups. `suffixes` end the groups' column names."""

    ids: np.ndarray
    id_count: int
    groups: np.ndarray | None
    suffixes: list[str]

    @property
    def count(self) -> int:
        return self.id_count * len(self.suffixes)

    def pieces(self) -> Iterator[tuple[slice, np.ndarray]]:
        for rows in chunks(len(self.ids)):
            cells = self.ids[rows].astype(np.int64)
            yield rows, cells if self.groups is None else cells * len(self.suffixes) + self.groups[rows]

    @cached_property
    def sizes(self) -> Floats:
        sizes = np.zeros(self.count)
        for _, cells in self.pieces():
            np.add.at(sizes, cells, 1.0)
        return sizes


def summarise(rows: LongRows, key: str, steps: TableSteps, expected: Collection[str] = ()) -> Table:
    """`expected` are columns that `by` must make even if no row is in their group."""
    codes, ids = used_parts(rows.table.frame[key])
    order = _order(rows, steps.order_by) if steps.order_by else None
    measured = [name for summary in steps.summaries for name in names_in(split_summary(summary.of)[1])]
    rows.refuse_codes(name for name in rows.columns_behind(measured) if name != key)
    found: dict[Bound, dict[str, pd.Series]] = {"middle": {key: ids}, "low": {}, "high": {}}
    if_absent: dict[str, float | None] = {}
    ungrouped = _Cells(codes, len(ids), None, [""])
    for summary in steps.summaries:
        cells = _grouped(rows, ungrouped, summary, expected)
        statistic, formula = split_summary(summary.of)
        middle = rows.evaluate(formula)
        if statistic not in ("count", "first", "last"):
            rows.require_numbers(formula, middle.values)
        names = [summary.name + suffix for suffix in cells.suffixes]
        _require_new(names, found["middle"], rows.table.file)
        if_absent |= dict.fromkeys(names, None if summary.if_none == "gap" else summary.if_none)
        bounds: tuple[Bound, ...] = ("middle", "low", "high") if middle.has_suppressed else ("middle",)
        for bound in bounds:
            values = middle if bound == "middle" else rows.evaluate(formula, bound)
            found[bound] |= dict(zip(names, _columns(summary, values, cells, order), strict=True))
    has_id = ids.notna().to_numpy()
    frames = {bound: pd.DataFrame(columns, copy=False) for bound, columns in found.items()}
    table = replace(
        rows.table,
        frame=frames["middle"],
        versions={"low": frames["low"], "high": frames["high"]} if found["low"] else {},
        problems={},
        labels={},
        value_labels={},
        nominal=[],
        unread=[],
        summaries=if_absent,
        summarised_from=sorted(reach(steps.names, rows.variables)),
    )
    if has_id.all():
        return table
    table.notes = [*table.notes, "Rows without an id are in no summary."]
    return table.mapped(lambda frame: frame[has_id].reset_index(drop=True))


def _require_new(names: list[str], taken: Collection[str], file: str) -> None:
    folded = pd.Index(map(fold, [*taken, *names]))
    if folded.has_duplicates:
        repeated = [*taken, *names][folded.duplicated().argmax()]
        raise InputError(f"File '{file}': `summarise` makes two columns named '{repeated}'. Choose another name.")


def _grouped(rows: LongRows, ungrouped: _Cells, summary: SummaryStep, expected: Collection[str]) -> _Cells:
    if summary.by is None:
        return ungrouped
    by = rows.as_codes(summary.by)
    codes, distinct = pd.factorize(by.values, sort=True, use_na_sentinel=False)
    if len(distinct) > MAX_FEATURES or len(distinct) * ungrouped.id_count > MAX_CELLS:
        raise InputError(
            f"File '{rows.table.file}': `by: {summary.by}` has {len(distinct):,} values, such as "
            f"{listing(distinct, 3)}, too many for a column each. Group them with a formula or a `lookup`."
        )
    suffixes = [f"_{_group_name(value)}" for value in distinct]
    prefix = f"{summary.name}_"
    lacking = [name.removeprefix(summary.name) for name in expected if name.startswith(prefix)]
    suffixes += [suffix for suffix in lacking if not find(suffix, suffixes)]
    return replace(ungrouped, groups=by.for_each_row(codes.astype(code_type(len(distinct)))), suffixes=suffixes)


def _group_name(value: str | float) -> str:
    """With blanks and punctuation as _, apart from the signs that tell groups such as <5 and 5+ apart."""
    if pd.isna(value):
        return _NO_GROUP
    return re.sub(r"[^\w.<>=+-]+", "_", value).strip("_") or value if isinstance(value, str) else code_key(value)


def _order(rows: LongRows, formula: str) -> Evaluated:
    order = rows.evaluate(formula)
    if order.values.dtype == np.float64:
        return order
    codes, texts = pd.factorize(order.values)
    ranks = [dates.to_series().rank().to_numpy() for dates in readings(texts)]
    if not ranks or any((other != ranks[0]).any() for other in ranks):
        trouble = "could have the day or the month first" if ranks else "are not all numbers or dates"
        raise InputError(
            f"File '{rows.table.file}': the values of `order_by`, such as {listing(texts, 3)}, {trouble}. "
            "Write dates as 2020-01-31, or `recode` the values as numbers."
        )
    return replace(order, values=pd.Series(np.append(ranks[0], np.nan)[codes]))


def _columns(summary: SummaryStep, evaluated: Evaluated, cells: _Cells, order: Evaluated | None) -> list[pd.Series]:
    statistic = split_summary(summary.of)[0]
    if statistic in ("first", "last"):
        chosen = _end_rows(evaluated, cells, order, is_last=statistic == "last")
        positions = chosen if evaluated.codes is None else evaluated.codes[chosen]
        result = evaluated.values.take(positions).reset_index(drop=True).mask(chosen < 0)
    else:
        result = pd.Series(_reduced(statistic, evaluated, cells), copy=False)
    if summary.if_none is not None:
        filling = np.nan if summary.if_none == "gap" else summary.if_none
        is_text = result.dtype != np.float64 and summary.if_none != "gap"
        result = result.where(cells.sizes > 0, code_key(filling) if is_text else filling)
    width = len(cells.suffixes)
    return [result.iloc[group::width].reset_index(drop=True) for group in range(width)]


def _reduced(statistic: str, evaluated: Evaluated, cells: _Cells) -> Floats:
    def accumulated(operation: np.ufunc, values: Floats, start: float) -> Floats:
        result = np.full(cells.count, start)
        for rows, where in cells.pieces():
            operation.at(result, where, evaluated.spread(values, rows))
        return result

    if statistic == "count":
        has_value = evaluated.values.notna().to_numpy(np.float64)
        return cells.sizes if has_value.all() else accumulated(np.add, has_value, 0.0)
    values = evaluated.values.to_numpy()
    with np.errstate(invalid="ignore"):
        if statistic == "mean":
            return accumulated(np.add, np.nan_to_num(values), 0.0) / _reduced("count", evaluated, cells)
        if statistic == "sum":
            return accumulated(np.add, values, 0.0)
        return accumulated(np.fmin if statistic == "min" else np.fmax, values, np.nan)


def _end_rows(evaluated: Evaluated, cells: _Cells, order: Evaluated | None, is_last: bool) -> np.ndarray:
    """For each cell, its first or last row that has a value and a place in the order, or −1."""
    further = np.fmax if is_last else np.fmin
    has_value = evaluated.values.notna().to_numpy()

    def places(rows: slice) -> Floats:
        place = order.spread(order.values.to_numpy(), rows) if order else 0.0
        return np.where(evaluated.spread(has_value, rows), place, np.nan)

    ends = np.full(cells.count, np.nan)
    chosen = np.full(cells.count, np.nan)
    with np.errstate(invalid="ignore"):
        for rows, where in cells.pieces():
            further.at(ends, where, places(rows))
        for rows, where in cells.pieces():
            at_end = np.flatnonzero(places(rows) == ends[where])
            further.at(chosen, where[at_end], (rows.start + at_end).astype(np.float64))
    return np.nan_to_num(chosen, nan=-1).astype(np.int64)
