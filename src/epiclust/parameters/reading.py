"""How a file is to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Reading:
    """`keys` are id columns, which stay text; they and `expected` identify the header.

    If only some columns are `used`, the others of a large file may be left unread.
    """

    name: str
    keys: Sequence[str] = ()
    expected: Sequence[str] = ()
    member: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    columns: Sequence[str] | Mapping[str, Sequence[int]] | None = None
    totals: Literal["drop", "keep"] | None = None
    used: Sequence[str] | None = None

    @property
    def declared(self) -> list[str]:
        return [*self.keys, *self.expected]
