import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Transformer
from support import built, cleaned, entry, planned, three_groups, write_squares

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


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y"])
def test_dated_cases_are_counted_from_a_config_and_again_as_new_rows(tmp_path, form):
    rng, table = np.random.default_rng(0), three_groups()
    write_squares(tmp_path / "squares.gpkg", table["id"])
    across, up = rng.uniform(0, 11, 200), rng.uniform(0, 9, 200)
    dates = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(730, size=200), "D"))
    cases = {"x": 440_000 + 1000 * across, "y": 4_630_000 + 1000 * up, "day": dates.dt.strftime(form)}
    pd.DataFrame(cases).rename_axis("id").to_csv(tmp_path / "cases.csv")
    points = {
        "path": "cases.csv",
        "points": {"x": "x", "y": "y", "crs": "EPSG:32616"},
        "summarise": {"cases": "count()", "of": {"of": "count()", "by": "year(day)"}},
    }
    rows = {"id": "id", "tables": ["table.csv", points], "geometry": {"path": "squares.gpkg"}}
    dataset = entry(tmp_path, path=None, rows="places", features=["cases", "of_2020"], **rows)
    square, inside = (10 * np.floor(up) + np.floor(across)).astype(int), across < 10
    counted = cleaned(tmp_path, dataset)[0]
    assert counted["cases"].tolist() == np.bincount(square[inside], minlength=90).tolist()
    assert counted["of_2020"].tolist() == np.bincount(square[inside & (dates.dt.year == 2020)], minlength=90).tolist()
    plan = planned(tmp_path, dataset, new_rows={"again": {"model": "d.main", **rows}})
    results, again = built(tmp_path, plan.reports["d"]), built(tmp_path, plan.assigned["again"])
    assert f"{(~inside).sum()} of the 200 points lie in no polygon" in (results / "report.html").read_text("utf-8")
    assert pd.read_csv(again / "assignments.csv")["main"].equals(pd.read_csv(results / "assignments.csv")["main"])
