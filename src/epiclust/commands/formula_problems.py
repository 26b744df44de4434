"""All that is wrong in a formula. A run stops at the first thing."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.prepare.columns import Columns
from epiclust.prepare.formulas import evaluate

Result = TypeVar("Result")


def formula_problems(formula: str, columns: Columns) -> list[str]:
    source = _Forgiving(columns)
    try:
        evaluate(formula, source)
    except InputError as error:
        source.problems.append(str(error))
    return source.problems


class _Forgiving:
    """Gives gaps for a column that cannot be read, and notes why."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self.size = columns, columns.size
        self.problems: list[str] = []
        self.gaps = np.full(self.size, np.nan)

    def _tried(self, read: Callable[[], Result], otherwise: Result) -> Result:
        try:
            return read()
        except InputError as error:
            self.problems.append(str(error))
            return otherwise

    def values(self, name: str) -> pd.Series:
        return self._tried(lambda: self.columns.values(name), pd.Series(self.gaps, dtype="str"))

    def numbers(self, name: str) -> Floats:
        return self._tried(lambda: self.columns.numbers(name), self.gaps)

    def spelled(self, name: str) -> pd.Series:
        return self._tried(lambda: self.columns.spelled(name), pd.Series(self.gaps, dtype="str"))

    def matching(self, values: pd.Series, code: object) -> np.ndarray:
        return self.columns.matching(values, code)

    def measure(self, function: str, *layer: str) -> Floats:
        return self._tried(lambda: self.columns.measure(function, *layer), self.gaps)

    def smoothed(self, call: str, events: Floats, population: Floats) -> Floats:
        return self.gaps

    def unanswered(self, name: str, code: object) -> np.ndarray:
        return np.zeros(self.size, dtype=bool)
