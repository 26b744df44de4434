import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Transformer

from epiclust.errors import InputError
from epiclust.prepare.coordinates import Placement
from epiclust.prepare.counting import polygon_ids
from epiclust.table import SHAPES, Table

RNG = np.random.default_rng(0)
WEST = 440_000 + 1000 * (np.arange(25) % 5)
SOUTH = 4_630_000 + 1000 * (np.arange(25) // 5)
IDS = [f"area {number:02}" for number in RNG.permutation(25)]
SQUARES = pd.DataFrame({"area": IDS, SHAPES: shapely.to_wkb(shapely.box(WEST, SOUTH, WEST + 1000, SOUTH + 1000))})
METRES = Placement(x="x", y="y", crs="EPSG:32616")


def holders(points, placement, squares=SQUARES):
    areas = Table(squares, "areas.gpkg", crs="EPSG:32616")
    return polygon_ids(Table(pd.DataFrame(points), "cases.csv"), placement, areas, Placement(id="area"))


def naive(x, y):
    inside = (x >= WEST) & (x <= WEST + 1000) & (y >= SOUTH) & (y <= SOUTH + 1000)
    return min(np.array(IDS)[inside], default="")


@pytest.mark.parametrize("order", [1, -1])
def test_each_point_counts_once_even_on_an_edge(order):
    x, y = np.array([[440_000], [4_630_000]]) + 500.0 * RNG.integers(-2, 13, (2, 500))
    x[0] = np.nan
    found = holders({"x": x, "y": y}, METRES, SQUARES[::order])
    expected = list(map(naive, x, y))
    assert found.ids.fillna("").tolist() == expected
    assert found.unplaced.tolist() == [True] + [False] * 499
    assert found.outside.tolist() == [False] + [not name for name in expected[1:]]


def test_points_in_another_system():
    x, y = np.array([[440_000], [4_630_000]]) + RNG.uniform(-500, 5500, (2, 500))
    longitude, latitude = Transformer.from_crs(32616, 4326, always_xy=True).transform(x, y)
    cells = [f"({north}, {east})" for east, north in zip(longitude, latitude, strict=True)]
    assert holders({"at": cells}, Placement(point="at")).ids.fillna("").tolist() == list(map(naive, x, y))


def test_points_that_miss_every_polygon_are_refused():
    with pytest.raises(InputError, match=r"No point of 'cases\.csv'"):
        holders({"x": [500_000.0], "y": [4_630_000.0]}, METRES)
