"""Reading a column as numbers: what its words, codes and blanks probably stand for."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from epiclust.commands.init.keys import is_whole
from epiclust.commands.init.writing import Setting, in_formula, number
from epiclust.names import code_key, fold
from epiclust.prepare.codebook import Entry
from epiclust.prepare.sentinels import suspected_codes

_NUMBER = r"(\d+(?:\.\d+)?)"
_WITHHELD = r"\*+|suppressed|redacted|masked|s|c|<"
_UNDETECTED = r"< ?(lod|loq|dl)|nd|bdl|not detected|undetectable"
_FEWEST_NUMBERS = 0.2
_MOST_MARKS = 8
# Publishers withhold counts below 3, 5, 6, 10, 11, 16 or 20.
_THRESHOLDS = range(3, 21)


@dataclass(frozen=True)
class Numbers:
    """`values` have gaps for missing codes, and a middle in the `hidden` rows. `settings` go under `variables`."""

    values: pd.Series
    settings: dict[str, Setting] = field(default_factory=dict)
    guess: str = ""
    hidden: pd.Index = field(default_factory=lambda: pd.Index([]))

    @property
    def published(self) -> pd.Series:
        return self.values[~self.values.index.isin(self.hidden)]


def as_numbers(column: pd.Series, in_file: Entry) -> Numbers | None:
    """None for a column of text."""
    numbers = pd.to_numeric(column, errors="coerce").astype(np.float64)
    marks = column[numbers.isna()].dropna().unique().tolist()
    if marks and (numbers.count() < _FEWEST_NUMBERS * column.count() or len(marks) > _MOST_MARKS):
        return None
    numbers = numbers.mask(numbers.isin([float(code) for code in in_file.non_answers if _is_number(code)]))
    codes = [*suspected_codes(numbers.to_numpy()), *numbers[np.isinf(numbers)].unique().tolist()]
    named = [code for code in codes if code_key(code) in in_file.categories]
    codes = [code for code in codes if code not in named]
    numbers = numbers.mask(numbers.isin(codes))
    intervals = {mark: interval for mark in marks if (interval := _interval(mark, numbers))}
    words = [mark for mark in marks if mark not in intervals]
    if any(re.search(r"\d", word) for word in words):
        return None
    settings: dict[str, Setting] = {}
    guesses = []
    if codes or words:
        settings["missing"] = [*map(number, codes), *words]
        guesses.append(
            "these stand apart like refusal codes; if real, say `valid`" if codes else "this text stands for no value"
        )
    if named:
        settings["valid"] = list(map(number, named))
    if intervals:
        settings["suppressed"] = [
            {"code": mark, "between": list(map(number, ends))} for mark, ends in intervals.items()
        ]
        guesses.append("these marks stand for a range")
    middles = column.map({mark: sum(ends) / 2 for mark, ends in intervals.items()}).dropna().astype(np.float64)
    return Numbers(numbers.fillna(middles), settings, "; ".join(guesses), middles.index)


def with_blanks_suppressed(name: str, counts: Numbers, population: pd.Series) -> Numbers:
    """Where no small count is published, a blank beside a denominator is one of them."""
    blank = counts.values.isna() & (population > 0)
    ends = _unpublished_range(counts.published)
    if counts.settings or ends is None or not blank.any():
        return counts
    # A blank may also hide a large count, from which a small one could be worked out.
    known = counts.values.notna()
    expected = counts.values.sum() / population[known].sum() * population[blank]
    if expected.median() > 2 * ends[1]:
        return counts
    rule: Setting = {"when": f"missing({in_formula(name)})", "between": list(map(number, ends))}
    guess = f"no count from {ends[0]:g} to {ends[1]:g} is published, so a blank is one of those"
    return Numbers(counts.values.mask(blank, sum(ends) / 2), {"suppressed": [rule]}, guess, blank.index[blank])


def _is_number(text: str) -> bool:
    return bool(pd.notna(pd.to_numeric(text, errors="coerce")))


def _unpublished_range(counts: pd.Series) -> tuple[float, float] | None:
    """The counts below the least published one, if the counts start too abruptly for that to be chance."""
    least = counts[counts > 0].min()
    if not (is_whole(counts) and least in _THRESHOLDS and counts.between(least, 2 * least - 1).sum() >= 5):
        return None
    return float((counts == 0).any()), least - 1


def _interval(mark: str, numbers: pd.Series) -> tuple[float, float] | None:
    text, is_count = fold(mark), is_whole(numbers)
    if span := re.fullmatch(rf"\*? ?{_NUMBER} ?(?:-|–|to) ?{_NUMBER}\*?", text):
        return (float(span[1]), float(span[2])) if float(span[1]) <= float(span[2]) else None
    if bound := re.fullmatch(rf"\*? ?(<=|≤|<|less than|fewer than|under) ?{_NUMBER}", text):
        high = float(bound[2]) - (is_count and bound[1] not in ("<=", "≤") and float(bound[2]) >= 1)
        return min(float(is_count and (numbers == 0).any()), high), high
    if re.fullmatch(_UNDETECTED, text) and (numbers > 0).any():
        return 0.0, numbers[numbers > 0].min()
    return _unpublished_range(numbers) if re.fullmatch(_WITHHELD, text) else None
