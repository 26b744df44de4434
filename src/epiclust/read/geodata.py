"""GeoJSON, GeoPackage and shapefiles."""

import warnings
from pathlib import Path

import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from epiclust.errors import InputError, listing
from epiclust.names import find
from epiclust.read.sheets import check_shape
from epiclust.table import SHAPES, Table


def read_geodata(path: Path, layer: str | None, encoding: str | None) -> Table:
    if path.suffix.lower() == ".shp":
        for end in (".dbf", ".shx"):
            if not (path.with_suffix(end).exists() or path.with_suffix(end.upper()).exists()):
                raise InputError(f"The shapefile has no {path.stem}{end}. Keep its .shp, .shx, .dbf and .prj together.")
    try:
        with warnings.catch_warnings():
            # GDAL warns of things that it handles, such as a GeoPackage in a download without its suffix.
            warnings.simplefilter("ignore", RuntimeWarning)
            layers = [name for name, kind in pyogrio.list_layers(path) if kind]
            chosen = find(layer, layers) if layer else layers[0] if len(layers) == 1 else None
            if chosen is None:
                raise InputError(f"Its layers of shapes are: {listing(layers) or 'none'}. Name one with `sheet`.")
            about, arrow = pyogrio.read_arrow(path, layer=chosen, encoding=encoding)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"It is not readable geodata ({error}). Export it again as GeoPackage.") from None
    check_shape(*arrow.shape)
    frame = arrow.to_pandas(integer_object_nulls=True).rename(
        columns={about["geometry_name"] or "wkb_geometry": SHAPES}
    )
    return Table(frame, crs=about["crs"])
