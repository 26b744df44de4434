import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod, Transformer
from support import cleaned, entry, results_of, three_groups, write_squares

from epiclust.errors import InputError
from epiclust.report.geopackage import write_shapes

RNG = np.random.default_rng(0)
HOMES = three_groups().assign(lon=RNG.uniform(-87.8, -87.6, 90), lat=RNG.uniform(41.7, 42, 90))
DEGREES = {"longitude": "lon", "latitude": "lat"}


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3435", "EPSG:3857", "EPSG:26916"])
def test_distances_are_metres_in_any_system(tmp_path, crs):
    source = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(-87.7, 41.9)
    write_shapes(
        tmp_path / "works.gpkg",
        "works",
        pd.DataFrame({"kind": ["a", "b"]}),
        shapely.points([source, np.add(source, 0.1)]),
        crs,
    )
    layers = {"works": {"path": "works.gpkg", "where": 'kind == "a"'}}
    features, _ = cleaned(
        tmp_path,
        entry(
            tmp_path,
            HOMES,
            geometry=DEGREES,
            layers=layers,
            variables={"d": 'distance_to("works")'},
            features=["d"],
        ),
    )
    geodesic = Geod(ellps="WGS84").inv(HOMES["lon"], HOMES["lat"], [-87.7] * 90, [41.9] * 90)[2]
    np.testing.assert_allclose(features["d"], geodesic, rtol=1e-3, atol=2)


def test_no_coordinate_system_is_refused_until_a_scale_is_given(tmp_path):
    write_squares(tmp_path / "s.shp", HOMES["id"], crs=None)
    settings = {"variables": {"east": "easting()"}, "features": ["east"]}
    with pytest.raises(InputError, match=r"'s.shp' has no coordinate system.*`metres_per_unit`"):
        cleaned(tmp_path, entry(tmp_path, geometry="s.shp", **settings))
    features, _ = cleaned(tmp_path, entry(tmp_path, geometry={"path": "s.shp", "metres_per_unit": 2}, **settings))
    assert features["east"].diff().iloc[1] == 2000


@pytest.mark.parametrize("shift", [0, -20])
def test_swapped_longitude_and_latitude(tmp_path, shift):
    swapped = HOMES.assign(lon=HOMES["lat"], lat=HOMES["lon"] + shift)
    with pytest.raises(InputError, match=r"column 'lon'.*swapped"):
        cleaned(tmp_path, entry(tmp_path, swapped, geometry=DEGREES, variables={"a": "easting()"}))


@pytest.mark.parametrize("kind", ["polygons", "lines"])
def test_invalid_and_missing_shapes_are_reported_and_mapped(tmp_path, kind):
    import geopandas

    west = 440_000 + 1000.0 * np.arange(90)
    shapes = shapely.box(west, 4_630_000, west + 1000, 4_640_000)
    shapes[0] = shapely.Polygon(shapely.get_coordinates(shapes[0])[[0, 2, 1, 3]])
    shapes = shapes if kind == "polygons" else shapely.boundary(shapes)
    shapes[1] = None
    write_shapes(tmp_path / "s.gpkg", "s", HOMES[["id"]], shapes, "EPSG:32616")
    results = results_of(tmp_path, entry(tmp_path, geometry="s.gpkg", rows="places", filters=["id != 7310014"]))
    report = (results / "report.html").read_text(encoding="utf-8")
    assert ("1 invalid shapes were repaired" in report) == (kind == "polygons")
    assert "clustered but not mapped: 1." in report
    mapped = geopandas.read_file(results / "clusters.gpkg")
    assert mapped["id"].tolist() == HOMES["id"].tolist()
    assert mapped["main"].isna().tolist() == [row == 2 for row in range(90)]
    assert mapped.is_valid.sum() == 89


def test_a_map_without_outliers(tmp_path):
    write_squares(tmp_path / "s.gpkg", HOMES["id"])
    dataset = entry(tmp_path, geometry="s.gpkg", rows="places", layers={"edge": "s.gpkg"})
    dataset |= {"analyses": {"main": {"k": 3, "fence": 99}}, "evidence": dataset["evidence"] | {"spatial_nulls": 5}}
    results = results_of(tmp_path, dataset)
    assert pd.read_csv(results / "field_visits.csv").empty
    assert (results / "figures/main.map_clusters.png").exists()
