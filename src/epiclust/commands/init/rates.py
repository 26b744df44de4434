"""Turning counts and their denominators into `rates`, and into features that do not grow with an area's size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from epiclust.commands.init.columns import Column
from epiclust.commands.init.counts import Fraction
from epiclust.commands.init.marks import Numbers
from epiclust.commands.init.vocabulary import EVERYONE, is_called, slug
from epiclust.commands.init.writing import Setting, block, flow, in_formula, remarked, setting

# Below this, one event moves a rate by more than most areas differ.
_SMALLEST_DENOMINATOR = 50
_MOST_EXCLUDED = 0.25


@dataclass
class Rates:
    """`features` stand in for the columns that are `left_out`, and the `rates` read the columns in `used`."""

    rates: dict[str, Setting] = field(default_factory=dict)
    features: list[Column] = field(default_factory=list)
    used: list[Column] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    small: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        rules = [
            {"keep": f"{in_formula(name)} >= {_SMALLEST_DENOMINATOR}", "reason": "Too small for a steady rate"}
            for name in dict.fromkeys(self.small)
        ]
        guess = "guess: chance would give these areas the most extreme rates"
        return [
            *block("rates", [setting(name, rate) for name, rate in self.rates.items()], "counts and denominators"),
            *block("filters", [remarked(f"- {flow(rule)}", guess) for rule in rules]),
        ]


def rates_of(fractions: Sequence[Fraction], columns: Mapping[str, Column]) -> Rates:
    found = Rates()
    for fraction in fractions:
        count, population = fraction.count, fraction.population
        title = count.label or count.name
        found.used += [count, population]
        found.left_out |= dict.fromkeys([count.name, population.name], "Counts, for which rates stand in")
        found.left_out |= {one.name: "Rates that are computed again from their counts" for one in fraction.published}
        published = [one for one in fraction.published if one.values.count() >= count.values.count()]
        if published and not count.numbers.settings:
            del found.left_out[published[0].name]
        else:
            found.features.append(_quotient(fraction, title, columns))
            if 0 < (population.values < _SMALLEST_DENOMINATOR).mean() <= _MOST_EXCLUDED:
                found.small.append(population.name)
        if fraction.is_event:
            rate: Setting = {"events": count.name, "population": population.name, "per": fraction.per, "label": title}
            found.rates[slug(title)] = rate
    sizes = [name for name in columns if is_called(name, EVERYONE)]
    if sum(column.kind == "measurement" for column in columns.values()) > len(sizes):
        found.left_out = dict.fromkeys(sizes, "The areas' sizes") | found.left_out
    return found


def _quotient(fraction: Fraction, title: str, columns: Mapping[str, Column]) -> Column:
    count, population, per = fraction.count, fraction.population, fraction.per
    name = f"{slug(count.name.removesuffix('_sum'))}_per_{per}"
    while name in columns:
        name += "_"
    values = (per * count.values / population.values).replace([np.inf, -np.inf], np.nan)
    settings: dict[str, Setting] = {
        "formula": f"{per} * {in_formula(count.name)} / {in_formula(population.name)}",
        "label": f"{title} per {per:,}",
    }
    return Column(name, "", count.file, "measurement", Numbers(values, settings))
