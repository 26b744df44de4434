"""places.csv and places.gpkg: each rate's places, with the highest smoothed risk first."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from epiclust.artifacts.disease import SIGNIFICANCE, Scanned, Tallies, Tally
from epiclust.artifacts.spatial import Autocorrelation
from epiclust.report.csv_files import write_csv
from epiclust.report.geopackage import write_shapes
from epiclust.spatial.geography import Geography


def priority_list(
    tallies: Tallies, tally: Tally, scans: Sequence[Scanned], autocorrelation: Autocorrelation | None
) -> pd.DataFrame:
    """Indexed by position among the tallies' rows. `scans` are the rate's own, the leading one first."""
    assert tally.places is not None
    table = tally.places.astype(dict.fromkeys(("rank", "rank_low", "rank_high"), "Int64"))
    for position, scanned in enumerate(scans):
        found = scanned.table[scanned.table["p"] <= SIGNIFICANCE].set_index("rank")["verdict"]
        ranks = pd.Series(scanned.ranks, dtype="Int64")
        column = f"disease_cluster_{scanned.alarm.kind}" if position else "disease_cluster"
        table[column] = ranks.where(ranks.isin(found.index))
        table[f"{column}_verdict"] = found.reindex(scanned.ranks).astype("str").array
    for field in autocorrelation.fields if autocorrelation else ():
        if autocorrelation and field.moran and (field.role, field.name) == ("rate", tally.name):
            is_hot = pd.Series(field.moran.significant & (field.moran.quadrant == "high-high"), autocorrelation.rows)
            table["hot_spot"] = is_hot.astype("boolean").reindex(tallies.rows).array
    table.insert(0, "rate", tally.name)
    table.insert(0, "name", tallies.names)
    # A GeoPackage takes names that differ only in their case for one.
    is_taken = tallies.id_name.casefold() in table
    table.insert(0, "id" if is_taken else tallies.id_name, tallies.ids)
    return table.sort_values("rank", kind="stable")


def write_lists(folder: Path, lists: Mapping[str, pd.DataFrame], places: Geography | None) -> None:
    """The GeoPackage has a layer for each rate."""
    write_csv(pd.concat(lists.values()), folder / "places.csv")
    if places:
        for name, table in lists.items():
            shapes = places.geometries()[np.asarray(table.index)]
            write_shapes(folder / "places.gpkg", name, table.reset_index(drop=True), shapes, places.crs)
