"""JSON that is a list of rows, as the Census API and Socrata send it, and JSON that is only part of its data."""

import json
import mmap
import re
from pathlib import Path

import pandas as pd

from epiclust.errors import InputError
from epiclust.read.sheets import check_shape
from epiclust.table import Table

_CUT_SHORT = re.compile(rb'"exceededTransferLimit"\s*:\s*true')


def opening(path: Path) -> bytes:
    """How a file starts, after any blanks."""
    with path.open("rb") as file:
        return file.read(1000).lstrip(b"\xef\xbb\xbf \t\r\n")


def is_first_page(path: Path) -> bool:
    """Whether an ArcGIS server says here that it has left features out."""
    if not opening(path).startswith(b"{"):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return _CUT_SHORT.search(content) is not None


def read_json_rows(path: Path) -> Table:
    """Rows are objects, or lists under a list of names."""
    rows = json.loads(path.read_bytes())
    if all(isinstance(row, dict) for row in rows):
        frame = pd.DataFrame(rows, dtype=object)
    elif all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        frame = pd.DataFrame(rows[1:], columns=rows[0], dtype=object)
    else:
        raise InputError("It is a JSON list, but not of objects or of rows of one length. Save the table as CSV.")
    check_shape(*frame.shape)
    return Table(frame)
