"""Each rate's events and people in the places that pass the filters, with ratios, ranks and regressions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.artifacts.disease import Regression, Tallies, Tally
from epiclust.artifacts.located import Located
from epiclust.errors import InputError
from epiclust.estimate import place_rates
from epiclust.estimate.count_regression import regress_counts
from epiclust.estimate.describing import describe_variable
from epiclust.estimate.long_rates import Cube, long_cube, standard_people
from epiclust.names import code_key
from epiclust.parameters.disease import RatePlan, RatesParameters
from epiclust.parameters.estimating import DescribeParameters
from epiclust.prepare.cleaning import clean
from epiclust.prepare.columns import Columns
from epiclust.prepare.count_tables import BOUNDS
from epiclust.prepare.joining import join_tables
from epiclust.spatial.neighbours import neighbour_pairs
from epiclust.spatial.scan.counts import Counts
from epiclust.table import Table


def run(
    parameters: RatesParameters,
    *,
    tables: Mapping[str, Table],
    long_tables: Mapping[str, Table] | None = None,
    located: Located | None = None,
) -> Tallies:
    joined = join_tables(parameters.joining, tables)
    measure = located.places.measure if located else None
    by_bound = [Columns(joined, parameters.recipe["variables"], measure, bound) for bound in BOUNDS]
    columns = by_bound[0]
    columns.exempt([parameters.name, *parameters.centres])
    rows = clean(columns, parameters.recipe, []).rows
    rows = rows[np.argsort(joined.ids.to_numpy(str)[rows], kind="stable")]
    counter = _Counter(parameters, by_bound, rows, long_tables or {})
    tallies = [*map(counter.of_rate, parameters.rates), *counter.of_series()]
    if parameters.case:
        tallies.append(counter.of_cases(parameters.case))
    ids = joined.ids.iloc[rows].astype("str")
    names = ids
    if parameters.name:
        written = columns.spelled(parameters.name).iloc[rows]
        names = written.map(lambda name: name if isinstance(name, str) else code_key(name), "ignore").fillna(ids)
    centres = None
    if located:
        centres = located.places.xy[rows]
        if parameters.centres:
            given = np.column_stack([columns.numbers(axis)[rows] for axis in parameters.centres])
            centres = np.where(np.isnan(centres + given).any(axis=1, keepdims=True), np.nan, given)
    return Tallies(
        rows=rows,
        id_name=str(joined.ids.name),
        ids=ids.tolist(),
        names=names.tolist(),
        centres=centres,
        tallies=tallies,
        regressions=list(counter.regressions(tallies, located)),
    )


class _Counter:
    def __init__(
        self, parameters: RatesParameters, by_bound: list[Columns], rows: Ints, long_tables: Mapping[str, Table]
    ) -> None:
        self.parameters = parameters
        self.by_bound = by_bound
        self.columns = by_bound[0]
        self.rows = rows
        self.cubes = {name: self._cube(rate, long_tables) for name, rate in parameters.rates.items()}

    def _cube(self, rate: RatePlan, long_tables: Mapping[str, Table]) -> Cube:
        if rate.table:
            cube = long_cube(rate, long_tables, self.columns)
            return replace(cube, events=cube.events[:, self.rows], population=cube.population[:, self.rows])
        events, people = (
            np.array([one.numbers(name)[self.rows] for one in self.by_bound])[:, :, None, None]
            for name in (rate.events, rate.population)
        )
        return Cube(events=events, population=people)

    def _labels(self, names: Sequence[str]) -> list[str]:
        return [self.parameters.labels.get(name, name) for name in names]

    def _terms(self, names: Sequence[str]) -> dict[str, Floats]:
        """A category has a flag for each of its values but the first."""
        terms = {}
        for name in names:
            values, levels = self.columns.coded(name)
            values = values[self.rows]
            if levels or self.columns.is_unordered(name):
                for code in np.unique(values[~np.isnan(values)])[1:]:
                    level = levels[int(code)] if levels else code_key(code)
                    terms[f"{name}: {level}"] = np.where(np.isnan(values), np.nan, values == code)
            else:
                terms[name] = values
        return terms

    def _tally(self, name: str, title: str, rate: RatePlan, cube: Cube) -> Tally:
        model = self.parameters.model
        by_year = self.parameters.adjust_for_time
        if model == "bernoulli" and rate.adjust_for:
            raise InputError(f"Rate '{name}': `adjust_for` needs the Poisson model. Remove `model` from `scan`.")
        if model == "auto":
            years = [self.cubes[key] for key, other in self.parameters.rates.items() if other.label == rate.label]
            model = "poisson" if rate.adjust_for else place_rates.model_for(years)
        try:
            by_year = len(cube.years) > 1 and (place_rates.years_differ(cube) if by_year is None else by_year)
            counts = place_rates.counts_at_bounds(cube, model, by_year, self._terms(rate.adjust_for))
        except InputError as error:
            raise InputError(f"Rate '{name}': {error}") from None
        notes = list(cube.notes)
        if lost := counts[0].cases_left_out:
            notes.append(
                f"Events without a population{' or a covariate' if rate.adjust_for else ''} are left out: {lost:,g}."
            )
        return Tally(
            name=name,
            kind="series",
            label=rate.label,
            title=title,
            per=rate.per,
            years=cube.years,
            counts=counts,
            adjusted_for=[*rate.strata, *(["year"] if by_year else []), *self._labels(rate.adjust_for)],
            places=None,
            notes=notes,
        )

    def of_rate(self, name: str) -> Tally:
        cube = self.cubes[name]
        rate = self.parameters.rates[name]
        alike = Counter((other.label, other.year) for other in self.parameters.rates.values())
        label = f"{rate.label} [{name}]" if alike[rate.label, rate.year] > 1 else rate.label
        tally = self._tally(name, label if rate.year is None else f"{label}, {rate.year}", rate, cube)
        table = place_rates.place_table(cube, tally.counts[0], rate.per, self.parameters.seed)
        if rate.standard:
            groups = sorted(set(cube.ages))
            table = table.assign(
                **place_rates.standardised_columns(cube, groups, standard_people(rate, groups), rate.per)
            )
        return replace(tally, kind="rate", places=table)

    def of_series(self) -> Iterator[Tally]:
        cubes = self.cubes
        rates = self.parameters.rates
        for label in dict.fromkeys(rate.label for rate in rates.values()):
            dated = sorted(
                (one.year, name) for name, one in rates.items() if one.label == label and one.year is not None
            )
            years = [year for year, _ in dated]
            names = [name for _, name in dated]
            designs = {(*rates[name].adjust_for, tuple(cubes[name].ages)) for name in names}
            if len(years) > 1 and len(set(years)) == len(years) and len(designs) == 1:
                cube = Cube(
                    events=np.concatenate([cubes[name].events for name in names], axis=2),
                    population=np.concatenate([cubes[name].population for name in names], axis=2),
                    years=years,
                )
                title = f"{label}, {years[0]} to {years[-1]}"
                yield self._tally(f"{names[0]}.to.{names[-1]}", title, rates[names[0]], cube)

    def of_cases(self, describing: DescribeParameters) -> Tally:
        name = describing.roles.case or ""
        codes, texts = self.columns.coded(name)
        variable = describe_variable(self.columns, name, codes[self.rows], texts, describing)
        flags = variable.as_columns(codes[self.rows])[:, 0]
        label = variable.label
        return Tally(
            name="case_control",
            kind="cases",
            label=label,
            title=label,
            per=100,
            years=[],
            counts=[Counts.of(flags, np.ones(len(flags)), "bernoulli")],
            adjusted_for=[],
            places=None,
            notes=[],
        )

    def regressions(self, tallies: Sequence[Tally], located: Located | None) -> Iterator[Regression]:
        if not self.parameters.regressions:
            return
        if located is None:
            raise InputError("`associations` allow for spatial autocorrelation, and so need `geometry`. Add it.")
        places = located.places.take(self.rows)
        placed = places.placed
        pairs, _ = neighbour_pairs(places.geometries()[placed])
        for number, asked in enumerate(self.parameters.regressions):
            for tally in (one for one in tallies if one.name in asked.outcomes):
                counts = pd.DataFrame(tally.places)[placed]
                for exposure in asked.exposures:
                    others = [name for name in asked.adjust_for if name != exposure]
                    for covariates in [[], others] if others else [[]]:
                        terms = {exposure: self.columns.numbers(exposure)[self.rows], **self._terms(covariates)}
                        fit = regress_counts(
                            counts["events"].to_numpy(),
                            counts["expected"].to_numpy(),
                            {name: values[placed] for name, values in terms.items()},
                            places.xy[placed],
                            pairs,
                        )
                        yield Regression(
                            asked=number,
                            outcome=tally.title,
                            exposure=self._labels([exposure])[0],
                            adjusted_for=self._labels(covariates),
                            fit=fit,
                        )
