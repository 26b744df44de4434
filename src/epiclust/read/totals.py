"""Telling a table's totals and subtotals from its real rows.

Arithmetic decides. A name such as "Total", or a blank where other rows have a label, lowers the evidence that is
needed. With neither, sums must run through most of the table, since any long table has a few by chance.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from typing import Literal

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.compact import is_compact, parts, plain, plain_frame, used_parts
from epiclust.names import code_key, find
from epiclust.parameters.reading import Reading
from epiclust.read.sums import Sums, find_sums
from epiclust.table import SHAPES, Table

_PLAINLY_TOTAL = r"(?:grand |sub-? ?)?totals?:?"
_SAYS_TOTAL = r".*\b(?:sub)?totals?\b.*"
_SAYS_AVERAGE = r"(?:average|mean|median):?"
_MAY_SAY_TOTAL = rf"{_SAYS_TOTAL}|{_SAYS_AVERAGE}|(?:all|both)(?: .*)?|overall|sum|(?:state|nation|city|county)-? ?wide"
SEARCHED_ROWS = 200_000
PROBE_ROWS = 5_000
_MOST_COLUMNS = 40
_MOST_GROUPINGS = 5
_MOST_LEVELS = 8
_MOST_NAMES = 400
_MANY_MATCHES = 10
_FEWEST_GROUPS = 5
_FEWEST_PARTS = 8
# A state's row may add cases of unknown county, or leave out a few.
_NEARLY = (0.98, 1.1)
# In bits: a match of 10 comes by chance about once in a thousand tries.
_SOME_EVIDENCE = 4
_GOOD_EVIDENCE = 8
_STRONG_EVIDENCE = 12
_CONCLUSIVE_EVIDENCE = 18


@dataclass(frozen=True)
class Totals:
    """Masks of the rows that are totals, and of those that may be."""

    sure: np.ndarray
    doubtful: np.ndarray

    def __or__(self, other: "Totals") -> "Totals":
        sure = self.sure | other.sure
        return Totals(sure, (self.doubtful | other.doubtful) & ~sure)

    @property
    def either(self) -> np.ndarray:
        return self.sure | self.doubtful


def no_totals(size: int) -> Totals:
    return Totals(np.zeros(size, dtype=bool), np.zeros(size, dtype=bool))


def find_totals(frame: pd.DataFrame, how: Reading, searched_rows: int = SEARCHED_ROWS) -> Totals:
    """A table of more than `searched_rows` is searched only if its first rows, a name or a huge value give cause."""
    found = no_totals(len(frame))
    if how.totals == "keep" or SHAPES in frame or len(frame) < 2:
        return found
    keys = [name for key in how.keys if (name := find(key, frame.columns))]
    is_long = len(frame) > searched_rows
    if is_long and not _hints_at_total(frame) and not find_totals(frame.iloc[:PROBE_ROWS], how).either.any():
        return found
    view = _View.of(frame, keys)
    found = _named_as_parents(view)
    # A total of subtotals shows only once those are gone.
    for _ in range(_MOST_LEVELS):
        rows = np.flatnonzero(~found.either)
        level = _by_arithmetic(view.taking(rows))
        if not level.either.any():
            break
        # Doubts are often settled once the sure ones are gone.
        if level.sure.any():
            found.sure[rows] = level.sure
        else:
            found.doubtful[rows] = level.doubtful
    return found | _by_name(view, found) | _above_suppressed(view, found) | _nearly_the_rest(view, found)


def without_totals(table: Table, totals: Totals, how: Reading) -> Table:
    """Leaves out the sure ones, and the doubtful ones or else asks about them."""
    frame = table.frame
    leaving = totals.either if how.totals == "drop" else totals.sure
    question = table.question
    if (asked := np.flatnonzero(totals.doubtful & ~leaving)).size:
        others = f", as may {len(asked) - 1:,} more" if len(asked) > 1 else ""
        question = (
            f"Row {frame.index[asked[0]]} ({_names(frame.iloc[asked[:1]])[0]}) may be a total of other rows{others}. "
            "Beside the file's `path` under `tables`, put `totals: drop` to leave out such rows, or `totals: keep` if "
            "every row is real."
        )
    if not leaving.any():
        return replace(table, question=question)
    gone = frame[leaving]
    key = find(how.keys[0], frame.columns) if how.keys else None
    ids = [None if pd.isna(value) else value for value in plain(gone[key])] if key else [None] * len(gone)
    reasons = [
        f"A total of other rows (row {number}: {name})" for number, name in zip(gone.index, _names(gone), strict=True)
    ]
    return replace(
        table.mapped(lambda version: version[~leaving]),
        totals=[*table.totals, *zip(ids, reasons, strict=True)],
        notes=list(dict.fromkeys([*table.notes, "Rows that are totals of other rows were left out."])),
        question=question,
    )


def labelled_as_total(frame: pd.DataFrame) -> list[str]:
    """The columns in which some cell reads like the name of a total."""
    texts = {str(name): parts(column)[1] for name, column in frame.items()}
    return [name for name, text in texts.items() if text.dtype == "str" and _matches(text, _MAY_SAY_TOTAL).any()]


def _names(rows: pd.DataFrame) -> list[str]:
    cells = plain_frame(rows.iloc[:, :_MOST_GROUPINGS]).to_numpy().tolist()
    filled = ([cell for cell in row if pd.notna(cell)][:3] for row in cells)
    return [", ".join(cell if isinstance(cell, str) else code_key(cell) for cell in row) for row in filled]


def _matches(text: pd.Series, pattern: str) -> np.ndarray:
    is_wordy = ~text.str.isdecimal().to_numpy(bool)
    found = np.zeros(len(text), dtype=bool)
    if is_wordy.any():
        found[is_wordy] = text[is_wordy].str.fullmatch(pattern, case=False).to_numpy(bool)
    return found


def _hints_at_total(frame: pd.DataFrame) -> bool:
    for _, column in frame.items():
        distinct = parts(column)[1] if is_compact(column) else column
        if distinct.dtype == np.float64:
            # The total of so many rows dwarfs any of them.
            usual = plain(column.iloc[:: len(frame) // 1000 + 1]).abs().quantile(0.9)
            if distinct.max() > len(frame) / 100 * max(usual, 1):
                return True
        elif distinct.dtype == "str" and _matches(distinct, _PLAINLY_TOTAL).any():
            return True
    return False


@dataclass(frozen=True)
class _Label:
    """A column that names or groups the rows."""

    codes: Ints
    texts: pd.Series
    is_key: bool

    @cached_property
    def names(self) -> np.ndarray:
        """Which of the texts may be the name of a total."""
        return _matches(self.texts, _MAY_SAY_TOTAL)

    @cached_property
    def has_names(self) -> bool:
        """Words or long codes, as places have, and not the small numbers that code answers."""
        return not self.texts.dropna().str.fullmatch(r"-?\d{1,4}(?:\.0)?").all()

    @cached_property
    def named(self) -> np.ndarray:
        return self.names[self.codes]

    @cached_property
    def blank(self) -> np.ndarray:
        return self.texts.isna().to_numpy()[self.codes]


@dataclass(frozen=True)
class _View:
    """`amounts` has a row for each column that could be summed, with 0 for a gap."""

    size: int
    amounts: Floats
    labels: list[_Label]

    @classmethod
    def of(cls, frame: pd.DataFrame, keys: Sequence[str]) -> "_View":
        amounts: list[Floats] = []
        labels: list[_Label] = []
        for name in dict.fromkeys([*frame.columns[: 2 * _MOST_COLUMNS], *keys]):
            codes, distinct = used_parts(frame[name])
            numbers = _numbers(distinct) if name not in keys else np.full(len(distinct), np.nan)
            is_text = 2 * np.isfinite(numbers).sum() < distinct.notna().sum()
            groups_rows = 3 * len(distinct) <= len(frame) + 3 and (np.nan_to_num(numbers) % 1 == 0).all()
            if is_text or (groups_rows and len(labels) < 2 * _MOST_GROUPINGS):
                labels.append(_Label(codes.astype(np.int64), distinct.astype("str"), name in keys))
            sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
            # Years and most codes lie too close together for one to be the sum of others.
            if not is_text and len(amounts) < _MOST_COLUMNS and len(sizes) and sizes.max() >= 2 * sizes.min():
                amounts.append(np.where(np.isfinite(numbers), numbers, 0.0)[codes])
        return cls(len(frame), np.array(amounts).reshape(len(amounts), len(frame)), labels)

    def taking(self, rows: Ints) -> "_View":
        return _View(len(rows), self.amounts[:, rows], [replace(one, codes=one.codes[rows]) for one in self.labels])

    def groupings(self) -> list[Ints]:
        """The whole table, and its rows by one label, by two, and by all but one."""
        repeating = [label.codes for label in self.labels if 1 < len(label.texts) <= self.size // 2][:_MOST_GROUPINGS]
        counts = {1, 2, len(repeating) - 1} - {0, -1}
        chosen = [codes for count in counts for codes in combinations(repeating, count)]
        return [np.zeros(self.size, dtype=np.int64), *map(_combined, chosen)]


def _numbers(distinct: pd.Series) -> Floats:
    if distinct.dtype == np.float64:
        return distinct.to_numpy()
    is_number = distinct.str.fullmatch(r"-?\d+(?:\.\d*)?")
    return distinct.where(is_number).astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)


def _combined(labels: Sequence[Ints]) -> Ints:
    groups = labels[0]
    for codes in labels[1:]:
        groups = pd.factorize(groups * (codes.max() + 1) + codes)[0]
    return groups


def _by_arithmetic(view: _View) -> Totals:
    found = no_totals(view.size)
    if view.size < 3 or not len(view.amounts):
        return found
    named = [label for label in view.labels if label.named.any()]
    blank = [label for label in view.labels if 0 < label.blank.sum() <= view.size / 2]
    for sums in find_sums(view.amounts, view.groupings()):
        found |= _unmarked(sums, view.size)
        for label in named:
            found |= _named(sums, label)
        for label in blank:
            found |= _blank(sums, label)
    return found


def _totals(size: int, rows: Ints, is_sure: bool | np.ndarray) -> Totals:
    found = no_totals(size)
    found.sure[rows] = is_sure
    found.doubtful[rows] = ~found.sure[rows]
    return found


def _unmarked(sums: Sums, size: int) -> Totals:
    real = sums.parts > 1
    matched = sums.bits > 0
    # The columns in which most of the table is added up.
    covered = (sums.spans + 1)[real] @ matched[real]
    columns = np.flatnonzero(2 * covered > size)
    if not len(columns):
        return no_totals(size)
    best = columns[np.argsort(-covered[columns], kind="stable")[:2]]
    agreeing = matched[:, best].all(axis=1)
    chosen = sums.without_overlaps(agreeing & real)
    bits = sums.bits[chosen][:, best].sum(axis=1)
    spanned = (sums.spans[chosen] + 1).sum()
    parts_added = sums.parts[chosen].sum()
    if not size / 2 < spanned <= 1.2 * size or parts_added < 3:
        return no_totals(size)
    if len(best) > 1 and bits.mean() >= _SOME_EVIDENCE and bits.sum() >= _CONCLUSIVE_EVIDENCE:
        # A run of one row has a total too, which only repeats it. In a group, either could be the total.
        repeats = matched[:, columns].all(axis=1) & (sums.parts == 1) & (chosen.sum() > 1 and sums.side != "group")
        return _totals(size, sums.rows[chosen | repeats], True)
    if len(best) > 1:
        is_plausible = bits.mean() >= _GOOD_EVIDENCE
    else:
        is_exact = sums.exact[chosen, best[0]].all() and parts_added >= 5
        is_plausible = is_exact and (bits.mean() >= _STRONG_EVIDENCE or _is_pattern(bits))
    if is_plausible and spanned >= 0.9 * size and 2 * parts_added >= size:
        return _totals(size, sums.rows[chosen], False)
    return no_totals(size)


def _is_pattern(bits: Floats) -> bool:
    """Many matches, none of which proves much."""
    return bool((bits >= _SOME_EVIDENCE).sum() >= _MANY_MATCHES)


def _marked(sums: Sums, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of `sums`: the marked rows that add up in several columns, and those that between them add up the table."""
    matched = sums.bits > 0
    own = marked[sums.rows]
    several = own & (sums.parts > 1) & (matched.sum(axis=1) > 1) & (sums.bits.sum(axis=1) >= _GOOD_EVIDENCE)
    covered = (sums.spans + 1)[own] @ matched[own]
    columns = 2 * covered > len(marked)
    throughout = own & matched[:, columns].all(axis=1) & columns.any()
    return several, throughout & (sums.parts[throughout] > 1).any()


