"""The file that holds a fitted analysis: an `.npz` of plain arrays, one of which is a JSON description."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from epiclust.errors import InputError

FORMAT_VERSION = 1


def write_model(path: Path, description: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    text = json.dumps({"format": "epiclust model", "format_version": FORMAT_VERSION, **description})
    np.savez(path, allow_pickle=False, description=np.frombuffer(text.encode(), dtype=np.uint8), **arrays)


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        description = json.loads(arrays.pop("description").tobytes())
        version = description["format_version"]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"'{path}' is not a saved model. Give a file from results/<dataset>/models.") from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"'{path}' has format {version}, and this epiclust reads format {FORMAT_VERSION}. Upgrade epiclust."
        )
    return description, arrays
