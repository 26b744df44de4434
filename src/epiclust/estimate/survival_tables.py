"""Each time to an event by cluster, as tidy tables: rates, hazard ratios and curves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.estimate.cox import fit_cox
from epiclust.estimate.endpoints import IN_A_YEAR, Endpoint
from epiclust.estimate.inference import Contrasts
from epiclust.estimate.outcomes import Model
from epiclust.estimate.study import Study
from epiclust.estimate.survival import event_rates, kaplan_meier

PER = 1000
_MOST_TICKS = 7
_STEPS_IN_A_TICK = 4
_MOST_EVENT_TIMES = 150
_FEWEST_AT_THE_START = 10


@dataclass(frozen=True, kw_only=True)
class Hazards:
    """`rates` are per `PER` person-years if `is_in_years`, and otherwise per that many of the time's own units."""

    name: str
    label: str
    clock: str
    is_in_years: bool
    is_cause_specific: bool
    has_entry: bool
    rates: pd.DataFrame
    ratios: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class SurvivalCurves:
    """`points` has a row for each group and time. Those `on_grid` are at round times, and some of these at `ticks`.

    With delayed entry, the curves are of those who had no event by the time `since`.
    """

    name: str
    since: float | None
    ticks: list[float]
    points: pd.DataFrame


def models_of(study: Study, endpoint: Endpoint) -> list[Model]:
    return study.regressions.models_among(endpoint.follow_up.observed, [endpoint.event])


def ratio_rows(study: Study, endpoint: Endpoint, model: Model, found: Contrasts, keys: list[str]) -> pd.DataFrame:
    table = study.regressions.by_group(model, found, keys, endpoint.follow_up.event)
    return table.assign(
        variable=endpoint.name, outcome=endpoint.label, measure="hazard_ratio", measure_name="hazard ratio"
    )


def hazards(study: Study, endpoint: Endpoint, index: Ints, keys: list[str], reference: int) -> Hazards:
    parts = []
    for model in models_of(study, endpoint):
        cox = fit_cox(study.survey, endpoint.follow_up, index, reference, covariates=study.regressions.terms(model))
        table = ratio_rows(study, endpoint, model, cox.hazard_ratios, keys)
        table["proportional_p"] = cox.proportional_groups.adjusted_p
        table["all_proportional_p"] = cox.proportional_overall.adjusted_p
        parts.append(table)
    found, year = event_rates(study.survey, endpoint.follow_up, index), IN_A_YEAR[endpoint.unit or "years"]
    rates = pd.DataFrame({"outcome": endpoint.label, "cluster": keys, "events": found.counts.events})
    rates["person_time"] = found.time_at_risk / year
    rates[["rate", "low", "high", "se"]] = PER * year * np.column_stack([found.rate, found.low, found.high, found.se])
    return Hazards(
        name=endpoint.name,
        label=endpoint.label,
        clock=endpoint.clock,
        is_in_years=endpoint.unit is not None,
        is_cause_specific=endpoint.is_cause_specific,
        has_entry=endpoint.follow_up.entry is not None,
        rates=rates.astype({"events": "Int64"}).assign(suppressed=False),
        ratios=pd.concat(parts, ignore_index=True),
    )


def curves(study: Study, endpoint: Endpoint, index: Ints, keys: list[str]) -> SurvivalCurves:
    follow_up = endpoint.follow_up
    seen = follow_up.take(follow_up.observed)
    start, end = 0.0 if seen.entry is None else _common_start(seen.entry, index[follow_up.observed]), seen.time.max()
    tick = _tick(end - start, endpoint.unit)
    step = tick / _STEPS_IN_A_TICK
    places = np.arange(np.ceil(start / step), np.floor(end / step + 1e-9) + 1)
    grid = np.round(places * step, 10)
    failures = np.unique(seen.time[(seen.event == 1) & (seen.time > grid[0])])
    if len(failures) > _MOST_EVENT_TIMES:
        failures = np.quantile(failures, np.linspace(0, 1, _MOST_EVENT_TIMES), method="nearest")
    times = np.unique(np.r_[grid, failures, end])
    since = None if seen.entry is None else float(grid[0])
    found = kaplan_meier(study.survey, follow_up, index, times, since=since)
    points = pd.DataFrame({"group": range(len(keys)), "cluster": keys}).merge(
        pd.DataFrame({"time": times, "on_grid": np.isin(times, grid)}), how="cross"
    )
    figures = {name: getattr(found, name).ravel() for name in ("survival", "low", "high", "se", "at_risk")}
    ticks = grid[places % _STEPS_IN_A_TICK == 0].tolist()
    return SurvivalCurves(name=endpoint.name, since=since, ticks=ticks, points=points.assign(**figures))


def _common_start(entry: Floats, index: Ints) -> float:
    """When every group has some rows at risk. One early event among a few would drag down a whole curve."""
    entries = [np.sort(entry[index == group]) for group in np.unique(index)]
    filled = [own[_FEWEST_AT_THE_START - 1] for own in entries if len(own) >= 2 * _FEWEST_AT_THE_START]
    return float(max(filled, default=np.median(entry)))


def _tick(span: float, unit: str | None) -> float:
    """A round interval, in whole years for a long follow-up in months."""
    if unit == "months" and span > 36:
        return 12 * max(_tick(span / 12, None), 1)
    power = 10 ** np.floor(np.log10(span / _MOST_TICKS))
    return float(next(power * size for size in (1, 2, 5, 10) if power * size * _MOST_TICKS >= span))
