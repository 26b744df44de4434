"""The results that have a line for each row: assignments, outliers, exclusions and their geodata."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.estimated import Compared
from epiclust.artifacts.fitted import Partition
from epiclust.report.csv_files import write_csv, write_exclusions

if TYPE_CHECKING:
    from epiclust.spatial.geography import Geography


class RowFiles:
    """Frames here are indexed by the row's position in the input."""

    def __init__(self, folder: Path, cleaned: Cleaned, partitions: Mapping[str, Partition]) -> None:
        self.folder, self.cleaned, self.partitions = folder, cleaned, partitions
        self.ids = cleaned.ledger["id"].rename(cleaned.id_name)

    def _with_ids(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy()
        frame.insert(0, self.ids.name, self.ids.to_numpy()[frame.index], allow_duplicates=True)
        return frame

    def _write_by_row(self, name: str, columns: Mapping[str, np.ndarray]) -> None:
        write_csv(self._with_ids(pd.DataFrame(columns, self.cleaned.rows).sort_index()), self.folder / name)

    def write_clusters(self, compared: Compared | None) -> None:
        self._write_by_row("assignments.csv", {name: one.numbers for name, one in self.partitions.items()})
        write_exclusions(self.ids, self.cleaned.ledger["reason"], self.folder / "exclusions.csv")
        memberships: dict[str, np.ndarray] = {}
        for name, partition in self.partitions.items():
            if (probabilities := partition.probabilities) is not None:
                memberships |= {
                    f"{name}.p{number}": column.round(6) for number, column in enumerate(probabilities.T, 1)
                }
                memberships[f"{name}.uncertainty"] = (1 - probabilities.max(axis=1)).round(6)
        if compared:
            memberships |= {"consensus": compared.numbers, "consensus.confidence": compared.confidence.round(6)}
        if memberships:
            self._write_by_row("memberships.csv", memberships)
        scores = {
            f"{name}.component{number}": column.round(6)
            for name, partition in self.partitions.items()
            if partition.components
            for number, column in enumerate(partition.components.scores.T, 1)
        }
        if scores:
            self._write_by_row("continuum.csv", scores)

    def write_outliers(self, reasons: Mapping[str, list[str]]) -> pd.DataFrame:
        """The rows that were left out for a wild value come first, under each analysis of that feature."""
        parts = []
        for row, feature, distance in self.cleaned.extremes:
            names = [name for name, partition in self.partitions.items() if feature in partition.features]
            reason = f"{'high' if distance > 0 else 'low'} {feature} (a probable error, left out)"
            found = {"analysis": names, "cluster": 0, "distance": abs(distance), "features": reason}
            parts.append(pd.DataFrame(found, [row] * len(names)))
        for name, partition in self.partitions.items():
            flagged = partition.outliers
            found = {"analysis": name, "cluster": partition.numbers[flagged], "distance": partition.distances[flagged]}
            table = pd.DataFrame(found, self.cleaned.rows[flagged]).assign(features=np.array(reasons[name], dtype=str))
            parts.append(table.sort_values("distance", ascending=False, kind="stable"))
        outliers = self._with_ids(
            pd.concat(
                parts
                or [pd.DataFrame(index=self.cleaned.rows[:0], columns=["analysis", "cluster", "distance", "features"])]
            )
        )
        write_csv(outliers, self.folder / "outliers.csv")
        return outliers

    def write_shapes(self, places: "Geography") -> None:
        from epiclust.report.geopackage import write_shapes

        columns = {name: partition.numbers for name, partition in self.partitions.items()}
        columns |= {f"{name}.outlier": partition.outliers for name, partition in self.partitions.items()}
        clusters = pd.DataFrame(columns, self.cleaned.rows).convert_dtypes()
        attributes = pd.concat([self.ids, clusters, self.cleaned.ledger["reason"].rename("excluded.because")], axis=1)
        write_shapes(self.folder / "clusters.gpkg", "clusters", attributes, places.geometries(), places.crs)

    def write_visits(self, places: "Geography", outliers: pd.DataFrame) -> None:
        from epiclust.report.geopackage import write_shapes
        from epiclust.spatial.projection import DEGREES, Frame

        rows = outliers.index.to_numpy(np.int64)
        axes = ("longitude", "latitude") if places.crs else ("x_metres", "y_metres")
        where = (
            Frame("The outliers", places.crs).to(DEGREES, places.xy[rows]).round(6) if places.crs else places.xy[rows]
        )
        visits = outliers.loc[:, ~outliers.columns.duplicated()].assign(**dict(zip(axes, where.T, strict=True)))
        write_csv(visits, self.folder / "field_visits.csv")
        write_shapes(self.folder / "field_visits.gpkg", "field_visits", visits, places.geometries()[rows], places.crs)
