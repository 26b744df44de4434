"""Any supported file to a `Table`. A new format is one function and one row in `READERS`."""

import json
import lzma
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from epiclust.errors import InputError, nearest
from epiclust.names import find, fold
from epiclust.read.archives import unpack
from epiclust.read.layout import table_from_grid
from epiclust.read.numbers import type_columns
from epiclust.read.sheets import check_shape, read_delimited, read_workbook
from epiclust.table import SHAPES, Table


@dataclass(frozen=True)
class Reading:
    """How to read a file. `keys` are id columns, which stay text; they and `expected` identify the header."""

    name: str
    keys: Sequence[str] = ()
    expected: Sequence[str] = ()
    member: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()


def _delimited(path: Path, suffix: str, how: Reading) -> Table:
    grid, separator = read_delimited(path, how.encoding, [*how.keys, *how.expected])
    table = table_from_grid(grid, how.keys, how.expected, how.missing)
    table.frame.attrs["semicolons"] = separator == ";"
    return table


def _workbook(path: Path, suffix: str, how: Reading) -> Table:
    return table_from_grid(
        read_workbook(path, how.sheet, [*how.keys, *how.expected]), how.keys, how.expected, how.missing
    )


def _statistical(path: Path, suffix: str, how: Reading) -> Table:
    from epiclust.read.statistical import read_statistical

    return read_statistical(path, suffix, how.encoding)


def _geodata(path: Path, suffix: str, how: Reading) -> Table:
    from epiclust.read.geodata import read_geodata

    return read_geodata(path, how.sheet, how.encoding)


def _parquet(path: Path, suffix: str, how: Reading) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    if geo := json.loads((file.metadata.metadata or {}).get(b"geo", "{}")):
        crs = geo["columns"][geo["primary_column"]].get("crs", "OGC:CRS84")
        return Table(
            frame.rename(columns={geo["primary_column"]: SHAPES}),
            crs=json.dumps(crs) if isinstance(crs, dict) else crs,
        )
    return Table(frame)


READERS: dict[str, Callable[[Path, str, Reading], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], _delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"], _workbook),
    **dict.fromkeys([".xpt", ".sas7bdat", ".sav", ".zsav", ".dta"], _statistical),
    **dict.fromkeys([".geojson", ".json", ".gpkg", ".shp"], _geodata),
    ".parquet": _parquet,
}
_DAMAGE = (ValueError, EOFError, OSError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, CalamineError)


def read_table(path: Path, how: Reading) -> Table:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            plain, name = unpack(path, how.name, how.member, READERS, Path(scratch))
            suffix = Path(name).suffix.lower()
            if suffix not in READERS:
                raise InputError(f"Its name does not end in a format that can be read ({', '.join(READERS)}).")
            table = _tidied(READERS[suffix](plain, suffix, how), how)
    except InputError as error:
        raise InputError(f"File '{how.name}': {error}") from None
    except _DAMAGE as error:
        raise InputError(
            f"File '{how.name}' cannot be read: {str(error).strip()}. Save or download it again."
        ) from None
    table.file = how.name if how.member is None else f"{how.name}/{name}"
    return table


def _tidied(table: Table, how: Reading) -> Table:
    frame = table.frame.rename(columns=lambda name: " ".join(str(name).split()))
    semicolons = frame.attrs.pop("semicolons", False)
    if frame.empty:
        raise InputError("It has no rows.")
    repeated = {
        name: f"The header has '{name}' {count} times, with different values. Rename one in the file."
        for name, count in Counter(frame.columns).items()
        if count > 1 and not frame[name].T.duplicated().iloc[1:].all()
    }
    frame = frame.loc[:, ~frame.columns.duplicated()]
    keys = []
    for key in how.keys:
        if (found := find(key, frame.columns)) is None:
            raise InputError(f"It has no column '{key}'. {nearest(key, set(frame.columns) - {SHAPES})}")
        if found in repeated:
            raise InputError(repeated[found])
        keys.append(found)
    frame = pd.DataFrame(
        {name: as_ids(column) if name in keys else _floats_or_text(column) for name, column in frame.items()}
    )
    table.frame, doubtful = type_columns(frame, keys, how.decimal, {fold(code) for code in how.missing}, semicolons)
    table.problems = doubtful | repeated
    return table


def _floats_or_text(column: pd.Series) -> pd.Series:
    if column.name == SHAPES:
        return column
    numeric = pd.api.types.infer_dtype(column) in (
        "floating",
        "integer",
        "mixed-integer-float",
        "boolean",
        "decimal",
    )
    return column.astype(np.float64 if numeric else "str")


def as_ids(column: pd.Series) -> pd.Series:
    """Ids as text, without the `.0` of an id that was stored as a float."""
    ids = column.astype("str").str.strip()
    ids = ids.mask(ids == "")
    if ids.dropna().str.fullmatch(r"-?\d+\.0+").all():
        return ids.str.replace(r"\.0+$", "", regex=True)
    rounded = ids.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")
    if rounded.any():
        raise InputError(
            f"Column '{column.name}' holds '{ids[rounded].iloc[0]}': a spreadsheet has rounded the ids. "
            "Format the column as text and export it again."
        )
    return ids