def _named(sums: Sums, label: _Label) -> Totals:
    several, throughout = _marked(sums, label.named)
    codes = label.codes[sums.rows]
    occurrences = np.bincount(label.codes, minlength=len(label.texts))
    # "Total cholesterol" in one row of ten may add up by chance.
    hits = np.bincount(codes[several | throughout], minlength=len(label.texts))
    chosen = (several | throughout) & (2 * hits >= occurrences)[codes]
    is_plain = _matches(label.texts, _PLAINLY_TOTAL)[codes]
    is_sure = several | is_plain | (occurrences[codes] == 1)
    return _totals(len(label.codes), sums.rows[chosen], is_sure[chosen])


def _blank(sums: Sums, label: _Label) -> Totals:
    blank = label.blank
    several, throughout = _marked(sums, blank)
    chosen = throughout | (several & (sums.bits.sum(axis=1) >= _CONCLUSIVE_EVIDENCE) & label.is_key)
    bits = sums.bits[chosen].sum(axis=1)
    if 2 * chosen.sum() < blank.sum() or bits.mean() < _SOME_EVIDENCE or bits.sum() < _GOOD_EVIDENCE:
        return no_totals(len(blank))
    return _totals(len(blank), sums.rows[chosen], label.is_key or bits.sum() >= _CONCLUSIVE_EVIDENCE)


