"""Numbers and lists as a reader expects them."""

import math
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

HIDDEN = "†"
HIDDEN_NOTE = (
    f" {HIDDEN} Hidden, because alone or with other figures it would tell of fewer than five people. "
    "confidential/report.html has it."
)


def number(value: float, digits: int = 3, like: float | None = None) -> str:
    """With `digits` significant figures, or with as many decimals as that gives `like`."""
    if not math.isfinite(value):
        return "–"
    size = abs(value if like is None else like)
    decimals = min(max(digits - 1 - math.floor(math.log10(size)), 0), 6) if size else 0
    # Years and the like read badly with a comma.
    return f"{value:{',' if abs(value) >= 10_000 else ''}.{decimals}f}".replace("-", "−")


def cell(value: object) -> str:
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
    texts = [number(value, like=like if math.isfinite(like) else None) for value in (estimate, low, high)]
    # Figures that were rounded for privacy are not padded with zeros that they do not have.
    while all(re.fullmatch(r".*\.\d*0|–", text) for text in texts):
        texts = [text.removesuffix("0").removesuffix(".") for text in texts]
    return f"{texts[0]}{unit}" + (f" ({texts[1]} to {texts[2]})" if math.isfinite(low + high) else "")


def estimate_cell(row: Any, column: str = "estimate", unit: str = "") -> str:
    """A row of a tidy table, with its interval."""
    return HIDDEN if row.suppressed else interval(getattr(row, column), row.low, row.high, unit=unit)


def stacked(text: str) -> str:
    """With the interval on a line of its own."""
    return text.replace(" (", "\n(")


def count_text(count: int | str) -> str:
    return "fewer than 5" if count == "few" else cell(count)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def signed(text: str) -> str:
    return text.replace("-", "−")


def sentences(*parts: str | None) -> str:
    """Those that there are, as one paragraph."""
    return " ".join(part.strip() for part in parts if part)


def p_value(p: float | None) -> str:
    return "–" if p is None or math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_stated(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def in_words(items: Sequence[object]) -> str:
    words = list(map(str, items))
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def only_first(shown: int, total: int, things: str, which: str = "first") -> str:
    """A sentence for the caption of a figure that has no room for everything."""
    return f" Only the {which} {shown} of the {total:,} {things} are drawn." if shown < total else ""
