"""The syntax of filters and formulas: a small part of Python's, which is parsed but never executed."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache

from epiclust.errors import InputError, nearest
from epiclust.limits import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from epiclust.names import find
from epiclust.parameters.variables import Interval, Skip, VariableRules, Variables

ROW_WISE = ("coalesce", "max", "mean", "mean_present", "min", "sum")
ARGUMENT_COUNTS: dict[str, range] = {
    **dict.fromkeys(["abs", "exp", "floor", "log", "log10", "missing", "round", "sqrt", "year"], range(1, 2)),
    **dict.fromkeys(ROW_WISE, range(1, 1000)),
    **dict.fromkeys(["iotf_2000", "iotf_2012"], range(3, 4)),
    **dict.fromkeys(["easting", "northing"], range(1)),
    "distance_to": range(1, 2),
    "smoothed": range(2, 3),
}
_ALLOWED = (
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call, ast.Name, ast.Constant, ast.List),
    *(ast.And, ast.Or, ast.Not, ast.USub, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.Mod, ast.Load),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`""")


@cache
def parse(formula: str) -> ast.expr:
    """The checked syntax tree. A name in backticks may hold any character."""
    if len(formula) > MAX_FORMULA_LENGTH:
        raise InputError(f"A formula may have {MAX_FORMULA_LENGTH:,} characters. Split it into variables.")
    spelled: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        spelled[name := f"_backticked_{len(spelled)}"] = match[2]
        return name

    try:
        tree = ast.parse(f"({_QUOTED.sub(stand_in, formula)}\n)", mode="eval").body
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        raise InputError(
            f"'{formula[:80]}' is not a formula. Compare with ==, and put a name with spaces in `backticks`."
        ) from None
    if problems := dict.fromkeys(_problems(tree, formula[:80], depth=0)):
        raise InputError(" ".join(problems))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = spelled.get(node.id, node.id)
    return tree


def _problems(node: ast.AST, formula: str, depth: int, is_list: bool = False) -> Iterator[str]:
    if depth > MAX_FORMULA_DEPTH:
        raise InputError(f"'{formula}' nests more than {MAX_FORMULA_DEPTH} deep. Split it into variables.")
    allowed = isinstance(node, _ALLOWED) and isinstance(node, ast.List) == is_list
    lists: list[ast.expr] = []
    match node:
        case ast.Call(func=ast.Name(id=name), args=arguments):
            if name not in ARGUMENT_COUNTS:
                yield f"'{formula}' calls '{name}', which is unknown. {nearest(name, ARGUMENT_COUNTS)}"
            elif len(arguments) not in ARGUMENT_COUNTS[name]:
                yield f"'{formula}' gives {name}() the wrong number of arguments."
            elif name == "distance_to" and not isinstance(arguments[0], ast.Constant):
                yield f"'{formula}' must name its layer in quotes, as in distance_to(\"roads\")."
        case ast.Call():
            allowed = False
        case ast.Constant(value=value):
            allowed &= isinstance(value, str | float) or (isinstance(value, int) and value < 10**300)
        case ast.Compare(ops=tests, comparators=sides):
            lists = [side for test, side in zip(tests, sides, strict=True) if isinstance(test, ast.In | ast.NotIn)]
            allowed &= not lists or len(tests) == 1
        case ast.List(elts=items):
            allowed &= bool(items)
    if not allowed:
        yield (
            f"'{formula}' uses something that formulas do not have. They take numbers, quoted text, columns, "
            "+ - * / ** %, comparisons, and, or, not, `in [...]`, `a if test else b` and the listed functions."
        )
    for child in ast.iter_child_nodes(node):
        yield from _problems(child, formula, depth + 1, is_list=child in lists)


def refuse_lone_arguments(formula: str) -> None:
    """Whoever writes mean(age) expects the mean of the column, and would get age itself."""
    for node in ast.walk(parse(formula)):
        match node:
            case ast.Call(func=ast.Name(id=name), args=[_]) if name in ROW_WISE:
                raise InputError(
                    f"'{formula[:80]}' gives {name}() one argument. It works across its arguments, row by row, and not "
                    "down a column. To centre a variable in groups, use `standardise_within`; a covariate needs no "
                    "centring."
                )


def divisors_of(name: str, formula: str) -> set[str]:
    """The variables that the formula divides a multiple of `name` by: `tested` in `100 * high / tested`."""

    def is_multiple(node: ast.expr) -> bool:
        match node:
            case ast.BinOp(op=ast.Mult(), left=ast.Constant(), right=other):
                return is_multiple(other)
            case ast.BinOp(op=ast.Mult(), left=other, right=ast.Constant()):
                return is_multiple(other)
        return isinstance(node, ast.Name) and find(node.id, [name]) is not None

    divisions = (node for node in ast.walk(parse(formula)) if isinstance(node, ast.BinOp))
    return {
        node.right.id
        for node in divisions
        if isinstance(node.op, ast.Div) and isinstance(node.right, ast.Name) and is_multiple(node.left)
    }


def names_in(formula: str) -> set[str]:
    """The columns and variables that a formula reads."""
    nodes = list(ast.walk(parse(formula)))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in functions}


def formulas_of(variable: VariableRules) -> list[str]:
    rules: list[Skip | Interval] = [*variable.get("skips", ()), *variable.get("suppressed", ())]
    return [text for text in (variable.get("formula"), *(rule["when"] for rule in rules)) if text]


def reach(names: Iterable[str], variables: Variables, adjusters: bool = True) -> set[str]:
    """The names given, and every variable and column that they are computed from.

    Without `adjusters`, those that only standardise, adjust or bound another are left out.
    """
    reached: set[str] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            declared = find(name, variables) or name
            variable = variables.get(declared, {})
            waiting += [declared, *(used for text in formulas_of(variable) for used in names_in(text))]
            if adjusters:
                waiting += [*variable.get("standardise_within", ()), *variable.get("residual_on", ())]
                waiting += variable.get("denominators", ())
    return reached


def geography_in(formulas: Iterable[str]) -> tuple[bool, set[str]]:
    """Whether the formulas use coordinates, and the layers that they measure distances to."""
    coordinates, layers = False, set()
    for node in (node for formula in formulas for node in ast.walk(parse(formula))):
        match node:
            case ast.Call(func=ast.Name(id="easting" | "northing")):
                coordinates = True
            case ast.Call(func=ast.Name(id="distance_to"), args=[ast.Constant(value=layer)]):
                layers.add(str(layer))
    return coordinates, layers


def geography_behind(names: Iterable[str], variables: Variables) -> tuple[bool, set[str]]:
    return geography_in(text for name in reach(names, variables) for text in formulas_of(variables.get(name, {})))