def _named_as_parents(view: _View) -> Totals:
    """Rows that others name in a column such as "Parent code", and that add those up."""
    found = no_totals(view.size)
    for own, parent in permutations([label for label in view.labels if label.has_names], 2):
        has_more_names = len(own.texts) >= max(_FEWEST_PARTS, 2 * len(parent.texts))
        if not has_more_names or not parent.texts.dropna().isin(own.texts).any():
            continue
        parents = pd.Index(own.texts).get_indexer(pd.Index(parent.texts))[parent.codes]
        children = np.flatnonzero((parents >= 0) & (parents != own.codes) & ~parent.blank)
        rows = np.flatnonzero(np.isin(own.codes, parents[children]))
        others = [label.codes for label in view.labels if label is not own and label is not parent]
        for within in (np.zeros(view.size, dtype=np.int64), *others) if 0 < 2 * len(rows) <= len(children) else ():
            cells = _combined([np.r_[own.codes[rows], parents[children]], np.r_[within[rows], within[children]]])
            theirs, of_children = cells[: len(rows)], cells[len(rows) :]
            columns = [*view.amounts, np.ones(view.size)]
            *sums, counts = (np.bincount(of_children, one[children], len(cells))[theirs] for one in columns)
            adding_up = _is_nearly(view.amounts[:, rows], np.reshape(sums, (-1, len(rows)))) & (counts > 1)
            agreeing = (2 * adding_up.sum(axis=1) > len(rows)).sum()
            if agreeing:
                found |= _totals(view.size, rows, bool(agreeing > 1))
    return found


