"""The sizes past which a tree is refused. Light enough for `epiclust check` and the plan to import."""

from epiclust.errors import InputError
from epiclust.machine import available_memory

MOST_WARD_ROWS = 100_000
_VIA_SOM = "`via_som: true` to cluster the units of a self-organising map instead."


def flexible_memory(rows: int) -> int:
    """The bytes that a job must have for flexible-beta linkage: the distances may fill half of them."""
    return 2 * 8 * rows**2


def check_tree_size(linkage: str | None, *, rows: int, distinct_rows: int) -> None:
    """Refuse a tree that is too large. `linkage` is the method's, None if it builds no tree.

    Count only rows with weight. Ward's method pools identical rows, and flexible-beta cannot.
    """
    if linkage == "ward" and distinct_rows > MOST_WARD_ROWS:
        raise InputError(
            f"Ward's method takes up to {MOST_WARD_ROWS:,} distinct rows, not {distinct_rows:,}. Set {_VIA_SOM}"
        )
    if linkage == "flexible" and flexible_memory(rows) > available_memory():
        raise InputError(
            f"Flexible-beta linkage of {rows:,} rows needs {flexible_memory(rows) / 1e9:,.1f} GB of memory, "
            f"and this job has {available_memory() / 1e9:,.1f} GB. Ask for more, or set {_VIA_SOM}"
        )
