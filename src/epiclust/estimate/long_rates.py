"""A rate's events and person-years by place, year and stratum, from its long tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.errors import InputError, listing
from epiclust.estimate.populations import first_age, person_years, us_2000_standard
from epiclust.names import fold
from epiclust.parameters.disease import RatePlan
from epiclust.prepare.columns import Columns
from epiclust.prepare.count_tables import BOUNDS, Cells, CountRows
from epiclust.table import Table

# With more events than this in a usual year, a year that has none was not recorded.
_RARE_EVENTS_A_YEAR = 10
_MOST_YEARS_FROM_A_CENSUS = 50


@dataclass(frozen=True, kw_only=True)
class Cube:
    """Both arrays are (middle, low, high) × places × years × strata. `ages` has each stratum's first group."""

    events: Floats
    population: Floats
    years: list[int] = field(default_factory=list)
    ages: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def long_cube(rate: RatePlan, tables: Mapping[str, Table], columns: Columns) -> Cube:
    """Over all the dataset's rows."""
    assert rate.table is not None
    ids = columns.joined.ids
    cases = people = CountRows(tables[rate.table.input], rate.table, ids)
    if source := rate.population_table:
        people = CountRows(tables[source.input], source, ids)
    counts = cases.counts(rate.events)
    of_cases = of_people = cases.cells(rate.time, rate.strata)
    years = np.unique(of_cases.years[of_cases.is_whole])
    is_beside_events = people is cases and (cases.has(rate.population) or bool(rate.strata))
    if not is_beside_events and np.nansum(counts[0]) < _RARE_EVENTS_A_YEAR * len(years):
        years = np.arange(years[0], years[-1] + 1)
    if people is not cases:
        of_people = people.cells(rate.time if rate.time and people.has(rate.time) else None, rate.strata)
    strata = of_people.stratum_keys[of_people.is_whole].unique().sort_values()
    if len(unknown := of_cases.stratum_keys[of_cases.is_whole].unique().difference(strata)):
        raise InputError(
            f"File '{cases.file}' has events in strata that '{people.file}' lacks: "
            f"{listing([' / '.join(key) for key in unknown], 3)}. `recode` them under the table's `variables`, "
            "or leave them out with `where`."
        )
    events = np.array([of_cases.summed(values, len(ids), years, strata) for values in counts])
    if is_beside_events:
        population = np.array([of_cases.summed(one, len(ids), years, strata) for one in cases.counts(rate.population)])
    elif people is cases:
        population = np.broadcast_to(columns.numbers(rate.population)[:, None, None], events.shape)
    else:
        lived = _person_years(
            people, of_people, people.counts(rate.population)[0], years=years, shape=events.shape[1:], strata=strata
        )
        population = np.array([lived] * len(BOUNDS))
    notes = []
    if lost := np.nansum(counts[0][~of_cases.is_whole]):
        unmatched = f" These ids match no place: {listing(cases.strangers, 5)}." if cases.strangers else ""
        notes.append(
            f"Events in {cases.file} without a known place, year or stratum are left out: {lost:,g}.{unmatched}"
        )
    return Cube(
        events=events,
        population=population,
        years=list(map(int, years)) if rate.time else [],
        ages=list(strata.get_level_values(0)),
        notes=notes,
    )


def _person_years(
    rows: CountRows, cells: Cells, people: Floats, *, years: Floats, shape: tuple[int, ...], strata: pd.MultiIndex
) -> Floats:
    censuses = np.unique(cells.years[cells.is_whole])
    counted = cells.summed(people, shape[0], censuses, strata)
    if not censuses.any():
        return np.broadcast_to(counted, shape)
    if np.abs(years[:, None] - censuses).min() > _MOST_YEARS_FROM_A_CENSUS:
        raise InputError(
            f"File '{rows.file}' has the years {censuses[0]:g} to {censuses[-1]:g}, far from the events' {years[0]:g} "
            f"to {years[-1]:g}. Write them alike, with a formula such as `year: yy + 1900` under its `variables`."
        )
    # A place that a census lacks altogether was not counted then.
    is_counted = cells.summed(np.ones(len(people)), shape[0], censuses, strata).sum(axis=2) > 0
    counted[~is_counted] = np.nan
    if np.isin(years, censuses).all() and (is_counted == is_counted[:, :1]).all():
        return counted[:, np.searchsorted(censuses, years)]
    return person_years(censuses.astype(np.int64), counted, years.astype(np.int64))


def standard_people(rate: RatePlan, groups: list[str]) -> Floats:
    """The standard's people in each of the age groups."""
    if not isinstance(rate.standard, dict):
        return us_2000_standard([first_age(group) for group in groups], _end_of(max(groups, key=first_age)))
    given = {fold(group): people for group, people in rate.standard.items()}
    if lacking := [group for group in groups if group not in given]:
        raise InputError(f"`standard` lacks the groups {listing(lacking)} of '{rate.strata[0]}'. Add them.")
    return np.array([given[group] for group in groups])


def _end_of(oldest: str) -> float:
    """Where the ages stop: 20 after "15-19", and never after "85+" or a bare number."""
    ages = pd.Series([oldest]).str.findall(r"\d+")[0]
    return int(ages[1]) + 1 if len(ages) == 2 and int(ages[1]) < 85 else np.inf
