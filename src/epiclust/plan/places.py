"""The job that puts a dataset's rows and layers on the map."""

import codecs
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from epiclust.plan.files import Finder
from epiclust.plan.jobs import Job
from epiclust.plan.tables import ingest_job
from epiclust.settings.dataset import Dataset, Rows
from epiclust.settings.places import PLACEMENT, Geometry

_GEODATA = {".geojson", ".json", ".gpkg", ".shp"}


def _geometry_of(rows: Rows, finder: Finder) -> Geometry | None:
    if rows.geometry:
        return rows.geometry
    first = rows.table_lists[0][0]
    suffixes = {suffix.lower() for name in (first.path, first.member) for suffix in PurePath(name or "").suffixes}
    return Geometry() if suffixes & _GEODATA and not _is_json_list(finder.find(first.path or "")) else None


def _is_json_list(path: Path | None) -> bool:
    """A `.json` file holds shapes unless it is a list of rows."""
    if path is None:
        return False
    with path.open("rb") as file:
        return file.read(1000).lstrip(codecs.BOM_UTF8).lstrip().startswith(b"[")


def placement(name: str, rows: Rows, finder: Finder) -> tuple[dict[str, Any] | None, dict[str, Job]]:
    """The settings that place the rows, and the job that reads their geometry file, if any."""
    if (geometry := _geometry_of(rows, finder)) is None:
        return None, {}
    key = geometry.id or rows.id or rows.table_lists[0][0].id or ""
    inputs = {"geometry": ingest_job(finder, name, geometry, [key])} if geometry.path or geometry.url else {}
    return geometry.only(*PLACEMENT) | {"id": key}, inputs


def locate_job(
    finder: Finder, name: str, dataset: Dataset, layers: Iterable[str], rows: dict[str, Any], tables: Mapping[str, Job]
) -> Job | None:
    """`rows` says how `tables` are joined, and how their coordinates are read."""
    geometry, inputs = placement(name, dataset, finder)
    if geometry is None:
        return None
    chosen = {key: dataset.layers[key] for key in sorted(layers)}
    inputs |= {
        f"layer_{key}": ingest_job(finder, name, layer, [], layer.coordinate_columns) for key, layer in chosen.items()
    }
    settings = rows | {
        "geometry": geometry,
        "layers": {
            key: {"placement": layer.only(*PLACEMENT), "where": layer.where, "is_boundary": layer.kind == "boundary"}
            for key, layer in chosen.items()
        },
    }
    return Job(name, "locate", "places", settings, {**tables, **inputs})
