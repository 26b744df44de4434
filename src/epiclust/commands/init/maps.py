"""The config's lines for where the rows are, and for the layers around them."""

import pandas as pd

from epiclust.commands.init.coordinates import degree_columns, dimension_of, plane_columns
from epiclust.commands.init.keys import shared_ids
from epiclust.commands.init.rows import divide_a_region
from epiclust.commands.init.sources import Files, Source
from epiclust.commands.init.vocabulary import mentions, slug
from epiclust.commands.init.writing import Setting, block, flow, remarked, setting

_WATER = r"water\w*|rivers?|lakes?|streams?|hydro\w*"
_BOUNDARY = r"boundar(y|ies)|bdry|outline|border|count(y|ies)|tracts?|areas?|districts?|wards?|states?"


def map_lines(files: Files, frame: pd.DataFrame) -> list[str]:
    layers = {slug(source.path.name.partition(".")[0]): _layer(source) for source in files.layers}
    lines = [setting(name, layer) for name, layer in layers.items()]
    return [
        _geometry(files, frame),
        *_mapped_rows_only(files),
        *block("layers", lines, "these share no id with the rows, and are drawn around them"),
    ]


def _mapped_rows_only(files: Files) -> list[str]:
    """For a national table with one city's boundaries."""
    first, shapes = files.tables[0], files.shapes
    if not (shapes and shapes.key and first.key):
        return []
    ids = first.frame[first.key]
    if shared_ids(ids, shapes.frame[shapes.key]) > ids.nunique() / 2:
        return []
    rule = {"keep": "not missing(easting())", "reason": "Outside the map"}
    return [setting("population", rule, "most rows have no shape, so the study is of those that do")]


def _geometry(files: Files, frame: pd.DataFrame) -> str:
    if shapes := files.shapes:
        settings: dict[str, Setting] = {} if shapes in files.tables else {**shapes.location, "id": shapes.key or ""}
        if shapes.table.crs:
            return setting("geometry", settings, "its id matches the table's" if settings else "the table's own shapes")
        guess = "the file has no coordinate system; give `crs` if you know it"
        return setting("geometry", settings | {"metres_per_unit": 1}, guess)
    if degrees := degree_columns(frame):
        return setting("geometry", degrees, "these hold degrees")
    if plane := plane_columns(frame):
        return remarked(f"# geometry: {flow(plane | {'crs': 'EPSG:...'})}", "for maps, give their coordinate system")
    return remarked("# geometry: {path: boundaries.geojson, id: its_id_column}", "for maps")


def _layer(source: Source) -> dict[str, Setting]:
    dimension, name = dimension_of(source.table), source.table.file
    if dimension and mentions(name, _WATER):
        kind = "water"
    elif dimension == 2 and (mentions(name, _BOUNDARY) or divide_a_region(source.table)):
        kind = "boundary"
    else:
        kind = "road" if dimension == 1 else "source"
    return {**source.location, **({} if source.has_shapes else degree_columns(source.frame)), "kind": kind}
