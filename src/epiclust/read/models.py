"""The file that holds a fitted analysis: an `.npz` of plain arrays, one of which is a JSON description."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from epiclust.errors import InputError

FORMAT_VERSION = 2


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
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"'{path}' has format {version}, and this epiclust reads formats up to {FORMAT_VERSION}. Upgrade epiclust."
        )
    if version == 1:
        _upgrade_format_1(description)
    return description, arrays


def _upgrade_format_1(description: dict[str, Any]) -> None:
    """It has no adjusted variables, and lists a feature's categories only where each has its own indicator."""
    description["recipe"]["adjustments"] = {}
    for code in description["codes"]:
        if code["kind"] == "one_hot" and len(code["values"]) > 1:
            code["seen"] = code["values"]
