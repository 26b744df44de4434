import numpy as np
import pytest
from pyproj import Transformer
from support import entry, results_of, three_groups, write_squares

SERVER = "https://tiles.invalid/"


def test_a_place_lies_on_its_own_spot_of_its_tile(tmp_path, browse):
    table = three_groups()
    write_squares(tmp_path / "areas.gpkg", table["id"])
    dataset = entry(tmp_path, table, rows="places", geometry="areas.gpkg", tiles=SERVER + "{z}/{x}/{y}")
    page = browse(results_of(tmp_path, dataset) / "report.html", mocked=SERVER)
    row = page.evaluate(
        "title => JSON.parse(document.getElementById('map-data').textContent).titles.indexOf(title)",
        f"id {table['id'][0]}",
    )
    place, tile = page.locator(f"#map [data-row='{row}']").bounding_box(), page.locator("#map image").first
    (zoom, *corner), box = map(int, tile.get_attribute("href").split("/")[-3:]), tile.bounding_box()
    drawn = [
        (place[axis] + place[side] / 2 - box[axis]) / box[side] for axis, side in (("x", "width"), ("y", "height"))
    ]
    longitude, latitude = Transformer.from_crs(32616, 4326, always_xy=True).transform(440_500, 4_630_500)
    expected = 2**zoom * np.array([longitude + 180, 180 - np.degrees(np.arcsinh(np.tan(np.radians(latitude))))]) / 360
    assert np.add(corner, drawn) == pytest.approx(expected, abs=0.01)
