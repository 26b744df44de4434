"""Formulas over the rows of one table, which may number millions."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epiclust.arrays import Ints
from epiclust.compact import code_type, is_compact, parts, plain_frame
from epiclust.errors import InputError, nearest
from epiclust.formulas import names_in, reach
from epiclust.names import find
from epiclust.parameters.variables import VariableRules, Variables
from epiclust.prepare.columns import Bound, Columns
from epiclust.prepare.formulas import evaluate, require_test
from epiclust.prepare.joins import alone
from epiclust.table import Table

_ROWS_PER_CHUNK = 2**18
_MOST_COMBINATIONS = 2**21
_SAMPLE_ROWS = 100_000
_REPEATS = 5


def chunks(size: int) -> Iterator[slice]:
    return (slice(start, min(start + _ROWS_PER_CHUNK, size)) for start in range(0, size, _ROWS_PER_CHUNK))


@dataclass(frozen=True)
class Evaluated:
    """A row's value is at its code among `values`. Without codes, there is a value for each row."""

    values: pd.Series
    codes: np.ndarray | None
    has_suppressed: bool = False

    def spread(self, values: np.ndarray, rows: slice | Ints) -> np.ndarray:
        """For these rows, from an array like `values`."""
        return values[rows] if self.codes is None else values.take(self.codes[rows])

    def for_each_row(self, values: np.ndarray) -> np.ndarray:
        if self.codes is None:
            return values
        return np.concatenate([self.spread(values, rows) for rows in chunks(len(self.codes))])