def _is_nearly(totals: Floats, sums: Floats) -> np.ndarray:
    return (sums > 0) & (totals >= _NEARLY[0] * sums) & (totals <= _NEARLY[1] * sums)


def _nearly_the_rest(view: _View, found: Totals) -> Totals:
    """Rows about as large as the rest of their group in two columns, if such groups make up most of the table."""
    result = no_totals(view.size)
    amounts = view.amounts * ~found.either
    is_by_name = any(label.has_names and not label.is_key for label in view.labels)
    for groups in view.groupings() if is_by_name else [np.zeros(view.size, dtype=np.int64)]:
        matches = np.zeros(view.size, dtype=np.int64)
        for column in amounts[amounts.min(axis=1) >= 0]:
            has_parts = np.bincount(groups, column > 0)[groups] > _FEWEST_PARTS
            matches += has_parts & _is_nearly(column, np.bincount(groups, column)[groups] - column)
        if 2 * np.isin(groups, groups[matches > 1]).sum() > view.size:
            result.doubtful[matches > 1] = True
    return result


def _above_suppressed(view: _View, found: Totals) -> Totals:
    """Rows with a blank label, one to a group, that exceed the rest of it: its total, if some parts are suppressed."""
    result = no_totals(view.size)
    for label in view.labels:
        rows = np.flatnonzero(label.blank)
        if label.is_key or not _FEWEST_GROUPS <= len(rows) <= view.size / 3 or found.either[rows].all():
            continue
        for groups in view.groupings():
            if 0.9 * len(np.unique(groups)) <= len(np.unique(groups[rows])) == len(rows):
                rests = np.array([np.bincount(groups, column * ~label.blank)[groups[rows]] for column in view.amounts])
                if len(rests) and ((view.amounts[:, rows] >= rests).all(axis=1) & rests.any(axis=1)).any():
                    result.doubtful[rows] = True
    return result


