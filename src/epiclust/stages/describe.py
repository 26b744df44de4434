"""Resolves every variable that the report mentions, and estimates what holds before any clustering."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.estimated import Description, Overview
from epiclust.errors import InputError
from epiclust.estimate import overview
from epiclust.estimate.describing import check_covariates, describe_variable, with_distinct_labels
from epiclust.estimate.endpoints import endpoints_of
from epiclust.estimate.rates import RateCounts
from epiclust.estimate.study import Attrition, Study
from epiclust.estimate.survey import Design
from epiclust.estimate.variables import Described
from epiclust.formulas import names_in, reach
from epiclust.names import find, fold
from epiclust.parameters.estimating import DescribeParameters
from epiclust.parameters.tables import CYCLE
from epiclust.prepare.columns import Bound, Columns
from epiclust.prepare.joining import join_tables
from epiclust.table import Table

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located

_BOUNDS: tuple[Bound, ...] = ("middle", "low", "high")


def run(
    parameters: DescribeParameters, *, tables: Mapping[str, Table], cleaned: Cleaned, located: "Located | None" = None
) -> Description:
    joined, by_bound = join_tables(parameters.joining, tables), []
    has_suppressed = any(rules.get("suppressed") for rules in parameters.variables.values())
    for bound in _BOUNDS if parameters.rates or has_suppressed else _BOUNDS[:1]:
        columns = Columns(joined, parameters.variables, located.places.measure if located else None, bound)
        columns.exempt(parameters.axes)
        columns.adjustments, columns.weights = dict(cleaned.recipe["adjustments"]), cleaned.fitting_weights
        for name, amounts in cleaned.food_groups.items():
            columns.add(name, amounts)
        by_bound.append(columns)
    study = _study(parameters, cleaned, by_bound)
    attrition = _attrition(study, cleaned, by_bound[0])
    notes = [f"{table.file}: {note}" for table in tables.values() for note in table.notes]
    found = _overview(study, attrition, cleaned, located, notes)
    intervals = _intervals(study, cleaned, by_bound[1:]) if has_suppressed else {}
    return Description(
        overview=found,
        study=study,
        attrition=attrition,
        rows=cleaned.rows,
        intervals=intervals,
        table=_exported(study, cleaned, by_bound[0]),
    )


def _intervals(study: Study, cleaned: Cleaned, ends: list[Columns]) -> dict[str, Floats]:
    intervals = {}
    for name in (variable.name for variable in study.described.variables if variable.kind != "category"):
        levels = cleaned.recipe["levels"].get(name)
        values = np.sort(np.column_stack([end.coded(name, levels)[0][cleaned.rows] for end in ends]))
        if (values[:, 0] < values[:, 1]).any():
            intervals[name] = values
    return intervals


def _exported(study: Study, cleaned: Cleaned, columns: Columns) -> pd.DataFrame:
    """Text as text, and features with their gaps filled. Then what the filters and the design use."""
    table: dict[str, np.ndarray] = {}
    for variable, values in zip(study.described.variables, study.described.values.T, strict=True):
        texts = (
            columns.coded(variable.name, cleaned.recipe["levels"].get(variable.name))[1] if variable.levels else None
        )
        table[variable.name] = pd.Series(values).map(dict(enumerate(texts))).to_numpy() if texts else values
    survey, rules = cleaned.recipe["survey"], cleaned.recipe["filters"]
    design = [name for name in (survey["weight"], survey["strata"], survey["units"]) if name] if survey else []
    if survey and np.ndim(columns.joined.weight_share):
        design.append(CYCLE)
    columns.exempt(design)
    for name in (*(name for rule in rules for name in sorted(names_in(rule["keep"] or rule["drop"] or ""))), *design):
        if not find(name, table):
            table[name] = columns.values(name).to_numpy()[cleaned.rows]
    if survey:
        # Stacked cycles share out their weights.
        table[find(survey["weight"], table) or survey["weight"]] = study.design.row_weights
    return pd.DataFrame(table)


def _study(parameters: DescribeParameters, cleaned: Cleaned, by_bound: list[Columns]) -> Study:
    columns, roles = by_bound[0], parameters.roles
    for name, rules in parameters.variables.items():
        if not rules.get("formula") and not find(name, cleaned.food_groups):
            columns.require(name)
    features = list(dict.fromkeys([*parameters.features, *cleaned.names]))
    names = list(dict.fromkeys([*features, *cleaned.food_groups, *roles.names]))
    clustered = dict(zip(cleaned.names, cleaned.values.T, strict=True))
    coded = {name: columns.coded(name, cleaned.recipe["levels"].get(name)) for name in names}
    values = np.array([clustered[name] if name in clustered else coded[name][0][cleaned.rows] for name in names])
    values = values.reshape(len(names), len(cleaned.rows)).T
    variables = [
        describe_variable(columns, name, column, coded[name][1], parameters)
        for name, column in zip(names, values.T, strict=True)
    ]
    described = Described(with_distinct_labels(variables), values)
    for covariates in (roles.adjust_for, *(asked.adjust_for for asked in roles.associations)):
        check_covariates(described, covariates)
    return Study(
        described=described,
        design=_design(cleaned),
        is_weighted=cleaned.design is not None,
        roles=roles,
        features=features,
        food_groups=list(cleaned.food_groups),
        rates=_rates(parameters, by_bound, cleaned.rows),
        endpoints=endpoints_of(roles.survival, described),
    )


def _design(cleaned: Cleaned) -> Design:
    if cleaned.design is None:
        return Design.simple(len(cleaned.rows))
    weights, strata, units = cleaned.design
    # Rows of unknown stratum or unit have no weight, and cannot count in the design.
    known = next((part >= 0 for part in (units, strata) if part is not None), weights >= 0)
    strata, units = (None if part is None else part[known] for part in (strata, units))
    return Design(weights[known], strata, units, (known.cumsum() - 1)[cleaned.rows])


def _rates(parameters: DescribeParameters, by_bound: list[Columns], rows: np.ndarray) -> list[RateCounts]:
    titles, rates = Counter((rate.label or name, rate.year) for name, rate in parameters.rates.items()), []
    for name, rate in sorted(parameters.rates.items()):
        label = rate.label or name
        counts = np.array([[one.numbers(part)[rows] for part in (rate.events, rate.population)] for one in by_bound])
        if (counts < 0).any():
            raise InputError(f"Rate '{name}': a count of events or people is negative. Declare it as `missing`.")
        sources = sorted(map(fold, reach([rate.events], parameters.variables, adjusters=False)))
        label = f"{label} [{name}]" if titles[label, rate.year] > 1 else label
        rates.append(RateCounts(name=name, label=label, year=rate.year, per=rate.per, sources=sources, counts=counts))
    return rates


def _attrition(study: Study, cleaned: Cleaned, columns: Columns) -> Attrition:
    left_out = cleaned.eligible.copy()
    left_out[cleaned.rows] = False
    names = [name for name in study.features if name not in study.food_groups] + study.roles.describe
    everyone = {
        name: columns.coded(name, cleaned.recipe["levels"].get(name))[0]
        for name in ([*names, *study.roles.adjust_for] if left_out.any() else ())
    }
    return Attrition(
        analysed={name: values[cleaned.rows] for name, values in everyone.items()},
        left_out={name: values[left_out] for name, values in everyone.items()},
    )


def _overview(
    study: Study, attrition: Attrition, cleaned: Cleaned, located: "Located | None", notes: list[str]
) -> Overview:
    described, roles = study.described, study.roles
    xy = located.places.xy[cleaned.rows] if located else None
    unmatched = pd.concat([cleaned.unmatched, located.unmatched]) if located else cleaned.unmatched
    odds = [study.regressions.exposure_odds(name, study.is_weighted) for name in roles.exposures]
    amounts = [described[name] for name in study.food_groups]
    return Overview(
        flow=cleaned.flow,
        labels={variable.name: variable.label for variable in described.variables},
        features=study.features,
        headline_outcome=next((name for name in roles.outcomes if described.variable(name).kind == "flag"), None),
        covariates=described.labels(roles.adjust_for),
        is_weighted=study.is_weighted,
        gaps=dict(zip(cleaned.names, cleaned.gaps, strict=True)),
        imputed=cleaned.imputed,
        suppressed=int(cleaned.suppressed.sum()),
        unplaced=0 if xy is None else int(np.isnan(xy[:, 0]).sum()),
        unmatched=[
            (str(file), str(problem), len(ids))
            for (file, problem), ids in unmatched.groupby(["file", "problem"], sort=False)
        ],
        notes=list(dict.fromkeys([*notes, *(located.notes if located else ())])),
        extremes=[extreme.feature for extreme in cleaned.extremes],
        correlations=overview.correlations(described, study.features),
        before_and_after=overview.before_and_after(described, attrition),
        non_consumers=overview.non_consumers(study) if study.food_groups else None,
        histograms=[overview.histogram(one.label, values, np.percentile(values, 99)) for one, values in amounts],
        exposure_odds=pd.concat(odds, ignore_index=True) if odds else None,
        associations=[
            (described.labels(asked.adjust_for), overview.associations(described, asked, xy))
            for asked in roles.associations
        ],
    )