class LongRows:
    """The `variables` apply as they do after the join, but standardising and adjusting wait until then."""

    def __init__(self, table: Table, variables: Variables) -> None:
        self.table = table
        self.size = len(table.frame)
        self._known = [*table.frame.columns, *(name for name, entry in variables.items() if entry.get("formula"))]
        self.variables = {name: _before_the_join(entry, table) for name, entry in variables.items()}

    def can_compute(self, names: Iterable[str]) -> bool:
        return all(find(name, self._known) for name in reach(names, self.variables))

    def columns_behind(self, names: Iterable[str]) -> list[str]:
        reached = sorted(reach(names, self.variables))
        unknown = [name for name in reached if not find(name, self._known)]
        if unknown:
            options = [*self._known, *self.table.unread]
            file = self.table.file
            problems = [f"File '{file}' has no column '{name}'. {nearest(name, options)}" for name in unknown]
            raise InputError(" ".join(problems))
        return list(dict.fromkeys(filter(None, (find(name, self.table.frame.columns) for name in reached))))

    def evaluate(self, formula: str, bound: Bound = "middle") -> Evaluated:
        """Once for each combination of values that it reads, where those are few."""
        names = self.columns_behind(names_in(formula))
        combined = self._combinations(names)
        if combined is not None:
            codes, examples = combined
            return replace(self._evaluate_rows(formula, names, examples, bound), codes=codes)
        has_text = any(self._distinct(name).dtype != np.float64 for name in names)
        # Whether text is read as numbers depends on all of it, so it cannot be taken in chunks.
        pieces = [
            self._evaluate_rows(formula, names, rows, bound)
            for rows in ([slice(None)] if has_text else chunks(self.size))
        ]
        values = pd.concat([piece.values for piece in pieces], ignore_index=True)
        return Evaluated(values, None, any(piece.has_suppressed for piece in pieces))

    def holds(self, formula: str) -> np.ndarray:
        """1, 0 or a gap for each row."""
        result = self.evaluate(formula)
        return result.for_each_row(require_test(formula, result.values).astype(np.float16))

    def as_codes(self, formula: str) -> Evaluated:
        """As `evaluate`, but a column is as it was written, so that 250.1 and 250.10 stay apart."""
        name = find(formula.strip("`"), self.table.frame.columns)
        if name is None:
            return self.evaluate(formula)
        key = find(name, self.variables) or name
        entry: VariableRules = {**self.variables.get(key, {}), "unordered": True}
        return LongRows(self.table, {**self.variables, key: entry}).evaluate(formula)

    def require_numbers(self, formula: str, values: pd.Series) -> None:
        if values.dtype == np.float64:
            return
        for name in self.columns_behind(names_in(formula)):
            self._columns([name], self._sample(name), self._codes_only()).numbers(name)
        raise InputError(f"File '{self.table.file}': '{formula}' gives text, which cannot be summed or averaged.")

    def refuse_codes(self, names: Iterable[str]) -> None:
        """Search these columns for refusal codes, which takes counts of rows and not only the distinct values."""
        for name in names:
            self._columns([name], self._sample(name), self._codes_only()).values(name)

    def _codes_only(self) -> Variables:
        """The entries without what they need of other columns."""
        return {
            name: VariableRules(
                missing=entry.get("missing", []),
                valid=entry.get("valid", []),
                recode=entry.get("recode", {}),
                unordered=entry.get("unordered", False),
                suppressed=[rule for rule in entry.get("suppressed", ()) if rule["code"] is not None],
            )
            for name, entry in self.variables.items()
            if not entry.get("formula")
        }

    def _distinct(self, name: str) -> pd.Series:
        column = self.table.frame[name]
        return parts(column)[1] if is_compact(column) else column

    def _sample(self, name: str) -> Ints | slice:
        """Rows that have a column's shape, and every one of its rare values or extremes."""
        if self.size <= 2 * _SAMPLE_ROWS:
            return slice(None)
        column = self.table.frame[name]
        spaced = np.sort(np.random.default_rng(0).integers(self.size, size=_SAMPLE_ROWS))
        if is_compact(column):
            codes, distinct = parts(column)
            is_rare = np.bincount(codes[spaced], minlength=len(distinct)) < _REPEATS
            if distinct.dtype == np.float64:
                is_rare &= _is_extreme(distinct.to_numpy(), distinct.to_numpy()[codes[spaced]])
            return np.union1d(spaced, np.flatnonzero(is_rare[codes])[: 10 * _SAMPLE_ROWS])
        if column.dtype != np.float64:
            return slice(None)
        return np.union1d(spaced, np.flatnonzero(_is_extreme(column.to_numpy(), column.to_numpy()[spaced])))

    def _combinations(self, names: list[str]) -> tuple[np.ndarray, Ints] | None:
        """Each row's combination of these columns' values, and a row for each combination."""
        columns = [self.table.frame[name] for name in names]
        if not all(map(is_compact, columns)):
            return None
        if not columns:
            return np.zeros(self.size, dtype=np.int8), np.zeros(1, dtype=np.int64)
        split = [parts(column) for column in columns]
        count = math.prod(len(distinct) for _, distinct in split)
        if count > _MOST_COMBINATIONS:
            return None
        codes = split[0][0]
        for more, distinct in split[1:]:
            codes = codes.astype(np.int32) * len(distinct) + more
        examples = np.full(count, -1)
        for rows in chunks(self.size):
            examples[codes[rows].astype(np.intp)] = np.arange(rows.start, rows.stop)
        used = examples >= 0
        if not used.all():
            codes = (np.cumsum(used) - 1).astype(code_type(used.sum()))[codes]
        return codes, examples[used]

    def _evaluate_rows(self, formula: str, names: list[str], rows: Ints | slice, bound: Bound) -> Evaluated:
        columns = self._columns(names, rows, self.variables)
        columns.bound = bound
        columns.has_every_row = False
        columns.exempt(names)
        return Evaluated(evaluate(formula, columns), None, bool(columns.suppressed.any()))

    def _columns(self, names: list[str], rows: Ints | slice, variables: Variables) -> Columns:
        part = self.table.mapped(lambda frame: plain_frame(frame[[name for name in names if name in frame]].iloc[rows]))
        return Columns(alone(part), variables)


def _before_the_join(entry: VariableRules, table: Table) -> VariableRules:
    denominators = [other for other in entry.get("denominators", ()) if find(other, table.frame.columns)]
    return {**entry, "standardise_within": [], "residual_on": [], "denominators": denominators}


def _is_extreme(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    known = sample[np.isfinite(sample)]
    low, high = np.quantile(known, [0.001, 0.999]) if len(known) else (np.inf, -np.inf)
    return (values < low) | (values > high)
