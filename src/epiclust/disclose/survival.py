"""What may be passed on of a time to an event."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.arrays import Floats
from epiclust.disclose import tables
from epiclust.disclose.audit import FEWEST
from epiclust.disclose.cells import Cells, Grouping
from epiclust.disclose.pooling import is_few
from epiclust.disclose.rounding import floored, rounded, unit_above, unit_for
from epiclust.estimate.endpoints import IN_A_YEAR, Endpoint
from epiclust.estimate.study import Study
from epiclust.estimate.survival_tables import Hazards, SurvivalCurves, models_of
from epiclust.estimate.variables import Variable


@dataclass(frozen=True)
class FollowedGroups:
    """One endpoint in one analysis's groups."""

    study: Study
    endpoint: Endpoint
    grouping: Grouping
    cells: Cells

    @property
    def _events(self) -> tuple[Variable, Floats]:
        """With the event's own sources, so that it is audited against every other cause and table of that column."""
        follow_up, sources = self.endpoint.follow_up, self.study.described.variable(self.endpoint.event).sources
        return Variable.flag(f"events of {self.endpoint.name}", sources=sources), follow_up.event * follow_up.observed

    @property
    def shown(self) -> np.ndarray:
        """By group, whether its count of events is."""
        return self.cells.shown(*self._events, self.grouping)[1, :-1]

    def hazards(self, exact: Hazards, keys: list[str]) -> Hazards:
        return Hazards(
            name=exact.name,
            label=exact.label,
            clock=exact.clock,
            is_in_years=exact.is_in_years,
            is_cause_specific=exact.is_cause_specific,
            has_entry=exact.has_entry,
            rates=self._rates(exact.rates),
            ratios=self._ratios(exact.ratios, keys),
        )

    def _rates(self, exact: pd.DataFrame) -> pd.DataFrame:
        follow_up = self.endpoint.follow_up
        durations = np.where(follow_up.observed, follow_up.duration, np.nan)
        time = Variable(f"time at risk of {self.endpoint.name}", "", "number")
        shown = self.shown & self.cells.shown(time, durations, self.grouping)[0, :-1]
        # No finer than the longest follow-up, so that no difference between totals is one person's.
        longest = np.nanmax(durations) / IN_A_YEAR[self.endpoint.unit or "years"]
        table = exact.assign(person_time=rounded(exact["person_time"], unit_above(longest)))
        table = tables.hide(tables.intervals(table, "rate", shown), shown, ["person_time"])
        return table.assign(events=table["events"].where(self.shown))

    def _ratios(self, exact: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        (variable, events), parts = self._events, []
        for model in models_of(self.study, self.endpoint):
            rows = exact[exact["model"] == model.name]
            in_model = np.bincount(self.grouping.index[model.rows & (events == 1)], minlength=len(keys))
            shown = self.shown & ~is_few(in_model)
            table = tables.effects(rows, shown[rows["group"]] & shown[keys.index(rows["reference"].iloc[0])])
            # Rows that were never at risk have no event here, so the crude model's count is that of everyone.
            counted = self.cells.everyone
            if not np.array_equal(model.rows, self.endpoint.follow_up.observed):
                counted = Grouping(f"{model.name} model", np.where(model.rows, 0, -1), np.ones(1, dtype=bool))
            if not self.cells.shown(variable, events, counted)[1, 0]:
                table.loc[:, "events"] = pd.NA
            parts.append(table)
        return pd.concat(parts, ignore_index=True)

    def curves(self, exact: SurvivalCurves) -> SurvivalCurves:
        """Only at round times, and only where the events since the point before are not a few people's."""
        points, follow_up = exact.points[exact.points["on_grid"]], self.endpoint.follow_up
        times, (variable, events) = points["time"].unique(), self._events
        counted = events == 1
        if exact.since is not None:
            counted &= follow_up.time > exact.since + follow_up.rounding
        steps = np.where(counted, np.searchsorted(times + follow_up.rounding, follow_up.time), len(times))
        shown = self.cells.shown_so_far(variable, events, self.grouping, steps, len(times)).ravel()
        shown &= points["at_risk"].to_numpy() >= FEWEST
        # One unit for a whole curve, or rounding could make it rise.
        unit = unit_for(points["se"].where(shown).groupby(points["group"]).transform("max"), 0.1)
        figures = {name: np.where(shown, rounded(points[name], unit), np.nan) for name in ("survival", "low", "high")}
        is_counted = points["time"].isin(exact.ticks) & self.grouping.shown[points["group"]]
        at_risk = pd.Series(floored(points["at_risk"]), points.index, dtype="Int64").where(is_counted)
        points = points.assign(se=np.nan, at_risk=at_risk, **figures)[shown | points["time"].isin(exact.ticks)]
        return SurvivalCurves(name=exact.name, since=exact.since, ticks=exact.ticks, points=points)
