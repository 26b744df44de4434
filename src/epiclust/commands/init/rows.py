"""Whether rows are plainly areas. Saying so turns the privacy rules off, so any doubt makes them people."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from epiclust.commands.init.coordinates import shapes_of
from epiclust.commands.init.keys import is_whole
from epiclust.commands.init.vocabulary import AREA, PERSON, POSTAL, is_called, mentions
from epiclust.table import Table

_PERSONAL = r"dob|date of birth|birth ?date|(first|last|given|family) name|surname|e ?mail|parcel|apn|mrn|seqn"
_OF_ONE_BODY = r"sex|gender|riagendr|(fe)?male|bmi|[sd]bp|height|weight|diagnosis|household|(street )?address"
_AGE = r"age( (in )?(years|yrs|months|at \w+))?|ridageyr"
# Five hectares: larger than a home's plot, and smaller than a tract in Manhattan.
_SMALLEST_SQUARE_METRES = 50_000
_METRES_PER_DEGREE = 111_000
_SHAPES_TO_TRY = 200
# Simplified outlines leave slivers, and some areas are islands.
_MOST_OVERLAP = 0.02
_LEAST_MEETING = 0.8


def personal_column(frame: pd.DataFrame) -> str | None:
    """A column that only a table of people would have."""

    def is_personal(name: str) -> bool:
        column = frame[name]
        if is_called(name, "(fe)?male"):
            return column.nunique() <= 2
        if is_called(name, _AGE):
            return is_whole(column) or column.dtype != np.float64 or column.max() - column.min() > 45
        return is_called(name, f"{PERSON}|{_OF_ONE_BODY}") or mentions(name, _PERSONAL)

    return next(filter(is_personal, frame.columns), None)


def why_places(frame: pd.DataFrame, key: str | None, shapes: Table | None, has_counts: bool) -> str | None:
    """The evidence, if there is enough. `shapes` match the rows one to one."""
    if personal_column(frame):
        return None
    if shapes and divide_a_region(shapes):
        return "each row has one of a map's areas"
    if key and has_counts and is_called(key, f"{AREA}|{POSTAL}|area|place|town|city"):
        return f"each {key} has counts and their denominator"
    # A postcode is not enough, since in a small study every patient may have one of their own.
    return f"there is one row for each {key}" if key and is_called(key, AREA) else None


def divide_a_region(table: Table) -> bool:
    """Areas are large, and meet without overlapping. Plots are small or apart, and buffers are apart or overlap."""
    shapes = shapes_of(table)
    shapes = shapes[shapely.get_dimensions(shapes) == 2]
    if not len(shapes) or (table.crs and _median_square_metres(shapes, table.crs) < _SMALLEST_SQUARE_METRES):
        return False
    tried = np.arange(0, len(shapes), len(shapes) // _SHAPES_TO_TRY + 1)
    own, other = shapely.STRtree(shapes).query(shapes[tried], predicate="intersects")
    own, other = own[tried[own] != other], other[tried[own] != other]
    first, second = shapely.make_valid(shapes[tried][own]), shapely.make_valid(shapes[other])
    overlaps = np.bincount(own, shapely.area(shapely.intersection(first, second)), len(tried))
    meeting = np.isin(np.arange(len(tried)), own) & (overlaps < _MOST_OVERLAP * shapely.area(shapes[tried]))
    return bool(meeting.mean() > _LEAST_MEETING)


def _median_square_metres(shapes: np.ndarray, crs: str) -> float:
    system, area = CRS(crs), float(np.median(shapely.area(shapes)))
    if system.is_geographic:
        latitude = np.median(shapely.bounds(shapes)[:, 1])
        return area * _METRES_PER_DEGREE**2 * float(np.cos(np.radians(latitude)))
    return area * system.axis_info[0].unit_conversion_factor ** 2
