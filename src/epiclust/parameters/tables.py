"""What jobs are told about a table: plain values, which a job can take without loading the settings models."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from epiclust.errors import InputError, listing
from epiclust.formulas import names_in, parse
from epiclust.parameters.placement import Counting
from epiclust.parameters.variables import FilterRule, Variables

CYCLE = "cycle"
LOOKUP = "lookup"
POLYGONS = "polygons"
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

    @property
    def names(self) -> set[str]:
        """The columns and variables that the formulas read."""
        formulas = [self.where, self.order_by]
        for summary in self.summaries:
            formulas += [split_summary(summary.of)[1], summary.by]
        return {name for formula in formulas if formula for name in names_in(formula)}

    @property
    def plain_sums(self) -> dict[str, str]:
        """The column behind each summary that is just the sum of one."""
        calls = {summary.name: split_summary(summary.of) for summary in self.summaries}
        trees = {name: parse(formula) for name, (statistic, formula) in calls.items() if statistic == "sum"}
        return {name: tree.id for name, tree in trees.items() if isinstance(tree, ast.Name)}

    @property
    def reshapes(self) -> bool:
        return bool(self.match or self.where or self.summaries)


@dataclass(frozen=True)
class CrosswalkPlan:
    input: str
    small: str
    large: str


@dataclass(frozen=True)
class TablePlan:
    """`input` is the role of the job that read the table."""

    input: str
    steps: TableSteps
    crosswalk: CrosswalkPlan | None = None
    counting: Counting | None = None


@dataclass(frozen=True)
class CyclePlan:
    """Without a `name`, the only tables of a dataset that has no cycles."""

    tables: tuple[TablePlan, ...]
    name: str | None = None
    rename: dict[str, str] = field(default_factory=dict)
    years: float = 1.0


@dataclass(frozen=True)
class Population:
    """The rules that choose among the rows of one id, and the variables behind them."""

    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    variables: Variables = field(default_factory=dict)

    @classmethod
    def of(cls, rules: Sequence[FilterRule], variables: Variables) -> Self:
        keep = [rule["keep"] for rule in rules if rule["keep"]]
        return cls(keep, [rule["drop"] for rule in rules if rule["drop"]], variables)


@dataclass(frozen=True)
class Joining:
    cycles: tuple[CyclePlan, ...]
    id: str | None
    population: Population

    @property
    def tables(self) -> list[TablePlan]:
        return [table for cycle in self.cycles for table in cycle.tables]
