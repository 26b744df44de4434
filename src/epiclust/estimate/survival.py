"""Kaplan-Meier curves, and events per unit of time at risk, by group."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaincinv

from epiclust.arrays import Floats, Ints
from epiclust.estimate.follow_up import FollowUp, RiskSets
from epiclust.estimate.inference import Counts, Mask, complete_rows
from epiclust.estimate.survey import Design, Domains, critical_value


@dataclass(frozen=True)
class Curves:
    """Arrays of groups × `times`; NaN past the end of a group's follow-up. `freedom` is by group.

    `at_risk` counts the rows that have entered by each time and not left before it. `events` counts those so far.
    """

    times: Floats
    survival: Floats
    se: Floats
    low: Floats
    high: Floats
    at_risk: Ints
    events: Ints
    freedom: Floats
    counts: Counts


@dataclass(frozen=True)
class EventRates:
    """By group, in events per unit of the follow-up's time. `time_at_risk` is unweighted."""

    rate: Floats
    se: Floats
    low: Floats
    high: Floats
    time_at_risk: Floats
    freedom: Floats
    counts: Counts


class _Variances:
    """Design-based variances by group, from the scores of the used rows."""

    def __init__(self, design: Design, groups: Ints, used: Mask) -> None:
        self._domains = Domains(design, np.maximum(groups, 0))
        self._used = used
        self._units, self.freedom = self._domains.coverage(used)

    def of(self, scores: Floats) -> Floats:
        padded = np.zeros(len(self._used))
        padded[self._used] = scores
        return np.where(self._units > 1, self._domains.variance(padded), np.nan)


def kaplan_meier(
    design: Design | None, follow_up: FollowUp, groups: Ints, times: Floats, *, since: float | None = None
) -> Curves:
    """The curves at `times`, with log-log intervals. Without a design, the variance is Greenwood's.

    With `since`, they are for those who survive past that time, which spares them the few at risk at first.
    """
    sampled = design or Design.simple(len(groups))
    used = complete_rows(sampled, groups) & follow_up.observed
    if since is not None:
        used &= follow_up.time > since + follow_up.rounding
    counts = Counts.of(used, groups, follow_up.event)
    size, member, weights = len(counts.rows), groups[used], sampled.row_weights[used]
    kept = follow_up.take(used)
    ranks = kept.ranked()
    sets = RiskSets(ranks, member)
    exposed, failed = sets.totals(weights), sets.sum_events @ weights[sets.events]
    # Counted, because sums of weights are not exactly equal where everybody fails.
    last = sets.totals(np.ones(len(member))) == np.bincount(sets.set_of_event)
    left = np.where(last, np.inf, exposed - failed)
    log_steps = np.where(last, -np.inf, np.log1p(-failed / np.where(last, np.inf, exposed)))
    greenwood = failed / (exposed * left)
    variances = None if design is None else _Variances(design, groups, used)
    log_survival, variance = np.empty((2, size, len(times)))
    at_risk, events = np.empty((2, size, len(times)), dtype=np.int64)
    reached = np.searchsorted(ranks.times, times + kept.rounding, side="right")
    before = np.searchsorted(ranks.times, times - kept.rounding)
    for column, rank in enumerate(reached):
        past = sets.rank <= rank
        log_survival[:, column] = np.bincount(sets.stratum[past], log_steps[past], size)
        if variances is None:
            variance[:, column] = np.bincount(sets.stratum, greenwood * past, size)
        else:
            scores = sets.accumulated(greenwood * past)
            scores[sets.events] -= (past / left)[sets.set_of_event]
            variance[:, column] = variances.of(weights * scores)
        remaining = ranks.exit > before[column]
        at_risk[:, column] = np.bincount(member[remaining & (ranks.entry <= rank)], minlength=size)
        events[:, column] = np.bincount(member[ranks.event & (ranks.exit <= rank)], minlength=size)
        ended = np.bincount(member[remaining], minlength=size) == 0
        log_survival[ended & np.isfinite(log_survival[:, column]), column] = np.nan
    freedom = np.full(size, np.inf) if variances is None else variances.freedom
    spread = np.sqrt(np.where((log_survival < 0) & np.isfinite(log_survival), variance, np.nan))
    with np.errstate(over="ignore"):
        factor = np.exp(critical_value(freedom)[:, None] * spread / -log_survival)
    survival = np.exp(log_survival)
    return Curves(
        times=times,
        survival=survival,
        se=survival * spread,
        low=np.exp(log_survival * factor),
        high=np.exp(log_survival / factor),
        at_risk=at_risk,
        events=events,
        freedom=freedom,
        counts=counts,
    )


def event_rates(design: Design | None, follow_up: FollowUp, groups: Ints) -> EventRates:
    """Intervals are on the log scale with a design, and exact Poisson intervals without one."""
    sampled = design or Design.simple(len(groups))
    used = complete_rows(sampled, groups) & follow_up.observed
    counts = Counts.of(used, groups, follow_up.event)
    size, member, weights = len(counts.rows), groups[used], sampled.row_weights[used]
    event, duration = follow_up.event[used], follow_up.duration[used]
    events, exposure = np.bincount(member, weights * event, size), np.bincount(member, weights * duration, size)
    exposure = np.where(exposure > 0, exposure, np.nan)
    rate = events / exposure
    poisson = EventRates(
        rate=rate,
        se=np.sqrt(events) / exposure,
        low=np.where(events > 0, gammaincinv(events, 0.025), 0) / exposure,
        high=gammaincinv(events + 1, 0.975) / exposure,
        time_at_risk=np.bincount(member, duration, size).astype(np.float64),
        freedom=np.full(size, np.inf),
        counts=counts,
    )
    if design is None:
        return poisson
    variances = _Variances(design, groups, used)
    variance = variances.of(weights * (event - rate[member] * duration))
    se = np.sqrt(np.where(events > 0, variance, np.nan)) / exposure
    factor = np.exp(critical_value(variances.freedom) * se / rate)
    return replace(poisson, se=se, low=rate / factor, high=rate * factor, freedom=variances.freedom)
