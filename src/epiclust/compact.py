"""Columns held as their distinct values and a small code for each row.

Rules about cells are then applied once to each distinct value, which is what makes millions of rows cheap. The
distinct values of a compact column may repeat, be gaps, or be unused.
"""

import numpy as np
import pandas as pd
import pyarrow as pa


def is_compact(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_dictionary(column.dtype.pyarrow_dtype)


def code_type(count: int) -> type[np.signedinteger]:
    """The smallest type that can number so many values."""
    return next(kind for kind in (np.int8, np.int16, np.int32, np.int64) if count <= np.iinfo(kind).max)


def compact(codes: np.ndarray, distinct: pd.Series, index: pd.Index) -> pd.Series:
    values = pa.array(distinct, from_pandas=True)
    whole = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    cells = pa.DictionaryArray.from_arrays(codes.astype(code_type(len(distinct)), copy=False), whole, safe=False)
    return pd.Series(pd.arrays.ArrowExtensionArray(cells), index, name=distinct.name, copy=False)


def parts(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """The codes and the distinct values, of any column."""
    if not is_compact(column):
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        return codes, pd.Series(distinct, name=column.name)
    cells = pa.array(column)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    return cells.indices.to_numpy(), cells.dictionary.to_pandas().rename(column.name)


def used_parts(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """As `parts`, but each distinct value stands once, and is in some row."""
    codes, distinct = parts(column)
    used = np.zeros(len(distinct), dtype=bool)
    used[codes] = True
    if used.all() and distinct.nunique(dropna=False) == len(distinct):
        return codes, distinct
    merged, values = parts(distinct[used])
    renumbered = np.zeros(len(distinct), dtype=code_type(len(values)))
    renumbered[used] = merged
    return renumbered[codes], values


def plain(column: pd.Series) -> pd.Series:
    if not is_compact(column):
        return column
    codes, distinct = parts(column)
    return distinct.take(codes).set_axis(column.index)


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: plain(column) for name, column in frame.items()}, frame.index).reset_index(drop=True)
