"""How names and codes are compared: letter case and stray spaces never matter."""

from collections.abc import Iterable


def fold(name: object) -> str:
    return " ".join(str(name).split()).casefold()


def find(name: str, among: Iterable[str]) -> str | None:
    """The spelling that `among` has for `name`. An exact match wins."""
    options = list(among)
    if name in options:
        return name
    wanted = fold(name)
    return next((option for option in options if fold(option) == wanted), None)


def code_key(code: object) -> str:
    """One spelling for a code, so that 7, 7.0 and "7" are the same, as are "Yes" and YAML's `yes`."""
    text = fold(code)
    try:
        return f"{float(text) + 0.0:.15g}"
    except ValueError:
        return {"true": "yes", "false": "no"}.get(text, text)
