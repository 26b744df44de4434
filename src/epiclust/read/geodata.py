"""GeoJSON, GeoPackage and shapefiles."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from epiclust.errors import InputError, listing
from epiclust.names import find
from epiclust.read.json_rows import is_first_page, opening, read_json_rows
from epiclust.read.precision import widened
from epiclust.read.sheets import check_shape
from epiclust.table import SHAPES, Table

_UNNAMED_ID = "OGC_FID"
_LAST_STRAIGHT_TYPE = 7


def read_geodata(path: Path, layer: str | None, encoding: str | None, keys: Sequence[str] = ()) -> Table:
    """`keys` are the id columns that are asked for, of which one may be the features' own id."""
    start = opening(path)
    if start.startswith(b"["):
        return read_json_rows(path)
    if is_first_page(path):
        raise InputError(
            "It holds only the first of its features: the server wrote `exceededTransferLimit` in it. "
            "Download the whole layer as a file."
        )
    if path.suffix.lower() == ".shp":
        for end in (".dbf", ".shx"):
            if not (path.with_suffix(end).exists() or path.with_suffix(end.upper()).exists()):
                raise InputError(f"The shapefile has no {path.stem}{end}. Keep its .shp, .shx, .dbf and .prj together.")
    try:
        with warnings.catch_warnings():
            # GDAL warns of things that it handles, such as a GeoPackage in a download without its suffix.
            warnings.simplefilter("ignore", RuntimeWarning)
            return _read_layer(path, _chosen_layer(path, layer), encoding, keys)
    except (DataSourceError, DataLayerError) as error:
        if start.startswith(b"{") or "json" in path.suffix.lower():
            raise InputError(
                "It is neither whole GeoJSON nor a list of rows. Export it again, as GeoJSON or CSV."
            ) from None
        raise InputError(f"It is not readable geodata ({error}). Export it again as GeoPackage.") from None


def _chosen_layer(path: Path, layer: str | None) -> str:
    layers = [name for name, kind in pyogrio.list_layers(path) if kind]
    chosen = find(layer, layers) if layer else layers[0] if len(layers) == 1 else None
    if chosen is None:
        raise InputError(f"Its layers of shapes are: {listing(layers) or 'none'}. Name one with `sheet`.")
    return chosen


def _read_layer(path: Path, layer: str, encoding: str | None, keys: Sequence[str]) -> Table:
    try:
        about, arrow = pyogrio.read_arrow(path, layer=layer, encoding=encoding, return_fids=True)
        arrow.validate(full=True)
    except ValueError:
        if encoding or path.suffix.lower() != ".shp":
            raise InputError("Its text is not in the encoding that it should have. Give its `encoding`.") from None
        # Without a .cpg, GDAL passes a shapefile's bytes on as they are.
        return _read_layer(path, layer, "cp1252", keys)
    check_shape(*arrow.shape)
    frame = arrow.remove_column(0).to_pandas(integer_object_nulls=True)
    frame = frame.rename(columns={about["geometry_name"] or "wkb_geometry": SHAPES})
    for name in frame.select_dtypes(np.float32):
        frame[name] = widened(frame[name])
    if any(map(_may_be_curved, frame[SHAPES].dropna())):
        # Unlike its Arrow reader, pyogrio's plain one has GDAL draw curves as short lines.
        frame[SHAPES] = pyogrio.raw.read(path, layer=layer, columns=[])[2]
    own_ids = _feature_ids(path, pd.Series(arrow[0].to_numpy(), name=about["fid_column"]), list(frame), keys)
    return Table(frame if own_ids is None else pd.concat([own_ids, frame], axis=1), crs=about["crs"])


def _may_be_curved(wkb: bytes) -> bool:
    """Thousands in a shape's type stand for its Z and M, and a collection may hold curves."""
    kind = int.from_bytes(wkb[1:5], "little" if wkb[0] else "big")
    return kind % 1000 >= _LAST_STRAIGHT_TYPE


def _feature_ids(path: Path, ids: pd.Series, columns: Sequence[str], keys: Sequence[str]) -> pd.Series | None:
    """The ids that stand outside the attributes, if they are asked for or do more than count the rows."""
    is_json = opening(path).startswith(b"{")
    name = str(ids.name) if ids.name and ids.name != _UNNAMED_ID else "id" if is_json else "FID"
    first = 0 if is_json or path.suffix.lower() == ".shp" else 1
    counts_rows = np.array_equal(ids, first + np.arange(len(ids)))
    if find(name, columns) or (counts_rows and not find(name, keys)):
        return None
    if not is_json:
        return ids.rename(name)
    # GDAL makes up a number for a feature that has none, or that repeats another's.
    written = [feature.get("id") for feature in json.loads(path.read_bytes()).get("features", [])]
    is_whole = len(written) == len(ids) and any(one is not None for one in written)
    return pd.Series(written, dtype=object, name=name) if is_whole else None
