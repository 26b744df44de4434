"""Where the config says that rows and layers are."""

import codecs
from pathlib import Path, PurePath

from epiclust.parameters.placement import Placement
from epiclust.parameters.preparing import LayerChoice
from epiclust.pipeline.files import Finder
from epiclust.pipeline.jobs import Job
from epiclust.pipeline.tables import ingest_job
from epiclust.settings.dataset import Rows
from epiclust.settings.places import PLACEMENT, Geometry, Layer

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


def placing(name: str, rows: Rows, finder: Finder) -> tuple[Placement | None, Job | None]:
    """The settings that place the rows, and the job that reads their geometry file, if any."""
    if (geometry := _geometry_of(rows, finder)) is None:
        return None, None
    key = geometry.id or rows.id or rows.table_lists[0][0].id or ""
    shapes = ingest_job(name, finder.source(name, geometry, [key])) if geometry.path or geometry.url else None
    return Placement(**geometry.only(*PLACEMENT), id=key), shapes


def layer_choice(layer: Layer) -> LayerChoice:
    return LayerChoice(Placement(**layer.only(*PLACEMENT)), layer.where, is_boundary=layer.kind == "boundary")
