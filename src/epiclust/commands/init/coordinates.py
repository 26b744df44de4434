"""Where a table says that its rows are, and what its shapes are like."""

import re

import numpy as np
import pandas as pd
import shapely

from epiclust.commands.init.vocabulary import words
from epiclust.table import SHAPES, Table

_DEGREES = {"longitude": r"(\w+ )?(lon|lng|longitude)|long|intptlon", "latitude": r"(\w+ )?(lat|latitude)|intptlat"}
_PLANE = {"x": r"(point )?x( ?coord\w*)?|easting", "y": r"(point )?y( ?coord\w*)?|northing"}
_POINT = re.compile(r"\s*(MULTI)?(POINT|POLYGON|LINESTRING)\b|.*\(\s*-?\d+\.\d+\s*,\s*-?\d+\.\d+\s*\)\s*$", re.DOTALL)
_CELLS_TO_TRY = 50


def degree_columns(frame: pd.DataFrame) -> dict[str, str]:
    """The settings that place the rows. Of several columns of points, that with the most places."""
    pair = _pair(frame, _DEGREES)
    if pair and frame[pair["latitude"]].abs().median() <= 90 and frame[pair["longitude"]].abs().median() <= 180:
        return pair
    points = point_columns(frame)
    return {"point": max(points, key=lambda name: frame[name].nunique())} if points else {}


def plane_columns(frame: pd.DataFrame) -> dict[str, str]:
    return _pair(frame, _PLANE)


def point_columns(frame: pd.DataFrame) -> list[str]:
    def holds_points(column: pd.Series) -> bool:
        cells = column.dropna().head(_CELLS_TO_TRY)
        return sum(bool(_POINT.match(cell)) for cell in cells) > len(cells) / 2

    return [name for name in frame if name != SHAPES and frame[name].dtype != np.float64 and holds_points(frame[name])]


def shapes_of(table: Table) -> np.ndarray:
    cells = table.frame[SHAPES].dropna().to_numpy(object) if SHAPES in table.frame else np.array([], object)
    shapes = shapely.from_wkb(cells, on_invalid="ignore")
    return shapes[~(shapely.is_missing(shapes) | shapely.is_empty(shapes))]


def dimension_of(table: Table) -> int:
    """2 for polygons, 1 for lines, and otherwise 0."""
    return int(shapely.get_dimensions(shapes_of(table)).max(initial=0))


def _pair(frame: pd.DataFrame, patterns: dict[str, str]) -> dict[str, str]:
    found = {
        axis: name
        for name in reversed(frame.select_dtypes(np.float64).columns)
        for axis, pattern in patterns.items()
        if re.fullmatch(pattern, words(name)) and frame[name].notna().any()
    }
    return {axis: found[axis] for axis in patterns} if len(found) == len(patterns) else {}
