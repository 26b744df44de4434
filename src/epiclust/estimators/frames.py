"""A data frame of mixed dtypes, as numbers and the kind of each column."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from epiclust.arrays import Ints
from epiclust.cluster.kinds import CATEGORIES, COUNT, MEASUREMENT
from epiclust.errors import InputError
from epiclust.limits import MAX_CATEGORIES

_LAST_CODE = 5


@dataclass(frozen=True)
class FrameCoding:
    """`kinds` is None for an array, which has no dtypes to tell them by."""

    kinds: Ints | None
    categories: dict[Hashable, pd.Index]
    counts: list[Hashable]

    @classmethod
    def of(cls, table: Any) -> Self:
        if not isinstance(table, pd.DataFrame):
            return cls(None, {}, [])
        if table.columns.has_duplicates:
            raise InputError("Two columns have the same name. Rename one.")
        kinds = {name: _kind(column) for name, column in table.items()}
        categories = {name: _categories(table[name]) for name, kind in kinds.items() if kind == CATEGORIES}
        counts = [name for name, kind in kinds.items() if kind == COUNT]
        return cls(np.array(list(kinds.values())), categories, counts)

    def numbers(self, table: Any) -> Any:
        """The table with each category replaced by its position, and NaN for a gap."""
        if not isinstance(table, pd.DataFrame):
            if self.categories:
                raise InputError("The model was fitted to a data frame with categories. Give a data frame.")
            return table
        coded = table.copy(deep=False)
        for name, column in table.items():
            if name in self.categories:
                place = self.categories[name].get_indexer(pd.Index(column.astype(object)))
                coded[name] = np.where(place < 0, np.nan, place)
            elif name in self.counts and (column < 0).any():
                raise InputError(f"Column '{name}' was fitted as a count, and has negative values. Correct them.")
        return coded


def _kind(column: pd.Series) -> int:
    column = column.infer_objects()
    if types.is_float_dtype(column):
        return MEASUREMENT
    if types.is_integer_dtype(column) and column.nunique() > 2 and not column.dropna().between(1, _LAST_CODE).all():
        return MEASUREMENT if column.min() < 0 else COUNT
    if column.dtype.kind in "mMc":
        raise InputError(f"Column '{column.name}' has the dtype {column.dtype}. Turn it into numbers or categories.")
    return CATEGORIES


def _categories(column: pd.Series) -> pd.Index:
    found = pd.Categorical(column).remove_unused_categories().categories.astype(object)
    if len(found) > MAX_CATEGORIES:
        raise InputError(
            f"Column '{column.name}' has {len(found):,} categories; the limit is {MAX_CATEGORIES}. "
            "Drop it if it is an id, or make it float if it is a measurement."
        )
    return found