def _by_name(view: _View, found: Totals) -> Totals:
    """Totals that do not add up, because they are rates or means, or because some of their parts are suppressed."""
    result = no_totals(view.size)
    for position, label in enumerate(view.labels):
        for code in np.flatnonzero(label.names)[:_MOST_NAMES]:
            rows = np.flatnonzero(label.codes == code)
            leads = label.is_key or all(earlier.blank[rows].all() for earlier in view.labels[:position])
            if verdict := _verdict(view, rows, label.texts[code], found, leads):
                result |= _totals(view.size, rows, verdict == "sure")
    return result


def _verdict(view: _View, rows: Ints, name: str, found: Totals, leads: bool) -> Literal["sure", "doubtful"] | None:
    """Whether the rows of one name are totals, or None if they are real. It `leads` if no other label is before it."""
    if 2 * found.sure[rows].sum() >= len(rows):
        return "sure"
    if 2 * len(rows) > view.size:
        return None
    is_plain = re.fullmatch(_PLAINLY_TOTAL, name, re.IGNORECASE)
    says_total = re.fullmatch(_SAYS_TOTAL, name, re.IGNORECASE)
    is_at_end = len(rows) == 1 and (found.either[: rows[0]].all() or found.either[rows[0] + 1 :].all())
    if len(rows) == 1 and leads and is_plain:
        return "sure"
    if re.fullmatch(_SAYS_AVERAGE, name, re.IGNORECASE):
        return "doubtful" if len(rows) == 1 and leads and rows[0] >= view.size - 3 else None
    lacks_label = any(label.blank[rows].all() and 2 * label.blank.sum() <= view.size for label in view.labels)
    others = np.delete(view.amounts, rows, axis=1)
    is_large = (np.median(view.amounts[:, rows], axis=1) > 1.5 * np.maximum(np.mean(others, axis=1), 1)).any()
    is_unique = any(label.is_key and len(label.texts) == view.size for label in view.labels)
    if is_unique and not leads:
        return None
    if leads and is_at_end and (says_total or lacks_label or (view.amounts[:, rows[0]] > others.max(axis=1)).any()):
        return "doubtful"
    if is_plain and (lacks_label or leads):
        return "sure" if lacks_label and leads else "doubtful"
    return "doubtful" if is_plain and is_large else None
