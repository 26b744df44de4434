"""SAS, SPSS and Stata files, with what they say of their columns."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import pyreadstat
from pyreadstat import metadata_container as About

from epiclust.errors import InputError
from epiclust.names import code_key
from epiclust.read import xport
from epiclust.read.precision import widened
from epiclust.read.sheets import check_shape
from epiclust.table import Table

_Read = Callable[..., tuple[pd.DataFrame, About]]
_READERS: dict[str, _Read] = {
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
}
_NO_DATE = "It holds a date outside the years 1 to 9999. Correct that date in the file."
# No date is out of range unless it is stored as a larger number than this, in days or in seconds.
_SAFE_DATE = 500_000


def read_statistical(path: Path, suffix: str, encoding: str | None, dataset: str | None = None) -> Table:
    """`dataset` chooses among those of an XPT file."""
    try:
        if suffix == ".xpt":
            with tempfile.TemporaryDirectory() as scratch:
                return _read_xport(xport.single_dataset(path, dataset, Path(scratch)), encoding)
        if suffix == ".por":
            return _read(partial(pyreadstat.read_por, path))
        return _read(partial(_READERS[suffix], path, encoding=encoding))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"It is not a readable {suffix} file ({error}). Download or export it again.") from None


def _read_xport(path: Path, encoding: str | None) -> Table:
    """pyreadstat reads an XPT zero as zero; pandas reads it as 5.4e-79."""
    read = partial(pyreadstat.read_xport, path, encoding=encoding or "ISO-8859-1")
    _, about = read(metadataonly=True)
    xport.check_whole(path, sum(about.variable_storage_width.values()))
    table = _read(read)
    worded = [name for name, kind in about.readstat_variable_types.items() if kind == "string"]
    texts = {*table.labels.values(), *(text for name in worded for text in table.frame[name].dropna().unique())}
    if encoding or all(map(str.isascii, texts)):
        return table
    return _read(partial(read, encoding=xport.encoding_of(texts)))


def _read(read: _Read) -> Table:
    _, about = read(metadataonly=True)
    check_shape(about.number_rows or 0, len(about.column_names))
    undated: list[str] = []
    try:
        frame, about = read()
    except OverflowError:
        frame, about = read(disable_datetime_conversion=True)
        large = [name for name, column in frame.select_dtypes("number").items() if column.abs().max() > _SAFE_DATE]
        undated = [str(name) for name in large if _overflows(read, str(name))]
        frame = frame.assign(**read(usecols=[name for name in frame if name not in undated])[0])
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and pd.api.types.is_float_dtype(frame[name]):
            frame[name] = widened(frame[name])
    value_labels = {
        name: {code_key(code): label for code, label in labels.items()}
        for name, labels in about.variable_value_labels.items()
    }
    return Table(
        frame,
        problems=dict.fromkeys(undated, _NO_DATE),
        labels={name: label for name, label in about.column_names_to_labels.items() if label},
        value_labels=value_labels,
        nominal=_nominal(frame, about, value_labels),
    )


def _overflows(read: _Read, column: str) -> bool:
    try:
        read(usecols=[column])
    except OverflowError:
        return True
    return False


def _nominal(frame: pd.DataFrame, about: About, value_labels: dict[str, dict[str, str]]) -> list[str]:
    """The columns of codes that SPSS marks as nominal, where somebody seems to have meant it.

    SPSS itself gives that mark to every column, or to any with few values, such as a number of children.
    """
    numeric = list(frame.select_dtypes("number"))
    marked = [str(name) for name in numeric if about.variable_measure.get(name) == "nominal"]
    if len(marked) == len(numeric):
        return []
    return [
        name
        for name in marked
        if name in value_labels and all(code_key(code) in value_labels[name] for code in frame[name].dropna().unique())
    ]
