"""What a reader can work out from all the released tables together.

This reader is better informed than any real one: she knows who is in which cluster of each analysis, everyone's
weight, who has a gap, and whose amount is zero.
"""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, linprog, milp

ANALYSES = ("main", "tree")
YES_NO = {0: "no", 1: "yes"}


@dataclass
class Mean:
    """The mean over `rows` lies within `slack` of what was released."""

    rows: np.ndarray
    weights: np.ndarray
    released: float
    slack: float


@dataclass
class Reader:
    """`table` has the population's rows, and a column for each analysis, which is a gap for those left out."""

    table: pd.DataFrame
    released: dict[str, pd.DataFrame]

    def members(self, analysis, cluster):
        numbers = self.table[analysis]
        return (numbers.notna() if cluster == "all" else numbers.isin(map(int, cluster.split("+")))).to_numpy()

    def shown(self, name):
        table = self.released.get(name, pd.DataFrame({"suppressed": [], "variable": []}))
        return table[table["suppressed"] == "False"]

    def means(self, values, line, scale=1):
        """Every released mean of `values`, whose line in the tables is called `line`."""
        told = [
            (self.members(analysis, row.cluster), row.mean)
            for analysis in ANALYSES
            for row in self.shown(f"{analysis}.profiles").itertuples()
            if row.label == line
        ]
        for row in self.shown("before_and_after").itertuples():
            if row.variable == line:
                told += [(np.ones(len(values), bool), row.before), (self.members("main", "all"), row.after)]
        found = []
        for rows, text in told:
            if text and (rows := rows & ~np.isnan(values)).any():
                weights = self.table["weight"].to_numpy() * rows
                exact = np.nansum(weights * values) / weights.sum()
                # She takes the last digit shown as exact, unless the figure is in fact coarser.
                half_digit = 0.5 * 10.0 ** Decimal(text).normalize().as_tuple().exponent / scale
                slack = max(half_digit, abs(float(text) / scale - exact)) * (1 + 1e-6)
                found.append(Mean(rows, weights / weights.sum(), float(text) / scale, slack))
        return found

    def least_doubt(self, name):
        """The smallest error with which anyone's value follows by subtraction, in standard deviations."""
        values = self.table[name].to_numpy()
        means, unknown = self.means(values, name), np.nan_to_num(values) != 0
        if not means:
            return np.inf
        weights, slacks = np.array([mean.weights[unknown] for mean in means]), [mean.slack for mean in means]
        _, kind, alike = np.unique(weights > 0, axis=1, return_inverse=True, return_counts=True)
        doubts = [np.inf]
        for person in np.flatnonzero(alike[kind.ravel()] == 1):
            # The combination of means that leaves only her value, with the least rounding error.
            only_her = np.arange(unknown.sum()) == person
            best = linprog(slacks * 2, A_eq=np.hstack([weights.T, -weights.T]), b_eq=only_her)
            doubts.append(best.fun if best.success else np.inf)
        return min(doubts) / np.nanstd(values)

    def pinned_counts(self, name, cross_table):
        """The counts of 1 to 4, in any cell or among the few whom the analyses part, that have one possible value."""
        levels = self._levels(name, cross_table)
        atoms = self.table.groupby(list(ANALYSES), dropna=False).ngroup().to_numpy()
        names, level = np.unique(levels, return_inverse=True)
        cell = atoms * len(names) + level
        truth = np.bincount(cell, minlength=(atoms.max() + 1) * len(names))

        def cells(rows, of=names):
            return np.outer(np.isin(np.arange(atoms.max() + 1), atoms[rows]), np.isin(names, of)).ravel() * 1.0

        exact = [cells(atoms == atom) for atom in range(atoms.max() + 1)]
        groups = []
        for analysis in ANALYSES:
            table = self.released[f"{analysis}.{cross_table}"]
            groups += [self.members(analysis, cluster) for cluster in table["cluster"].unique()]
            for row in self.shown(f"{analysis}.{cross_table}").itertuples():
                exact.append(cells(self.members(analysis, row.cluster), [row.level]))
                assert exact[-1] @ truth == float(row.count)
            for row in self.released[f"{analysis}.outcomes"].itertuples():
                if row.outcome == name and row.events:
                    exact.append(cells(self.members(analysis, "all"), ["yes"]))
        known = [LinearConstraint(np.array(exact), np.array(exact) @ truth, np.array(exact) @ truth)]
        present = names[names != "missing"]
        for one in present if self.table["weight"].nunique() == 1 else ():
            line = name if one == "yes" else f"{name}: {one}"
            for mean in self.means(np.where(levels == "missing", np.nan, levels == one), line, scale=100):
                part, whole = cells(mean.rows, [one]), cells(mean.rows, present)
                known.append(LinearConstraint(part - (mean.released - mean.slack) * whole, 0, np.inf))
                known.append(LinearConstraint(part - (mean.released + mean.slack) * whole, -np.inf, 0))

        # That a whole group has one value is a fact about the group, and is not hidden.
        uniform = np.any([rows & (len(set(levels[rows]) - {"missing"}) == 1) for rows in groups], axis=0)
        parted = [atoms == atom for atom in range(atoms.max() + 1) if (atoms == atom).sum() < 5]
        pinned = []
        for rows in [*groups, *(rows for rows in parted if not uniform[rows].any())]:
            for one in present:
                target = cells(rows, [one])
                if 1 <= (count := target @ truth) <= 4 and not _could_differ(target, count, known):
                    pinned.append((name, one, int(rows.sum()), count))
        return pinned

    def event_totals(self):
        """Every set of deaths that is counted, by a table or by a point of a curve, which she can invert exactly."""
        table, sets = self.table, []
        died = (table["dead"].eq(1) & table["months"].notna()).to_numpy()
        for name, events in (("death", died), ("heart", died & table["heart"].eq(1).to_numpy())):
            for analysis in ANALYSES:
                for row in self.released[f"{analysis}.event_rates"].itertuples():
                    if row.outcome == name and (row.events or row.rate):
                        sets.append(events & self.members(analysis, row.cluster))
                        assert sets[-1].sum() == int(row.events)
                for row in self.released[f"{analysis}.survival"].itertuples():
                    if row.outcome == name and row.events:
                        sets.append(events & self.members(analysis, "all"))
                    if row.outcome == name and row.estimate:
                        sets += [events & self.members(analysis, one) for one in (row.cluster, row.reference)]
                for row in self.released[f"{analysis}.survival_curves_{name}"].itertuples():
                    if row.survival:
                        so_far = (table["months"] <= float(row.time)).to_numpy()
                        sets.append(events & so_far & self.members(analysis, row.cluster))
        return np.unique(np.array(sets).reshape(-1, len(table)), axis=0)

    def fewest_deaths_told(self):
        """The size of the smallest set of deaths that is counted, or that is one such set less another, or less two."""
        sets = np.vstack([self.event_totals(), np.zeros(len(self.table))])
        sizes = [np.abs(one - sets[:, None] - sets).sum(axis=2) for one in sets]
        return min((size[size > 0].min(initial=np.inf) for size in sizes), default=np.inf)

    def _levels(self, name, cross_table):
        """Each row's level as the tables name it."""
        written = self.table[name].replace(YES_NO).fillna("missing").astype(str)
        shown = self.released[f"main.{cross_table}"]["level"].unique()
        pool = next((level for level in shown if "(rare)" in level), "only among those left out")
        return written.where(written.isin([*shown, "missing"]), pool).to_numpy(str)


def _could_differ(target, count, known):
    others = LinearConstraint(target, -np.inf, count - 1), LinearConstraint(target, count + 1, np.inf)
    return any(milp(0 * target, constraints=[*known, other], integrality=1).success for other in others)
