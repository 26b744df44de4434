"""Spotting a survey's codes for refused and don't know (7 and 9, 77 and 99 …) among measurements."""

import numpy as np

from epiclust.arrays import Floats

_CODES = [float(digit * length) for digit in "789" for length in range(1, 10)]
_FEWEST_ROWS = 20
_TOP_VALUES = 5


def suspected_codes(values: Floats) -> list[float]:
    """The values that are such codes and stand apart from the rest of the column's range."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if counts.sum() < _FEWEST_ROWS:
        return []
    negative = distinct[distinct < 0]
    below = negative.tolist() if np.isin(-negative, _CODES).all() and len(negative) < len(distinct) - 1 else []
    first = len(distinct)
    while first > 1 and distinct[first - 1] in _CODES:
        first -= 1
    for start in range(first, len(distinct)):
        if _stands_apart(distinct[:start], counts[:start], distinct[start], counts[start]):
            return below + distinct[start:].tolist()
    return below


def _stands_apart(real: Floats, counts: np.ndarray, code: float, code_count: int) -> bool:
    gap = code - real[-1]
    if code < 10:
        # A scale of answers ends abruptly; a count thins out, and may skip a value by chance.
        abrupt = counts[-1] >= max(5, 0.02 * counts.sum()) or code_count > 2 * counts[-1] or gap >= 4
        return bool(gap >= 2 and abrupt and (real % 1 == 0).all())
    spacing = np.median(np.diff(real[-_TOP_VALUES:])) if len(real) > 1 else 1.0
    # One row at 99 just above the rest is a plausible measurement; several, or one far off, are not.
    reach = (0.1 if code_count > 1 else 0.5) * (real[-1] - real[0])
    return bool(gap > 3 * spacing and gap > reach)
