"""Which column identifies a table's rows, and on which columns two tables agree."""

import numpy as np
import pandas as pd

from epiclust.commands.init.vocabulary import AREA, ID, PERSON, PHONE, POSTAL, TIME, is_called, mentions
from epiclust.errors import InputError
from epiclust.prepare.ids import match_ids
from epiclust.read.tables import as_ids
from epiclust.table import SHAPES

_FEWEST_IDS = 5
_LEAST_FILLED = 0.9


def is_whole(column: pd.Series) -> bool:
    return column.dtype == np.float64 and bool((column.dropna() % 1 == 0).all())


def names_an_area(name: str) -> bool:
    return is_called(name, f"{AREA}|{POSTAL}")


def unique_ids(frame: pd.DataFrame) -> list[str]:
    """Columns that could be ids and are different in every row, the likeliest first."""

    def is_likely(name: str) -> bool:
        column = frame[name].dropna()
        if column.dtype != np.float64:
            # Measurements with a mark among them are text too, and so are points.
            return _is_named_as_id(name) or column.str.contains(r"\d\.\d").mean() < 0.5
        return _is_named_as_id(name) or np.ptp(column) == len(column) - 1

    unique = [name for name in _candidates(frame) if frame[name].dropna().is_unique and is_likely(name)]
    return sorted(unique, key=lambda name: _rank(name, frame[name]))


def repeated_ids(frame: pd.DataFrame) -> list[str]:
    """Columns that name a person or an area in several rows, and not a group of those. The likeliest is first."""
    named = [name for name in _candidates(frame) if is_called(name, f"{PERSON}|id") or names_an_area(name)]
    sizes = {name: frame[name].nunique() for name in named}
    repeated = [name for name in named if _FEWEST_IDS <= sizes[name] < frame[name].count()]
    finest = max(map(sizes.__getitem__, repeated), default=0)
    return sorted((name for name in repeated if sizes[name] > finest / 2), key=lambda name: _rank(name, frame[name]))


def shared_ids(mine: pd.Series, theirs: pd.Series) -> int:
    try:
        rows = match_ids(as_ids(mine.drop_duplicates()), as_ids(theirs.drop_duplicates()), "")
    except InputError:
        return 0
    return int((rows >= 0).sum())


def _candidates(frame: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in frame.drop(columns=SHAPES, errors="ignore").items()
        if column.notna().mean() > _LEAST_FILLED
        and (column.dtype != np.float64 or is_whole(column))
        and not mentions(str(name), PHONE)
        and not is_called(str(name), TIME)
    ]


def _is_named_as_id(name: str) -> bool:
    return mentions(name, ID) or is_called(name, f"{PERSON}|number") or names_an_area(name)


def _rank(name: str, column: pd.Series) -> tuple[bool, ...]:
    """A person's id comes before their postcode, an area's code before its name, and both before a row number."""
    is_spelled = column.dtype != np.float64 and not column.dropna().str.fullmatch(r"\S*\d\S*").all()
    return not is_called(name, PERSON), is_spelled, not names_an_area(name), not _is_named_as_id(name)
