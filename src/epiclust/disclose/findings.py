"""What may be passed on of one analysis."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epiclust.artifacts.estimated import Estimates, Findings
from epiclust.disclose import tables
from epiclust.disclose.audit import FEWEST
from epiclust.disclose.cells import Cells, Grouping
from epiclust.disclose.classes import release_classes
from epiclust.disclose.loadings import release_loadings
from epiclust.disclose.pooling import RARE
from epiclust.disclose.rounding import blurred_quantile, floored, rounded, significant, unit_for
from epiclust.disclose.survival import FollowedGroups
from epiclust.estimate.classes import Classes
from epiclust.estimate.clusters import Box, ByCluster, Members, tabulate
from epiclust.estimate.groups import Groups
from epiclust.estimate.models import MIXED, CodedFeature, TreeTop, UnitMap, tree_top
from epiclust.estimate.profiles import as_clustered, profile, with_differences_of
from epiclust.estimate.study import Study
from epiclust.estimate.surroundings import Buffer, buffer
from epiclust.estimate.survival_tables import SurvivalCurves, curves
from epiclust.estimate.variables import Described, Variable
from epiclust.evidence.changes import AtBound

_FEWEST_FOR_WHISKERS = 10 * FEWEST
_SHADES = 8
_NEAREST_METRES = 100


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """An analysis at the gate, with its small clusters pooled. `shown` has the variables with rare levels pooled."""

    estimates: Estimates
    study: Study
    shown: Described
    cells: Cells
    groups: Groups
    grouping: Grouping
    sides: Grouping | None

    @property
    def members(self) -> Members:
        return replace(self.estimates.rows.members, index=self.grouping.index)

    def release_clusters(self) -> ByCluster:
        exact = self.estimates.findings.clusters
        if self.groups != exact.groups or self.shown is not self.study.described:
            reference = self.groups.position(exact.groups.numbers[exact.reference][0]) or 0
            features = self.estimates.findings.fitting.features
            exact = tabulate(
                self.study, self.groups, self.members, features=features, reference=reference, shown=self.shown
            )
        outlier = Variable.flag(f"outlier of {self.grouping.name}")
        outliers_shown = self.cells.shown(outlier, self.members.flagged.astype(np.float64), self.grouping)[1]
        return ByCluster(
            groups=exact.groups,
            reference=exact.reference,
            sizes=self._sizes(exact.sizes, outliers_shown[:-1]),
            outliers=exact.outliers if outliers_shown[-1] else None,
            profile=self._profile(exact.profile),
            quartiles=None
            if exact.quartiles is None
            else tables.quartiles(exact.quartiles, self.shown, self.grouping, self.cells),
            cross_tables=[
                tables.counts(table, self.shown, self.grouping, self.cells)
                for table in exact.cross_tables
                if not self.shown.variable(table["variable"].iloc[0]).is_location
            ],
            boxes=[box for group in np.flatnonzero(self.grouping.shown) if (box := self._box(int(group)))],
            contrasts=None if exact.contrasts is None else self._contrasts(exact.contrasts, exact.reference),
            survival=[self._followed(one.name).hazards(one, exact.groups.keys) for one in exact.survival],
            untested=exact.untested,
            rates=None,
        )

    def release(self, clusters: ByCluster) -> Findings:
        exact, size = self.estimates.findings, self.cells.size
        # The counts of a few features could add up to a known total.
        features = {phrase: int(floored(count)) for phrase, count in exact.outlier_features.items() if count >= FEWEST}
        has_outliers = bool(clusters.outliers)
        return Findings(
            fitting=exact.fitting,
            clusters=clusters,
            transformed=exact.transformed,
            curves=[self._curves(one.name) for one in clusters.survival],
            corrected=self._of_all_groups(exact.corrected, tables.effects),
            added_value=self._of_all_groups(
                exact.added_value, lambda rows, shown: tables.intervals(rows, "estimate", shown)
            ),
            coded=[self._coded(feature) for feature in exact.coded],
            outlier_features=features,
            doubtful_outliers=tables.count(exact.doubtful_outliers),
            unsure=None if exact.unsure is None else tables.count(exact.unsure, size),
            classes=self._classes(),
            bounds=[_bound(bound) for bound in exact.bounds],
            unit_map=exact.unit_map and self._unit_map(exact.unit_map),
            tree=self._tree(),
            plane=None,
            loadings=release_loadings(exact.loadings, self.estimates.rows.components, self.shown),
            layer_distances=self._layer_distances(exact.layer_distances) if has_outliers else None,
            buffer=self._buffer(exact.buffer) if has_outliers else None,
        )

    def _classes(self) -> Classes | None:
        exact, responses = self.estimates.findings.classes, self.estimates.rows.responses
        if exact is None or responses is None:
            return None
        return release_classes(exact.table, responses, self.groups, self.grouping, self.cells)

    def _sizes(self, table: pd.DataFrame, outliers_shown: np.ndarray) -> pd.DataFrame:
        unit, shares = unit_for(table["se"], table["percent"]), ["percent", "low", "high"]
        table = table.assign(se=np.nan, **{column: rounded(table[column], unit) for column in shares})
        table["outliers"] = table["outliers"].where(outliers_shown)
        return tables.hide(table, self.grouping.shown, ["rows", *shares]).drop(columns="suppressed")

    def _box(self, group: int) -> Box | None:
        distances = self.members.distances[self.members.index == group]
        if len(distances) < tables.FEWEST_FOR_QUARTILES:
            return None
        reach = 0.1 if len(distances) >= _FEWEST_FOR_WHISKERS else 0.25
        quantiles = [blurred_quantile(distances, share) for share in (reach, 0.25, 0.5, 0.75, 1 - reach)]
        least, lower, median, upper, most = significant(quantiles, 2).tolist()
        return Box(group, (least, most), (lower, median, upper), np.empty(0))

    def _profile(self, exact: pd.DataFrame) -> pd.DataFrame:
        table, transformed = tables.means(exact, self.shown, self.grouping, self.cells), self.estimates.rows.transformed
        if not transformed:
            return table
        scaled = as_clustered(self.shown, transformed)
        names = [variable.name for variable in scaled.variables]
        theirs = profile(scaled, names, self.study.design, self.grouping.index, self.groups.keys)
        return with_differences_of(table, tables.means(theirs, scaled, self.grouping, self.cells))

    def _contrasts(self, table: pd.DataFrame, reference: int) -> pd.DataFrame:
        parts = []
        for name, rows in table.groupby("variable", sort=False):
            variable, values = self.shown[str(name)]
            if not variable.is_location:
                cells = self._comparable(variable, values)
                shown = cells[rows["level"]] & cells[rows["base"]]
                rows = tables.events(rows, self.study.regressions, variable.name, self.cells)
                released = tables.effects(rows, shown[np.arange(len(rows)), rows["group"]] & shown[:, reference])
                is_named = variable.kind == "category"
                parts.append(released if is_named else released.assign(outcome=variable.row_labels[0]))
        return pd.concat(parts, ignore_index=True) if parts else table.iloc[:0]

    def _comparable(self, variable: Variable, values: np.ndarray) -> np.ndarray:
        """The cells that a model's figures may rest on."""
        shown = self.cells.shown(variable, values, self.grouping)
        return shown & ~tables.has_a_giant(values, self.grouping) if variable.kind == "number" else shown

    def _followed(self, name: str) -> FollowedGroups:
        endpoint = next(one for one in self.study.endpoints if one.name == name)
        return FollowedGroups(self.study, endpoint, self.grouping, self.cells)

    def _curves(self, name: str) -> SurvivalCurves:
        followed, exact = self._followed(name), self.estimates.findings
        if self.groups != exact.clusters.groups:
            return followed.curves(curves(self.study, followed.endpoint, self.grouping.index, self.groups.keys))
        return followed.curves(next(one for one in exact.curves if one.name == name))

    def _of_all_groups(
        self, table: pd.DataFrame | None, rule: Callable[[pd.DataFrame, np.ndarray], pd.DataFrame]
    ) -> pd.DataFrame | None:
        """For figures that draw on every group's outcomes, and so need them all to be shown. Pooled groups get none."""
        if table is None or self.groups != self.estimates.findings.clusters.groups:
            return None
        parts = []
        for _, rows in table.groupby(["is_survival", "variable"], sort=False):
            name = rows["variable"].iloc[0]
            if rows["is_survival"].iloc[0]:
                parts.append(rule(rows, np.full(len(rows), self._followed(name).shown.all())))
            elif not (variable := self.shown.variable(name)).is_location:
                shown = self._comparable(*self.shown[name])[int(variable.kind == "flag")]
                parts.append(rule(rows, np.full(len(rows), shown.all())).assign(outcome=variable.row_labels[0]))
        return pd.concat(parts, ignore_index=True) if parts else None

    def _coded(self, feature: CodedFeature) -> CodedFeature:
        if feature.risk is None:
            return feature
        (variable, values), risk = self.shown[feature.name], feature.risk
        risky = self.estimates.rows.risky[feature.name]
        name = f"{feature.name} at risk in {self.grouping.name}"
        if variable.is_location or not self.cells.shows_count(name, risky, variable.sources):
            return replace(feature, risk=None)
        common = {level.name.removesuffix(f" or {RARE}") for level in variable.levels}
        categories = [name if name in common or not variable.levels else RARE for name in risk.categories]
        cut = risk.cut
        if isinstance(cut, str) and cut not in common:
            cut = RARE
        elif isinstance(cut, float) and (values == cut).sum() < FEWEST:
            cut = float(significant(cut, 2))
        shown = replace(risk, categories=list(dict.fromkeys(categories)), cut=cut, percent=round(risk.percent, 0))
        return replace(feature, risk=shown)

    def _unit_map(self, exact: UnitMap) -> UnitMap:
        """A unit that few rows hit takes after them, so it is left blank in the planes."""
        hits, exact_groups = floored(exact.hits), self.estimates.findings.clusters.groups
        pooled = np.array([*(self.groups.position(numbers[0]) for numbers in exact_groups.numbers), MIXED])
        planes = {}
        for variable in self.shown.variables:
            if variable.label in exact.planes and not variable.is_location and hits.any():
                values = np.where(hits > 0, exact.planes[variable.label], np.nan)
                planes[variable.label] = pd.Series(values).rank(pct=True).mul(_SHADES).round().to_numpy()
        # Nor may the distance to such a unit show how far out its rows lie.
        ridges = np.minimum(exact.u_matrix, blurred_quantile(np.resize(exact.u_matrix, max(len(hits), FEWEST)), 0.9))
        groups = np.where(hits > 0, pooled[exact.groups], MIXED)
        return UnitMap(exact.positions, significant(ridges, 2), hits, groups, planes)

    def _tree(self) -> TreeTop | None:
        rows = self.estimates.rows
        if rows.tree is None or rows.leaves is None:
            return None
        top = tree_top(rows.tree, self.grouping.index[rows.leaves], FEWEST)
        unit = unit_for(0, top.height) / 10
        lines = np.dstack([top.lines[..., 0], rounded(top.lines[..., 1], unit)])
        return TreeTop(lines, top.groups, floored(top.sizes).tolist(), float(rounded(top.height, unit)))

    def _layer_distances(self, table: pd.DataFrame | None) -> pd.DataFrame | None:
        if table is None:
            return None
        table, flagged = table.set_index("layer"), self.members.flagged
        sides = Grouping(f"outliers of {self.grouping.name}", (~flagged).astype(np.int64), np.ones(2, dtype=bool))
        for layer, metres in self.estimates.rows.metres.items():
            near = np.where(np.isnan(metres), np.nan, metres <= table.loc[layer, "near_m"])
            variable = Variable.flag(f"near {layer} in {self.grouping.name}", sources=[f"layer {layer}"])
            shown = self.cells.shown(variable, near, sides)[1]
            for side, name in enumerate(("outliers", "others")):
                own = metres[(sides.index == side) & ~np.isnan(metres)]
                # A median is one person's own distance, and three of those would place her.
                median = rounded(blurred_quantile(own, 0.5), _NEAREST_METRES) if len(own) >= 2 * FEWEST else np.nan
                percent = round(table.loc[layer, f"{name}_near_percent"]) if shown[side] else np.nan
                table.loc[layer, [f"{name}_median_m", f"{name}_near_percent"]] = [median, percent]
        return table.reset_index()

    def _buffer(self, exact: Buffer | None) -> Buffer | None:
        if exact is None or self.sides is None:
            return None
        if exact.means is None or not self.sides.shown.all():
            return Buffer(exact.metres, [], None)
        if self.shown is not self.study.described:
            exact = buffer(replace(self.study, described=self.shown), self.sides.index, exact.metres)
        assert exact.means is not None
        means = tables.means(exact.means, self.shown, self.sides, self.cells)
        return replace(exact, means=means[["label", "measure", "cluster", "mean", "suppressed"]])


def _bound(exact: AtBound) -> AtBound:
    moved, suppressed, outliers, kept = floored(
        [exact.moved, exact.moved_suppressed, exact.outliers, exact.outliers_kept]
    )
    return AtBound(
        bound=exact.bound,
        ari=round(exact.ari, 2),
        moved=moved,
        moved_suppressed=suppressed,
        outliers=outliers,
        outliers_kept=kept,
    )
