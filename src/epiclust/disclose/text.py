"""Formulas and paths in what is passed on. A value that a formula looks for may be somebody's."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

WITHHELD = "…"
_TEXT = r""""[^"]*"|'[^']*'"""
_NUMBER = r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_VALUE = rf"(?:{_TEXT}|{_NUMBER})"
# Backticks and the argument of distance_to() hold names, which are matched first so that they are passed over.
_NAME = rf"(`[^`]*`|distance_to\s*\(\s*(?:{_TEXT}))"
_LOOKED_FOR = re.compile(rf"{_NAME}|{_TEXT}|(?<=[=!]=)[\s(]*{_NUMBER}|{_NUMBER}(?=[\s)]*[=!]=)|\[(?:{_TEXT}|[^\]])*\]")
_ANY_VALUE = re.compile(rf"{_NAME}|{_VALUE}")


def _withheld(pattern: re.Pattern[str], formula: str) -> str:
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\s(].*", WITHHELD, match[0], flags=re.DOTALL), formula)


def without_sought_values(formula: str) -> str:
    """Thresholds stay, as in `age >= 20`. Text, and numbers that a value must equal, go."""
    return _withheld(_LOOKED_FOR, formula)


def without_values(formula: str) -> str:
    return _withheld(_ANY_VALUE, formula)


def without_folders(path: str) -> str:
    """An address can carry a password or a token, and a folder's name can be anyone's."""
    if "://" in path:
        parts = urlsplit(path)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return PurePosixPath(path.replace("\\", "/")).name
