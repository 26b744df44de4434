"""What may be passed on of the data before any clustering."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.artifacts.estimated import Description, Overview
from epiclust.disclose import tables
from epiclust.disclose.audit import FEWEST
from epiclust.disclose.cells import Cells, Grouping
from epiclust.disclose.rounding import blurred_quantile, floored, rounded, significant, unit_above, unit_for
from epiclust.disclose.text import without_sought_values, without_values
from epiclust.estimate import overview as estimates
from epiclust.estimate.outcomes import CELLS, exposure_groups
from epiclust.estimate.overview import Correlations, Histogram
from epiclust.estimate.study import Attrition, Study
from epiclust.estimate.variables import Described
from epiclust.prepare.ledger import Step

_COARSEST_CORRELATION = 0.5


def release_overview(description: Description, shown: Described, cells: Cells) -> Overview:
    exact, study, size = description.overview, description.study, cells.size
    non_consumers = None
    if exact.non_consumers is not None:
        non_consumers = tables.means(exact.non_consumers, estimates.non_consumption(study), cells.everyone, cells)
    return Overview(
        flow=[_step(step) for step in exact.flow],
        labels=exact.labels,
        features=exact.features,
        headline_outcome=exact.headline_outcome,
        covariates=exact.covariates,
        is_weighted=exact.is_weighted,
        gaps={name: tables.count(gaps, size) for name, gaps in exact.gaps.items()},
        imputed=tables.count(exact.imputed),
        suppressed=tables.count(exact.suppressed, size),
        unplaced=tables.count(exact.unplaced, size),
        unmatched=[(file, problem, tables.count(ids)) for file, problem, ids in exact.unmatched],
        notes=exact.notes,
        extremes=exact.extremes,
        correlations=exact.correlations and _correlations(exact.correlations, study.described),
        before_and_after=_before_and_after(shown, description.attrition, cells),
        non_consumers=non_consumers,
        histograms=[
            _histogram(one.label, shown[name][1]) for one, name in zip(exact.histograms, study.food_groups, strict=True)
        ],
        exposure_odds=None if exact.exposure_odds is None else _exposure_odds(exact.exposure_odds, study, shown, cells),
        associations=[],
    )


def _step(step: Step) -> Step:
    """Counts of exclusions are exact, so a filter that few rows meet must not say what they have."""
    if not step.formula:
        return step
    formula = without_values(step.formula) if 0 < step.removed < FEWEST else without_sought_values(step.formula)
    return replace(step, step=step.step.replace(step.formula, formula), formula=formula)


def _correlations(exact: Correlations, described: Described) -> Correlations:
    """Coarse enough to leave the share of any few people in doubt. A rare flag's would give its holders' ranks."""
    reaches = []
    for name in exact.names:
        ranks = pd.Series(described[name][1]).rank().to_numpy()
        reaches.append(np.nanmax(np.abs(ranks - np.nanmean(ranks))) / (np.nanstd(ranks) or 1))
    unit = unit_above(np.maximum(np.outer(reaches, reaches) * (FEWEST - 1) / len(described.values), 0.01))
    spearman = np.where(unit > _COARSEST_CORRELATION, np.nan, rounded(exact.spearman, unit))
    np.fill_diagonal(spearman, 1)
    return replace(exact, spearman=spearman)


def _before_and_after(shown: Described, attrition: Attrition, cells: Cells) -> pd.DataFrame | None:
    """The difference between the two columns is the mean of those who were left out, so they are audited too."""
    names = [name for name in attrition.analysed if not shown.variable(name).is_location]
    table = estimates.before_and_after(shown, replace(attrition, analysed={n: attrition.analysed[n] for n in names}))
    if table is None:
        return None
    population = Described(
        [shown.variable(name) for name in names],
        np.column_stack([np.r_[attrition.analysed[name], attrition.left_out[name]] for name in names]),
    )
    both = Cells(population, (), ())
    sides = both.grouping("sides", (np.arange(both.size) >= cells.size).astype(np.int64))
    allowed = []
    for name, rows in table.groupby("variable", sort=False):
        in_both = both.shown(*population[str(name)], sides).all(axis=1)
        allowed.append((in_both & cells.shown(*shown[str(name)], cells.everyone)[:, 0])[rows["level"]])
    unit = unit_for(table["se"], table["before"])
    table = table.assign(before=rounded(table["before"], unit), after=rounded(table["after"], unit), se=np.nan)
    table["ratio"] = significant(table["after"] / table["before"].replace(0, np.nan), 3)
    return tables.hide(table, np.concatenate(allowed), ["before", "after", "ratio"])


def _histogram(label: str, amounts: Floats) -> Histogram:
    upper = blurred_quantile(amounts, min(0.99, 1 - 2 * FEWEST / len(amounts)))
    exact = estimates.histogram(label, amounts, float(significant(upper, 2)))
    return replace(exact, percents=100 * floored(np.round(exact.percents * len(amounts) / 100)) / len(amounts))


def _exposure_odds(table: pd.DataFrame, study: Study, shown: Described, cells: Cells) -> pd.DataFrame:
    case, parts = study.roles.case, []
    assert case is not None
    for name, rows in table.groupby("variable", sort=False):
        exposure, values = shown[str(name)]
        index = exposure_groups(shown, exposure.name)
        sizes_shown = cells.shown(exposure, values, cells.everyone)[: index.max() + 1, 0]
        allowed = np.full(len(rows), cells.shown(*shown[case], Grouping(f"by {name}", index, sizes_shown))[:2].all())
        rows = tables.events(rows, study.regressions, case, cells, exposure.name)
        released = tables.hide(tables.effects(rows, allowed), allowed, list(CELLS))
        parts.append(released.assign(exposure=exposure.row_labels[0]))
    return pd.concat(parts, ignore_index=True)
