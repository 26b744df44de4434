"""Spotting codes for refused, don't know and no estimate (7 and 9, 98 and 99, −1, 999.9 …) among measurements."""

import re
from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints

# Without sign or decimal point: 7, 88, 9999; 96, 998, 9997; 555, 6666.
_CODE_DIGITS = re.compile(r"7+|8+|9+|9+[5-8]|5{3,}|6{3,}")
_CENSUS_CODES = [-111_111_111.0 * digit for digit in (2, 3, 5, 6, 8, 9)]
_LOWEST_CODE = 7
_FEWEST_ROWS = 20
_TOP_VALUES = 5
_WIDEST_SCALE = 10


@dataclass(frozen=True)
class _Tally:
    """Distinct values in rising order, and how many rows hold each."""

    values: Floats
    counts: Ints

    def where(self, kept: np.ndarray | slice) -> "_Tally":
        return _Tally(self.values[kept], self.counts[kept])

    def mirrored(self) -> "_Tally":
        return _Tally(-self.values[::-1], self.counts[::-1])


def suspected_codes(values: Floats) -> list[float]:
    """The values that are such codes and stand apart from the rest of the column's range."""
    tally = _Tally(*np.unique(values[np.isfinite(values)], return_counts=True))
    codes = tally.values[np.isin(tally.values, _CENSUS_CODES)].tolist()
    if tally.counts.sum() < _FEWEST_ROWS:
        return codes
    # Codes at one end stretch the range by which those at the other are judged, so look again without them.
    while True:
        rest = tally.where(~np.isin(tally.values, codes))
        found = _above(rest) or _below_zero(rest, bool(codes) and min(codes) < 0) or _below(rest)
        if not found:
            return sorted(codes)
        codes += found


def _looks_like_code(value: float) -> bool:
    digits = f"{value:.15g}".replace(".", "")
    if value % 1 and value < 9.9:
        return False
    return value >= _LOWEST_CODE and bool(_CODE_DIGITS.fullmatch(digits))


def _above(tally: _Tally) -> list[float]:
    first = len(tally.values)
    while first > 1 and _looks_like_code(tally.values[first - 1]):
        first -= 1
    for start in range(first, len(tally.values)):
        if _stands_apart(tally.where(slice(start)), tally.where(slice(start, None))):
            return tally.values[start:].tolist()
    return []


def _below(tally: _Tally) -> list[float]:
    return [-code for code in _above(tally.mirrored())]


def _stands_apart(real: _Tally, codes: _Tally) -> bool:
    gap = codes.values[0] - real.values[-1]
    if codes.values[0] < 10 and (real.values % 1 == 0).all() and np.ptp(real.values) <= _WIDEST_SCALE:
        # A scale of answers ends abruptly; a count thins out, and may skip a value by chance.
        last = real.counts[-1]
        abrupt = last >= max(5, 0.02 * real.counts.sum()) or codes.counts[0] > 2 * last or gap >= 4
        return bool(gap >= 2 and abrupt)
    is_repeated = codes.counts[0] > 1
    if codes.values[0] < 10 and not is_repeated:
        return False
    if codes.values[0] % 1 and gap < 0.1 * codes.values[0]:
        # 99.9 among temperatures in Fahrenheit.
        return False
    spacing = np.median(np.diff(real.values[-_TOP_VALUES:])) if len(real.values) > 1 else 1.0
    # One row at 99 just above the rest is a plausible measurement; several, or one far off, are not.
    reach = (0.1 if is_repeated else 0.5) * np.ptp(real.values)
    return bool(gap > 3 * spacing and gap > reach)


def _below_zero(tally: _Tally, has_negative_code: bool) -> list[float]:
    """All the negative values, where they are codes in a column that cannot really be negative."""
    negative, real = tally.where(tally.values < 0), tally.where(tally.values >= 0)
    is_small = np.isin(negative.values, np.arange(1 - _LOWEST_CODE, 0))
    if len(real.values) < 2 or not all(map(_looks_like_code, -negative.values[~is_small])):
        return []
    small = negative.where(is_small)
    if is_small.any() and not _small_ones_are_codes(small, real, has_negative_code or not is_small.all()):
        return []
    return negative.values.tolist()


def _small_ones_are_codes(small: _Tally, real: _Tally, has_negative_code: bool) -> bool:
    """−1 and −2 are also the ordinary end of a score or of a change, which runs through zero to reach them."""
    depth, height = -small.values[0], real.values[-1]
    rows = small.counts.sum()
    if height <= depth:
        return False
    is_far = real.values[0] - small.values[-1] > max(3, (0.1 if rows > 1 else 0.5) * np.ptp(real.values))
    if real.counts[real.values % 1 != 0].sum() > real.counts.sum() / 2:
        return bool(rows > 1 or has_negative_code or is_far)
    if real.values[0] > 0 and (max(real.counts[0], rows) >= 5 or is_far):
        return True
    if has_negative_code:
        return bool(depth <= 2 and height >= 5 * depth)
    return bool(depth == 1 and height >= 10 and rows >= max(5, 0.01 * real.counts.sum()))
