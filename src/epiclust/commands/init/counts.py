"""Finding counts and their denominators."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from epiclust.commands.init.columns import Column
from epiclust.commands.init.keys import is_whole
from epiclust.commands.init.marks import with_blanks_suppressed
from epiclust.commands.init.vocabulary import EVENTS, EVERYONE, POPULATION, is_called, mentions

_MULTIPLES = (100_000, 10_000, 1000, 100, 1)
_LEAST_AGREEING = 0.95
_FEWEST_ROWS = 5
_LEAST_CORRELATION = 0.5


@dataclass(frozen=True)
class Fraction:
    """`published` are the columns that hold the same rate. A count that is no event is a share, such as of an age."""

    count: Column
    population: Column
    per: int
    is_event: bool
    published: tuple[Column, ...] = ()


def fractions_in(columns: Mapping[str, Column]) -> list[Fraction]:
    """Each count over the denominator that a published rate proves, or else over the one that the names suggest."""
    counts = [column for column in columns.values() if column.is_count]
    populations = [column for column in counts if _is_population(column)]
    measured = [column for column in columns.values() if column.kind == "measurement"]
    others = [column for column in measured if not (column.is_count and is_whole(column.values))]
    found, shares, unexplained = [], [], 0
    for count in counts:
        wholes = [whole for whole in populations if whole is not count and _lies_within(count, whole)]
        proven = [fraction for whole in wholes if (fraction := _proven(count, whole, others))]
        if proven:
            found.append(proven[0])
        elif wholes and mentions(count.title, EVENTS):
            whole = max(wholes, key=lambda one: count.values.corr(one.values))
            found.append(Fraction(count, whole, _readable_multiple(count, whole), is_event=True))
        elif wholes and (share := _share(count, wholes)):
            shares.append(share)
        elif wholes:
            unexplained += 1
    # Among many columns, a few rise with the population by chance.
    if len(shares) >= unexplained:
        found += shares
    denominators = {fraction.population.name for fraction in found}
    return [_with_blanks_read(one) for one in found if one.published or one.count.name not in denominators]


def _is_population(column: Column) -> bool:
    has_unit = "(" in column.label
    return column.kind == "measurement" and mentions(column.title, POPULATION) and not has_unit


def _lies_within(count: Column, whole: Column) -> bool:
    part = count.numbers.published
    both = part.notna() & (whole.values > 0)
    if count.file != whole.file and not mentions(count.title, EVENTS):
        return False
    return both.sum() >= _FEWEST_ROWS and bool((part <= whole.values[part.index])[both[part.index]].all())


def _proven(count: Column, whole: Column, others: list[Column]) -> Fraction | None:
    share = (count.numbers.published / whole.values).to_numpy()
    telling = np.isfinite(share) & (share > 0)
    matches = {}
    for other in others:
        shown = other.values.to_numpy()[telling]
        known = np.isfinite(shown)
        if other is count or known.sum() < _FEWEST_ROWS:
            continue
        ratio = np.median(shown[known] / share[telling][known])
        per = min(_MULTIPLES, key=lambda multiple: abs(ratio / multiple - 1))
        exact = per * share[telling][known]
        # A published rate is rounded.
        if np.isclose(shown[known], exact, rtol=0.01, atol=0.03 * np.median(exact)).mean() >= _LEAST_AGREEING:
            matches[other.name] = (other, per)
    if not matches:
        return None
    ranked = sorted(matches.values(), key=lambda match: -match[1])
    per = ranked[0][1] if ranked[0][1] > 1 else _readable_multiple(count, whole)
    is_event = mentions(count.title, EVENTS) or (is_whole(count.numbers.published) and is_whole(whole.values))
    return Fraction(count, whole, per, is_event, tuple(column for column, _ in ranked))


def _readable_multiple(count: Column, whole: Column) -> int:
    share = count.values.sum() / whole.values[count.values.notna()].sum()
    if share >= 0.02:
        return 100
    return 1000 if share >= 0.002 else 100_000


def _share(count: Column, wholes: list[Column]) -> Fraction | None:
    whole = max(wholes, key=lambda one: (is_called(one.name, EVERYONE), count.values.corr(one.values)))
    is_part = count.values.corr(whole.values) > _LEAST_CORRELATION or _shares_a_stem(count, whole)
    return Fraction(count, whole, 100, is_event=False) if is_part else None


def _shares_a_stem(count: Column, whole: Column) -> bool:
    """The Census numbers a table's total and its parts alike: B25034_001E, B25034_002E."""
    return len(count.name) == len(whole.name) > 6 and count.name[:-3] == whole.name[:-3]


def _with_blanks_read(fraction: Fraction) -> Fraction:
    if not fraction.is_event:
        return fraction
    count = fraction.count
    numbers = with_blanks_suppressed(count.name, count.numbers, fraction.population.values)
    return replace(fraction, count=replace(count, numbers=numbers))
