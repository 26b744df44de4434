"""Groups and categories of fewer than five people are joined with the next smallest."""

from dataclasses import replace

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.disclose.audit import FEWEST
from epiclust.estimate.groups import Groups
from epiclust.estimate.variables import Described, Level, Variable

RARE = "other (rare)"


def is_few(counts: np.ndarray | int) -> np.ndarray:
    return (np.asarray(counts) > 0) & (np.asarray(counts) < FEWEST)


def to_pool(sizes: Ints) -> np.ndarray:
    """The small ones, and as many of the next smallest as make their sum large enough to show."""
    pooled = is_few(sizes)
    for position in np.argsort(sizes, kind="stable"):
        if is_few(sizes[pooled].sum()):
            pooled[position] = True
    return pooled


def pool_groups(groups: Groups, index: Ints) -> tuple[Groups, Ints]:
    """The pool takes the place and the colour of its largest member."""
    sizes = np.bincount(index)
    pool = to_pool(sizes)
    if not pool.any():
        return groups, index
    largest = int(np.argmax(sizes * pool))
    stays = ~pool
    stays[largest] = True
    numbers = list(groups.numbers)
    others = [number for group in np.flatnonzero(~stays) for number in groups.numbers[group]]
    numbers[largest] = [*numbers[largest], *others]
    positions = np.cumsum(stays) - 1
    kept = np.flatnonzero(stays)
    pooled = Groups([numbers[group] for group in kept], [groups.hues[group] for group in kept])
    return pooled, np.where(stays, positions, positions[largest])[index]


def pool_levels(described: Described) -> Described:
    """The name of a rare level is somebody's value, so it is never shown. The same object if there is none."""
    variables = [_pooled(*described[variable.name]) for variable in described.variables]
    return described if variables == described.variables else Described(variables, described.values)


def _pooled(variable: Variable, values: Floats) -> Variable:
    if variable.kind == "number":
        return variable
    sizes = np.bincount(variable.positions(values), minlength=len(variable.levels) + 1)[:-1]
    if not is_few(sizes).any():
        return variable
    if variable.kind == "flag":
        levels = zip(variable.levels, is_few(sizes), strict=True)
        return replace(
            variable, levels=[Level(codes, RARE if name and rare else name) for (codes, name), rare in levels]
        )
    pool = to_pool(sizes)
    pooled = [(level, size) for level, size, joins in zip(variable.levels, sizes, pool, strict=True) if joins]
    name = " or ".join([*(level.name for level, size in pooled if size >= FEWEST), RARE])
    kept = [level for level, joins in zip(variable.levels, pool, strict=True) if not joins]
    return replace(variable, levels=[*kept, Level([code for level, _ in pooled for code in level.codes], name)])
