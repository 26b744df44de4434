"""A URL to a file in the cache."""

import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from epiclust.errors import InputError
from epiclust.parameters.preparing import DownloadParameters
from epiclust.parameters.reading import Reading
from epiclust.read.downloads import download
from epiclust.read.tables import read_table
from epiclust.table import SHAPES, Table

_LONGEST_APOLOGY = 20


def run(parameters: DownloadParameters, *, output: Path) -> None:
    download(parameters.url, parameters.sha256, output, parameters.reading.name, partial(_try_reading, parameters))


def _try_reading(parameters: DownloadParameters, path: Path) -> None:
    """A file that is data at all is kept, and a mistake in its settings is left for `ingest` to name."""
    if parameters.sha256 or zipfile.is_zipfile(path):
        return
    try:
        table = read_table(path, parameters.reading)
        if not (parameters.reading.keys or _is_data(table)):
            raise InputError("It holds a few lines of text, and no numbers.")
    except InputError:
        with suppress(InputError):
            if _is_data(read_table(path, Reading(parameters.reading.name))):
                return
        raise


def _is_data(table: Table) -> bool:
    """A server's apology may also read as a table, but as a short one without numbers or shapes."""
    frame = table.frame
    has_numbers = bool(frame.select_dtypes("number").count().sum())
    return has_numbers or SHAPES in frame or len(frame) > _LONGEST_APOLOGY
