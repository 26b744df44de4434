"""The one exception that reaches users as a message and not as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data or the settings cannot be used. The message says why, and what to do."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that suggests the valid name most like `name`."""
    by_folded = {option.casefold(): option for option in valid}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.0)
    return f"The nearest valid name is '{by_folded[matches[0]]}'." if matches else ""


def listing(values: Iterable[object], most: int = 6) -> str:
    """The first few values, quoted, for a message."""
    items = [f"'{value}'" for value in values]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
