"""What jobs are told about a table: plain values, which a job can take without loading the settings models."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from epiclust.errors import InputError, listing
from epiclust.settings.formulas import names_in, parse

STATISTICS = ("sum", "mean", "count", "min", "max", "first", "last")


def split_summary(text: str) -> tuple[str, str]:
    """The statistic and the formula of `sum(grams * price)`. The formula of `count()` is 1."""
    call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text, re.DOTALL)
    if call is None or call[1] not in STATISTICS or not _is_enclosed(call[2]):
        raise InputError(
            f"'{text[:80]}' is not a summary. Put one of {listing(STATISTICS, len(STATISTICS))} round a formula, as "
            "in `sum(grams)`. Combine summaries under `variables`."
        )
    formula = call[2].strip()
    if not formula and call[1] != "count":
        raise InputError(f"'{text}' does not say of what. Name a column, as in `{call[1]}(grams)`.")
    parse(formula or "1")
    return call[1], formula or "1"


def _is_enclosed(formula: str) -> bool:
    """False for the `a) / sum(b` that lies between the outer brackets of `sum(a) / sum(b)`."""
    depth = 0
    for bracket in re.findall(r""""[^"]*"|'[^']*'|`[^`]*`|([()])""", formula):
        depth += {"(": 1, ")": -1, "": 0}[bracket]
        if depth < 0:
            return False
    return True


@dataclass(frozen=True)
class SummaryStep:
    name: str
    of: str
    by: str | None = None
    if_none: float | Literal["gap"] | None = None


@dataclass(frozen=True)
class TableSteps:
    """From a table as it was read to its rows for the join. `match` and `lookup_id` link it to a lookup table."""

    id: str | None = None
    rename: dict[str, str] = field(default_factory=dict)
    match: str | None = None
    lookup_id: str | None = None
    where: str | None = None
    summaries: tuple[SummaryStep, ...] = ()
    order_by: str | None = None
    totals: Literal["drop", "keep"] | None = None

    @classmethod
    def from_json(cls, told: Mapping[str, Any]) -> Self:
        return cls(**{**told, "summaries": tuple(SummaryStep(**summary) for summary in told["summaries"])})

    @property
    def names(self) -> set[str]:
        """The columns and variables that the formulas read."""
        formulas = [self.where, self.order_by]
        for summary in self.summaries:
            formulas += [split_summary(summary.of)[1], summary.by]
        return {name for formula in formulas if formula for name in names_in(formula)}
