"""Any supported file to a `Table`. A new format is one function and one row in `READERS`."""

import json
import lzma
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from epiclust.compact import compact, is_compact, parts, plain_frame
from epiclust.errors import InputError, nearest
from epiclust.names import find, fold
from epiclust.parameters.reading import Reading
from epiclust.read.archives import unpack
from epiclust.read.blocks import table_from_rows
from epiclust.read.bulk import Ends, IrregularError, read_ends, read_whole
from epiclust.read.numbers import Setting, loses_codes, type_columns, without_codes
from epiclust.read.precision import widened
from epiclust.read.sheets import check_shape, read_workbook
from epiclust.read.text import BLANKS, as_utf8, delimited_rows, find_separator, fixed_width_rows, of_even_width
from epiclust.read.totals import find_totals, labelled_as_total, without_totals
from epiclust.table import SHAPES, Table

_WORKBOOK_OPENINGS = (b"\xd0\xcf\x11\xe0", b"PK", b"\x09")
_TELLING_CELLS = 200
_EXACT_IN_A_FLOAT = 2**53


def _text(path: Path, suffix: str, how: Reading) -> Table:
    with as_utf8(path, how.encoding) as file:
        if isinstance(how.columns, Mapping):
            how = replace(how, columns=dict(sorted(how.columns.items(), key=lambda item: (item[1], item[0]))))
            return _tidied(table_from_rows(fixed_width_rows(file, how), how), how, Setting(","))
        separator = find_separator(file, how)
        with suppress(IrregularError):
            return _large_text(read_ends(file, separator), how)
        rows = delimited_rows(file.lines(), separator)
        table = table_from_rows(of_even_width(rows, how) if separator == BLANKS else rows, how)
    return _tidied(table, how, Setting(separator))


def _large_text(ends: Ends, how: Reading) -> Table:
    """Only the columns that are used, and those that its first and last rows show to be needed to find totals."""
    setting = Setting(ends.separator)
    if how.used is None:
        return _tidied(read_whole(ends, how, None), how, setting)
    raw = table_from_rows([*ends.top, *ends.bottom], how)
    names = list(raw.frame.columns)
    wanted = {*_among(names, [*how.keys, *how.used]), *labelled_as_total(raw.frame)}
    others = {name: parts(column)[1].head(_TELLING_CELLS) for name, column in raw.frame.items() if name not in wanted}
    marks = tuple(mark for column in type_columns(others, how, setting).values() for mark in column.marks)
    if find_totals(_tidied(raw, how, setting).frame, how).either.any():
        return _tidied(read_whole(ends, how, None), how, setting)
    table = _tidied(read_whole(ends, how, wanted), how, replace(setting, marks=marks))
    table.unread = [name for name in names if name not in wanted]
    return table


def _among(names: Iterable[str], wanted: Iterable[str]) -> list[str]:
    folded = set(map(fold, wanted))
    return [name for name in names if fold(name) in folded]


def _workbook(path: Path, suffix: str, how: Reading) -> Table:
    with path.open("rb") as file:
        opening = file.read(100)
    if suffix == ".xls" and not opening.startswith(_WORKBOOK_OPENINGS):
        # Many sites, CDC WONDER among them, name their text this way so that Excel opens it.
        if opening.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise InputError("It is a web page or XML, named as a workbook. Open it in Excel, and save it as .xlsx.")
        return _text(path, suffix, how)
    if isinstance(how.columns, Mapping):
        raise InputError("A workbook has no fixed widths. Give `columns` as a list of names.")
    return _tidied(table_from_rows(read_workbook(path, how.sheet, how.declared), how), how, Setting())


def _statistical(path: Path, suffix: str, how: Reading) -> Table:
    from epiclust.read.statistical import read_statistical

    return _tidied(read_statistical(path, suffix, how.encoding, how.sheet), how, Setting())


def _r(path: Path, suffix: str, how: Reading) -> Table:
    from epiclust.read.r_files import read_r

    return _tidied(read_r(path, how.sheet, how.encoding), how, Setting())


def _geodata(path: Path, suffix: str, how: Reading) -> Table:
    from epiclust.read.geodata import read_geodata

    return _tidied(read_geodata(path, how.sheet, how.encoding, how.keys), how, Setting())


def _parquet(path: Path, suffix: str, how: Reading) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    names = file.schema_arrow.names
    geo = json.loads((file.metadata.metadata or {}).get(b"geo", "{}"))
    wanted = names if how.used is None or geo else _among(names, [*how.keys, *how.used])
    check_shape(file.metadata.num_rows, len(wanted))
    table = Table(file.read(wanted or names).to_pandas(ignore_metadata=True, integer_object_nulls=True))
    table.unread = [name for name in names if name not in table.frame]
    if geo:
        crs = geo["columns"][geo["primary_column"]].get("crs", "OGC:CRS84")
        table.frame = table.frame.rename(columns={geo["primary_column"]: SHAPES})
        table.crs = json.dumps(crs) if isinstance(crs, dict) else crs
    return _tidied(table, how, Setting())


