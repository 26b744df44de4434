"""Numbers and lists as a reader expects them."""

import math
from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

HIDDEN = "†"
HIDDEN_NOTE = f" {HIDDEN} Hidden, because it would give away a count of 1 to 4."
VERDICTS = {
    "supported": "Supported",
    "weak": "Weak evidence",
    "none": "No evidence at this sample size",
    "untested": "Not tested",
}


def number(value: float, digits: int = 3, like: float | None = None) -> str:
    """With `digits` significant figures, or with as many decimals as that gives `like`."""
    if not math.isfinite(value):
        return "–"
    size = abs(value if like is None else like)
    decimals = min(max(digits - 1 - math.floor(math.log10(size)), 0), 6) if size else 0
    # Years and the like read badly with a comma.
    return f"{value:{',' if abs(value) >= 10_000 else ''}.{decimals}f}".replace("-", "−")


def cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if value is None or pd.isna(value):
        return "–"
    if isinstance(value, Integral):
        return f"{value:,}"
    return number(float(value)) if isinstance(value, Real) else str(value)


def interval(estimate: float, low: float, high: float, *, unit: str = "") -> str:
    if not math.isfinite(estimate):
        return "–"
    # The middle one of the three sets the decimals, so that one near zero does not show six of them.
    like = 10.0 if unit == "%" else float(np.nanmedian(np.abs([estimate, low, high])))
    shown = partial(number, like=like if math.isfinite(like) else None)
    return f"{shown(estimate)}{unit}" + (f" ({shown(low)} to {shown(high)})" if math.isfinite(low + high) else "")


def p_value(p: float | None) -> str:
    return "–" if p is None or math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def in_words(items: Sequence[object]) -> str:
    words = list(map(str, items))
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def only_first(shown: int, total: int, things: str, which: str = "first") -> str:
    """A sentence for the caption of a figure that has no room for everything."""
    return f" Only the {which} {shown} of the {total:,} {things} are drawn." if shown < total else ""
