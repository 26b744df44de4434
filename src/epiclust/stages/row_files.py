"""The results that have a line for each row: assignments, outliers, exclusions and their geodata."""

from typing import Any

import numpy as np
import pandas as pd

from epiclust.report.csv_files import write_csv, write_exclusions
from epiclust.stages.task import Task


def write_row_files(task: Task, places: Any) -> pd.Series:
    """`places` is the geography of all input rows, if any. Returns the analysed rows' ids, in their stored order."""
    everyone, rows = (
        pd.read_parquet(task.inputs["clean"] / "ids.parquet"),
        task.load("clean", "features")["rows"],
    )
    key, order = task.read("clean", "clean")["id"], np.argsort(rows)
    ids = everyone["id"].iloc[rows].reset_index(drop=True).rename(key)
    assignments, memberships, outliers, flags = {key: ids}, {key: ids}, [], {}
    for name in task.settings["analyses"]:
        arrays = dict(task.load(f"evaluate_{name}", "partition"))
        flagged = flags[f"{name}.outlier"] = arrays["outliers"]
        assignments[name] = arrays["numbers"]
        if "probabilities" in arrays:
            memberships |= {
                f"{name}.p{number}": column.round(6) for number, column in enumerate(arrays["probabilities"].T, 1)
            }
            memberships[f"{name}.uncertainty"] = (1 - arrays["probabilities"].max(axis=1)).round(6)
        found = {
            "analysis": name,
            "cluster": arrays["numbers"][flagged],
            "distance": arrays["distances"][flagged],
            "features": task.load(f"draw_{name}", "groups")["why"],
        }
        outliers.append(
            pd.DataFrame(found, index=rows[flagged]).sort_values("distance", ascending=False, kind="stable")
        )
    if "compare" in task.inputs:
        consensus = task.load("compare", "consensus")
        memberships |= {
            "consensus": consensus["numbers"],
            "consensus.confidence": consensus["confidence"].round(6),
        }
    listed = pd.concat([*_extremes(task), *outliers])
    listed.insert(0, key, everyone["id"].to_numpy()[listed.index], allow_duplicates=True)
    write_csv(pd.DataFrame(assignments).iloc[order], task.path("assignments.csv"))
    write_csv(listed, task.path("outliers.csv"))
    write_exclusions(everyone["id"].rename(key), everyone["reason"], task.path("exclusions.csv"))
    if len(memberships) > 1:
        write_csv(pd.DataFrame(memberships).iloc[order], task.path("memberships.csv"))
    if len(unmatched := unmatched_ids(task)):
        write_csv(unmatched, task.path("unmatched.csv"))
    if places is not None:
        clusters = (
            pd.DataFrame({name: assignments[name] for name in task.settings["analyses"]} | flags)
            .convert_dtypes()
            .set_axis(rows)
        )
        attributes = pd.concat(
            [everyone["id"].rename(key), clusters, everyone["reason"].rename("excluded.because")], axis=1
        )
        _write_geodata(task, places, attributes, listed, listed.index.to_numpy())
    return ids


def _extremes(task: Task) -> list[pd.DataFrame]:
    """The rows that were left out for a wild value, under each analysis of that feature, by their input row."""
    return [
        pd.DataFrame(
            {
                "analysis": name,
                "cluster": 0,
                "distance": abs(distance),
                "features": f"{'high' if distance > 0 else 'low'} {feature} (a probable error, left out)",
            },
            index=[row],
        )
        for row, feature, distance in task.read("clean", "clean")["extremes"]
        for name in task.settings["analyses"]
        if feature in task.read(f"evaluate_{name}", "evaluation")["features"]
    ]


def unmatched_ids(task: Task) -> pd.DataFrame:
    paths = [task.inputs[role] / "unmatched.parquet" for role in ("clean", "places") if role in task.inputs]
    parts = [pd.read_parquet(path) for path in paths if path.exists()]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["id", "file", "problem"])


def _write_geodata(
    task: Task, places: Any, attributes: pd.DataFrame, outliers: pd.DataFrame, outlier_rows: np.ndarray
) -> None:
    from epiclust.report.geopackage import write_shapes
    from epiclust.spatial.projection import DEGREES, Frame

    shapes = places.geometries()
    write_shapes(task.path("clusters.gpkg"), "clusters", attributes, shapes, places.crs)
    if task.settings["dataset"]["rows"] == "places":
        xy = places.xy[outlier_rows]
        axes = ("longitude", "latitude") if places.crs else ("x_metres", "y_metres")
        where = Frame("The outliers", places.crs).to(DEGREES, xy).round(6) if places.crs else xy
        visits = outliers.loc[:, ~outliers.columns.duplicated()].assign(**dict(zip(axes, where.T, strict=True)))
        write_csv(visits, task.path("field_visits.csv"))
        write_shapes(task.path("field_visits.gpkg"), "field_visits", visits, shapes[outlier_rows], places.crs)