READERS: dict[str, Callable[[Path, str, Reading], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], _text),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"], _workbook),
    **dict.fromkeys([".xpt", ".sas7bdat", ".sav", ".zsav", ".por", ".dta"], _statistical),
    **dict.fromkeys([".rds", ".rda", ".rdata"], _r),
    **dict.fromkeys([".geojson", ".json", ".gpkg", ".shp"], _geodata),
    ".parquet": _parquet,
}
_DAMAGE = (ValueError, EOFError, OSError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, CalamineError)


def read_table(path: Path, how: Reading) -> Table:
    table = read_compact(path, how)
    return without_totals(table, find_totals(table.frame, how), how).mapped(plain_frame)


def read_compact(path: Path, how: Reading) -> Table:
    """With its totals still in it, its text as compact columns, and the rows' numbers in the file as its index."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            plain, name = unpack(path, how.name, how.member, READERS, Path(scratch))
            suffix = Path(name).suffix.lower()
            table = _reader_of(suffix, how)(plain, suffix, how)
    except InputError as error:
        raise InputError(f"File '{how.name}': {error}") from None
    except UnicodeError:
        raise InputError(f"File '{how.name}': Its text is not all in one encoding. Save it as CSV UTF-8.") from None
    except _DAMAGE as error:
        raise InputError(
            f"File '{how.name}' cannot be read: {str(error).strip()}. Save or download it again."
        ) from None
    table.file = how.name if how.member is None else f"{how.name}/{name}"
    return table


def _reader_of(suffix: str, how: Reading) -> Callable[[Path, str, Reading], Table]:
    reader = READERS.get(suffix, _text if how.columns else None)
    if reader is None:
        raise InputError(
            f"Its name does not end in a format that can be read ({', '.join(READERS)}). If it is text without a "
            "header, name its `columns`."
        )
    if how.columns and reader not in (_text, _workbook):
        raise InputError("It names its own columns. Remove `columns`, or use `rename`.")
    return reader


def _tidied(table: Table, how: Reading, setting: Setting) -> Table:
    frame = table.frame.rename(columns=lambda name: " ".join(str(name).split()))
    if frame.empty:
        raise InputError("It has no rows.")
    if frame.index[0] == 0:
        frame.index += 1
    problems = table.problems | {
        name: f"The header has '{name}' {count} times, with different values. Rename one in the file."
        for name, count in Counter(frame.columns).items()
        if count > 1 and not _are_alike(frame[name])
    }
    frame = frame.loc[:, ~frame.columns.duplicated()]
    keys = [_key(key, frame.columns, problems) for key in how.keys]
    columns = {}
    written = {}
    texts = {name: parts(column) for name, column in frame.items() if name not in keys and _is_text(column)}
    typed = type_columns({name: text.astype("str") for name, (_, text) in texts.items()}, how, setting)
    for name, column in frame.items():
        if name in keys:
            codes, distinct = parts(column)
            columns[name] = compact(codes, as_ids(distinct), frame.index)
        elif name in texts:
            codes, text = texts[name]
            columns[name] = compact(codes, typed[name].values, frame.index)
            if loses_codes(text.astype("str"), typed[name].values, how.missing):
                written[name] = compact(codes, text.astype("str").str.strip(), frame.index)
        else:
            columns[name] = column if name == SHAPES else without_codes(_floats(column), how.missing)
    return replace(
        table,
        frame=pd.DataFrame(columns, copy=False),
        problems={name: column.question for name, column in typed.items() if column.question} | problems,
        versions={"written": pd.DataFrame(written, copy=False)} if written else {},
    )


def _are_alike(columns: pd.DataFrame) -> bool:
    return bool(plain_frame(columns.set_axis(range(columns.shape[1]), axis=1)).T.duplicated().iloc[1:].all())


def _key(key: str, names: Collection[str], problems: Mapping[str, str]) -> str:
    found = find(key, names)
    if found is None:
        raise InputError(f"It has no column '{key}'. {nearest(key, set(names) - {SHAPES})}")
    if found in problems:
        raise InputError(problems[found])
    return found


def _is_text(column: pd.Series) -> bool:
    if column.name == SHAPES or is_compact(column):
        return is_compact(column)
    kind = pd.api.types.infer_dtype(column)
    if kind == "integer":
        return bool(column.dropna().abs().max() > _EXACT_IN_A_FLOAT)
    return kind not in ("floating", "mixed-integer-float", "boolean", "decimal")


def _floats(column: pd.Series) -> pd.Series:
    return widened(column) if column.dtype == np.float32 else column.astype(np.float64)


def as_ids(column: pd.Series) -> pd.Series:
    """Ids as text, without the `.0` of an id that was stored as a float."""
    ids = column.astype("str").str.strip()
    ids = ids.mask(ids == "")
    if ids.dropna().str.isdecimal().all():
        return ids
    if ids.dropna().str.fullmatch(r"-?\d+\.0+").all():
        return ids.str.replace(r"\.0+$", "", regex=True)
    rounded = ids.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")
    if rounded.any():
        raise InputError(
            f"Column '{column.name}' holds '{ids[rounded].iloc[0]}': a spreadsheet has rounded the ids. "
            "Format the column as text and export it again."
        )
    return ids
