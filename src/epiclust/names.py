"""How names and codes are compared: letter case and stray spaces never matter."""

import re
from collections.abc import Iterable

GAPS = frozenset({"", ".", "na", "n/a", "n.a.", "nan", "null", "#n/a"})
# More digits than a float holds.
LONG_NUMBER = r"-?[1-9]\d{15,}"
PADDED_DECIMAL = r"\d+\.\d+0"


def fold(name: object) -> str:
    return " ".join(str(name).split()).casefold()


def find(name: str, among: Iterable[str]) -> str | None:
    """The spelling that `among` has for `name`. An exact match wins."""
    options = list(among)
    if name in options:
        return name
    wanted = fold(name)
    return next((option for option in options if fold(option) == wanted), None)


def number_key(code: object) -> str:
    """One spelling for all codes that are equal as numbers, and for "Yes" and YAML's `yes`."""
    text = fold(code)
    try:
        return f"{float(text) + 0.0:.15g}"
    except ValueError:
        return {"true": "yes", "false": "no"}.get(text, text)


def code_key(code: object) -> str:
    """As `number_key`, so that 7, 7.0 and "07" are the same. But "250.10" is not 250.1, and no digit is rounded."""
    text = fold(code)
    return text if re.fullmatch(rf"{LONG_NUMBER}|{PADDED_DECIMAL}", text) else number_key(text)
