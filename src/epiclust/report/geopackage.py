"""Shapes with attributes, for a GIS."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely

_KINDS = {0: "Point", 1: "LineString", 2: "Polygon"}
_DATE = "2000-01-01"
_OPTIONS = {".gpkg": {"FID": "gpkg_row"}, ".shp": {"DBF_DATE_LAST_UPDATE": _DATE}}


def write_shapes(path: Path, layer: str, attributes: pd.DataFrame, shapes: np.ndarray, crs: str | None) -> None:
    """The format follows the suffix. Its date is fixed, so that equal results are equal files."""
    types = set(shapely.get_type_id(shapes[~shapely.is_missing(shapes)]).tolist())
    dimensions = {{0: 0, 4: 0, 1: 1, 5: 1, 3: 2, 6: 2}.get(kind, -1) for kind in types}
    kind = _KINDS.get(dimensions.pop(), "Unknown") if len(dimensions) == 1 else "Unknown"
    if kind != "Unknown" and max(types) > 3:
        gather = getattr(shapely, f"multi{kind.lower()}s")
        parts, owners = shapely.get_parts(shapes, return_index=True)
        kind, shapes = f"Multi{kind}", gather(parts, indices=owners, out=np.full(len(shapes), None))
    # The types are spelled out, as they cannot be inferred when there are no rows.
    columns = {
        name: pa.array(column, pa.string() if column.dtype == object else None) for name, column in attributes.items()
    }
    table = pa.table(columns | {"geometry": pa.array(shapely.to_wkb(shapes), pa.binary())})
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": f"{_DATE}T00:00:00.000Z"})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.write_arrow(
            table,
            path,
            layer=layer,
            geometry_name="geometry",
            geometry_type=kind,
            crs=crs,
            layer_options=_OPTIONS.get(path.suffix),
        )
