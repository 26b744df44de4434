"""Evaluating a parsed formula over columns.

A test is 1, 0 or missing: it is missing when it depends on a gap, as in SQL. A result that is not a finite
number, as after a division by zero, is a gap.
"""

import ast
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError
from epiclust.formulas import parse
from epiclust.names import LONG_NUMBER, code_key
from epiclust.prepare.dates import years_of
from epiclust.prepare.iotf import weight_class


class Source(Protocol):
    size: int

    def values(self, name: str) -> pd.Series: ...
    def numbers(self, name: str) -> Floats: ...
    def spelled(self, name: str) -> pd.Series: ...
    def matching(self, values: pd.Series, code: object) -> np.ndarray: ...
    def measure(self, function: str, *layer: str) -> Floats: ...
    def smoothed(self, call: str, events: Floats, population: Floats) -> Floats: ...
    def unanswered(self, name: str, code: object) -> np.ndarray: ...


def _mean_present(*parts: Floats) -> Floats:
    return np.nansum(parts, axis=0) / np.isfinite(parts).sum(axis=0)


_ARITHMETIC = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
}
_ORDERINGS = {ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal}
_FUNCTIONS: dict[str, Callable[..., Floats]] = {
    **{name: getattr(np, name) for name in ("abs", "exp", "floor", "log", "log10", "round", "sqrt")},
    **{name: lambda *parts, name=name: getattr(np, name)(parts, axis=0) for name in ("max", "mean", "min", "sum")},
    "mean_present": _mean_present,
    "coalesce": lambda *parts: reduce(lambda first, then: np.where(np.isnan(first), then, first), parts),
    "iotf_2000": partial(weight_class, "2000"),
    "iotf_2012": partial(weight_class, "2012"),
}


def evaluate(formula: str, source: Source) -> pd.Series:
    """Floats, or text if the formula gives text."""
    with np.errstate(all="ignore"):
        return _Evaluator(source, formula).series(parse(formula))


def holds(formula: str, source: Source) -> Floats:
    return require_test(formula, evaluate(formula, source))


def require_test(formula: str, result: pd.Series) -> Floats:
    if not result.dropna().isin([0, 1]).all():
        raise InputError(f"'{formula}' is not true or false. Compare it with something, as in `age >= 20`.")
    return result.to_numpy(np.float64)


def code_keys(values: pd.Series, key: Callable[[object], str] = code_key) -> pd.Series:
    return values.map({value: key(value) for value in values.dropna().unique()}).astype("str")


def _known(result: Any, *operands: Any) -> Floats:
    return np.where(reduce(np.logical_or, map(pd.isna, operands)), np.nan, np.asarray(result, dtype=np.float64))


def _all(tests: list[Floats]) -> Floats:
    return np.where(np.any(np.array(tests) == 0, axis=0), 0.0, _known(1.0, *tests))


def _not(test: Floats) -> Floats:
    return _known(test == 0, test)


def _is_code(constant: object) -> bool:
    return isinstance(constant, str | bool) or bool(re.fullmatch(LONG_NUMBER, str(constant)))


class _Evaluator:
    def __init__(self, source: Source, formula: str) -> None:
        self.source = source
        self.formula = formula

    def series(self, node: ast.expr) -> pd.Series:
        match node:
            case ast.Name(id=name):
                return self.source.values(name)
            case ast.Constant(value=str(text)):
                return pd.Series(text, index=range(self.source.size), dtype="str")
            case ast.IfExp(test=condition, body=body, orelse=other):
                test = self.numbers(condition)
                first = self.series(body)
                second = self.series(other)
                if first.dtype != second.dtype:
                    first = first.astype("str")
                    second = second.astype("str")
                return first.where(test != 0, second).mask(np.isnan(test))
        return pd.Series(self.numbers(node))

    def numbers(self, node: ast.expr) -> Floats:
        result = self._compute(node)
        return np.where(np.isfinite(result), result, np.nan)

    def _compute(self, node: ast.expr) -> Floats:
        match node:
            case ast.Name(id=name):
                return self.source.numbers(name)
            case ast.Constant(value=int(number) | float(number)):
                return np.full(self.source.size, float(number))
            case ast.UnaryOp(op=operator, operand=operand):
                return _not(self.numbers(operand)) if isinstance(operator, ast.Not) else -self.numbers(operand)
            case ast.BinOp(left=left, op=operator, right=right):
                first = self.numbers(left)
                second = self.numbers(right)
                return _known(_ARITHMETIC[type(operator)](first, second), first, second)
            case ast.BoolOp(op=ast.And(), values=parts):
                return _all([self.numbers(part) for part in parts])
            case ast.BoolOp(values=parts):
                return _not(_all([_not(self.numbers(part)) for part in parts]))
            case ast.Compare(left=left, ops=tests, comparators=sides):
                return _all([self._compare(*step) for step in zip([left, *sides], tests, sides, strict=False)])
            case ast.IfExp(test=condition, body=body, orelse=other):
                test = self.numbers(condition)
                return _known(np.where(test != 0, self.numbers(body), self.numbers(other)), test)
            case ast.Call(func=ast.Name(id="missing"), args=[operand]):
                return self.series(operand).isna().to_numpy(np.float64)
            case ast.Call(func=ast.Name(id="year"), args=[operand]):
                return years_of(self.series(operand), self.formula)
            case ast.Call(func=ast.Name(id="smoothed"), args=[events, population]):
                return self.source.smoothed(ast.unparse(node), self.numbers(events), self.numbers(population))
            case ast.Call(func=ast.Name(id=name), args=arguments) if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(self.numbers, arguments))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self.source.measure(name, *(str(ast.literal_eval(layer)) for layer in arguments))
        raise InputError(f"'{self.formula}' uses text where it needs a number.")

    def _compare(self, left: ast.expr, test: ast.cmpop, right: ast.expr) -> Floats:
        if type(test) in _ORDERINGS:
            first = self.numbers(left)
            second = self.numbers(right)
            return _known(_ORDERINGS[type(test)](first, second), first, second)
        options = right.elts if isinstance(right, ast.List) else [right]
        differs = _all([_not(self._equal(left, option)) for option in options])
        return differs if isinstance(test, ast.NotEq | ast.NotIn) else _not(differs)

    def _equal(self, left: ast.expr, right: ast.expr) -> Floats:
        if isinstance(left, ast.Constant):
            left, right = right, left
        first = self.series(left)
        if isinstance(right, ast.Constant) and _is_code(right.value):
            text = self.source.spelled(left.id) if isinstance(left, ast.Name) else first
            # Among numbers, "1.50" is still 1.5, unless some row spells it just so or a float cannot hold it.
            is_exact = re.fullmatch(LONG_NUMBER, str(right.value)) or (text == right.value).any()
            if first.dtype != np.float64 or (text.dtype != np.float64 and is_exact):
                return _known(self.source.matching(text, right.value), first)
        second = self.series(right)
        if first.dtype != np.float64 and second.dtype != np.float64:
            return _known(code_keys(first) == code_keys(second), first, second)
        if isinstance(right, ast.Constant) and isinstance(right.value, str):
            if pd.isna(pd.to_numeric(right.value, errors="coerce")):
                raise InputError(f"'{self.formula}' compares numbers with the text '{right.value}'. Use its code.")
            return _known(first == float(right.value), first)
        same = _known(self.numbers(left) == self.numbers(right), first, second)
        if isinstance(left, ast.Name) and isinstance(right, ast.Constant):
            # A code that the file labels "Refused" is a gap, but a filter may still ask for it by its number.
            same[self.source.unanswered(left.id, right.value)] = 1
        return same
