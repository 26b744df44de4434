"""Dates that are written as text."""

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError, listing

_FORMATS = ("ISO8601", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d%b%Y", "%d-%b-%Y", "%d %b %Y")


def readings(texts: pd.Index) -> list[pd.DatetimeIndex]:
    """One for each format that all of them fit."""
    tried = [pd.to_datetime(texts, format=form, errors="coerce", utc=True) for form in _FORMATS]
    return [dates for dates in tried if dates.notna().all()]


def years_of(values: pd.Series, formula: str) -> Floats:
    codes, texts = pd.factorize(values)
    found = [] if values.dtype == np.float64 else readings(texts)
    if not found:
        raise InputError(f"'{formula}' needs dates such as 2020-01-31 or 31/01/2020, but has {listing(texts, 3)}.")
    return np.append(found[0].year, np.nan)[codes]
