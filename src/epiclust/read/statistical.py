"""SAS, SPSS and Stata files."""

import mmap
from pathlib import Path
from typing import Any

import pyreadstat

from epiclust.errors import InputError
from epiclust.read.sheets import check_shape
from epiclust.table import Table

_READERS: dict[str, Any] = {
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
}
_CARD = 80
_DAMAGED = "It is cut short, or its line ends were converted. Download or copy it again, in binary mode."


def read_statistical(path: Path, suffix: str, encoding: str | None) -> Table:
    """pyreadstat reads an XPT zero as zero; pandas reads it as 5.4e-79."""
    read = _READERS[suffix]
    if suffix == ".xpt":
        # The format does not state its encoding, and CDC's labels hold Windows punctuation.
        encoding = encoding or "WINDOWS-1252"
        if path.stat().st_size % _CARD:
            raise InputError(_DAMAGED)
    try:
        _, about = read(path, metadataonly=True, encoding=encoding)
        check_shape(about.number_rows or 0, about.number_columns)
        if suffix == ".xpt":
            _check_whole(path, sum(about.variable_storage_width.values()))
        frame, about = read(path, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"It is not a readable {suffix} file ({error}). Download or export it again.") from None
    return Table(frame, labels={name: label for name, label in about.column_names_to_labels.items() if label})


def _check_whole(path: Path, row_width: int) -> None:
    """XPT has no row count, so a damaged file reads without complaint. Whole rows end in blank padding only."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(b"HEADER RECORD*******OBS") + _CARD
        spare = (len(content) - start) % row_width
        if start % _CARD or spare >= _CARD or content[len(content) - spare :].strip(b" \0"):
            raise InputError(_DAMAGED)
