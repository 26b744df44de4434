"""Who was excluded, at which step, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epiclust.errors import InputError


@dataclass(frozen=True)
class Step:
    """`formula` is that of a filter, if the step's name spells it out."""

    step: str
    removed: int
    remaining: int
    formula: str | None = None


class Ledger:
    def __init__(self, size: int) -> None:
        self.kept = np.ones(size, dtype=bool)
        self.reasons = np.full(size, None, dtype=object)
        self.flow = [Step("Rows read", 0, size)]

    def exclude(
        self, step: str, rows: np.ndarray, reasons: Sequence[str] | None = None, always_listed: bool = False
    ) -> None:
        """Exclude those of `rows` that are still kept. `reasons`, one for each of them, default to the step."""
        leaving = rows & self.kept
        self.reasons[leaving] = step if reasons is None else reasons
        self.kept &= ~leaving
        if always_listed or leaving.any():
            self.flow.append(Step(step, int(leaving.sum()), int(self.kept.sum())))
        if not self.kept.any():
            example = f" ({reasons[0]})" if reasons else ""
            raise InputError(
                f"No rows are left: the last {leaving.sum():,} were excluded as '{step}'{example}. "
                "Check that filter or variable."
            )
