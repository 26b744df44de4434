"""A URL to a file in the cache."""

import tempfile
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from epiclust.errors import InputError
from epiclust.read.downloads import download
from epiclust.read.tables import Reading, read_table
from epiclust.stages import ingest
from epiclust.stages.stored_tables import load_table
from epiclust.stages.task import Task
from epiclust.table import SHAPES, Table

_LONGEST_APOLOGY = 20


def run(task: Task) -> None:
    settings = task.settings
    download(settings["url"], settings["sha256"], task.output, settings["name"], partial(_try_reading, task))


def _try_reading(task: Task, path: Path) -> None:
    """A file that is data at all is kept, and a mistake in its settings is left for `ingest` to name."""
    if task.settings["sha256"] or zipfile.is_zipfile(path):
        return
    reading = task.settings["reading"]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            ingest.run(replace(task, settings=reading, inputs={"download": path}, output=Path(scratch)))
            if not (reading["keys"] or _is_data(load_table(replace(task, inputs={"read": Path(scratch)}), "read"))):
                raise InputError("It holds a few lines of text, and no numbers.")
    except InputError:
        with suppress(InputError):
            if _is_data(read_table(path, Reading(task.settings["name"]))):
                return
        raise


def _is_data(table: Table) -> bool:
    """A server's apology may also read as a table, but as a short one without numbers or shapes."""
    frame = table.frame
    has_numbers = bool(frame.select_dtypes("number").count().sum())
    return has_numbers or SHAPES in frame or len(frame) > _LONGEST_APOLOGY
