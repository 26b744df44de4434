import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod, Transformer
from support import artifact, cleaned, entry, preparing, results_of, three_groups, write_squares

from epiclust.cli import main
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


def metres_to(longitude, latitude):
    return Geod(ellps="WGS84").inv(HOMES["lon"], HOMES["lat"], [longitude] * 90, [latitude] * 90)[2]


def distances(folder, table, geometry, sources="name,lon,lat\nworks,-87.7,41.9\n", layer=DEGREES):
    (folder / "works.csv").write_text(sources)
    layers = {"works": {"path": "works.csv", **layer}}
    variables = {"d": 'distance_to("works")'}
    return entry(folder, table, geometry=geometry, layers=layers, variables=variables, features=["d"])


def with_points(pattern):
    return HOMES.assign(home=[pattern.format(**row) for row in HOMES.to_dict("records")])


@pytest.mark.parametrize(
    ("pattern", "geometry"),
    [
        ("POINT ({lon} {lat})", {"point": "home"}),
        ("POINT({lon} {lat})", {"longitude": "home", "latitude": "home"}),
        ("  ({lat}, {lon})", {"point": "home"}),
        ("+{lat},{lon}", {"point": "home"}),
        ("12 Elm St (rear)\nChicago, IL\n({lat}, {lon})", {"point": "home"}),
    ],
)
def test_a_point_in_one_column(tmp_path, pattern, geometry):
    table = with_points(pattern)
    table.loc[[0, 1], "home"] = [None, "12 Elm St"]
    features, _ = cleaned(tmp_path, distances(tmp_path, table, geometry))
    np.testing.assert_allclose(features["d"], metres_to(-87.7, 41.9)[2:], rtol=1e-3)


@pytest.mark.parametrize(("pattern", "message"), [("[{lon}, {lat}]", "is not a point"), ("({lon}, {lat})", "swapped")])
def test_a_column_of_doubtful_points(tmp_path, pattern, message):
    with pytest.raises(InputError, match=f"column 'home'.*{message}"):
        cleaned(tmp_path, distances(tmp_path, with_points(pattern), {"point": "home"}))


def test_a_saved_model_places_new_rows_by_their_point(tmp_path, monkeypatch):
    results = results_of(tmp_path, distances(tmp_path, with_points("({lat}, {lon})"), {"point": "home"}))
    monkeypatch.chdir(tmp_path)
    assert main(["assign", str(results / "models/main.npz"), "table.csv", "--output", "new"]) == 0
    assert pd.read_csv("new/assignments.csv")["main"].equals(pd.read_csv(results / "assignments.csv")["main"])


@pytest.mark.parametrize(
    ("sources", "layer"),
    [
        ("name,lon,lat\nworks,-87.7,41.9\nlost,,\nshut,-87.6,41.8\n", DEGREES | {"where": 'name != "shut"'}),
        ("name,at\nworks,POINT (-87.7 41.9)\n", {"point": "at"}),
        ("name,e,n\nworks,441935.3,4638910.3\n", {"x": "e", "y": "n", "crs": "EPSG:32616"}),
        ('name,at\nworks,"(441935.3, 4638910.3)"\n', {"point": "at", "crs": "EPSG:32616"}),
    ],
)
def test_a_layer_of_sources_as_a_table(tmp_path, sources, layer):
    features, _ = cleaned(tmp_path, distances(tmp_path, HOMES, DEGREES, sources, layer))
    np.testing.assert_allclose(features["d"], metres_to(-87.7, 41.9), rtol=1e-3, atol=2)


def test_coordinates_in_a_table_of_their_own(tmp_path):
    HOMES[:0:-1].to_csv(tmp_path / "homes.csv", index=False)
    features, _ = cleaned(tmp_path, distances(tmp_path, three_groups(), {"path": "homes.csv", **DEGREES}))
    np.testing.assert_allclose(features["d"], metres_to(-87.7, 41.9)[1:], rtol=1e-3)


def test_a_json_list_is_a_table_without_places(tmp_path):
    HOMES.to_json(tmp_path / "rows.json", orient="records")
    features, _ = cleaned(tmp_path, entry(tmp_path, path="rows.json"))
    assert preparing(tmp_path, entry(tmp_path, path="rows.json")).locate is None
    assert features["a"].tolist() == HOMES["a"].tolist()


def eastings(folder, true, declared, change=lambda x, y: (x, y)):
    x, y = change(*Transformer.from_crs(4326, true, always_xy=True).transform(HOMES["lon"], HOMES["lat"]))
    geometry = {"x": "x", "y": "y", "crs": f"EPSG:{declared}"}
    return cleaned(folder, entry(folder, HOMES.assign(x=x, y=y), geometry=geometry, variables={"a": "easting()"}))[0]


@pytest.mark.parametrize(
    ("true", "declared", "change", "message"),
    [
        (4326, 3435, lambda x, y: (x, y), "look like degrees"),
        (4326, 3857, lambda x, y: (x, y), "look like degrees"),
        (3435, 4326, lambda x, y: (x, y), "not degrees"),
        (3435, 26971, lambda x, y: (x, y), "feet and metres"),
        (26971, 3435, lambda x, y: (x, y), "feet and metres"),
        (32616, 32616, lambda x, y: (y, x), "swapped"),
        (32616, 32616, lambda x, y: (x / 1000, y / 1000), "kilometres"),
    ],
)
def test_coordinates_that_do_not_fit_their_system(tmp_path, true, declared, change, message):
    with pytest.raises(InputError, match=f"column 'x'.*{message}"):
        eastings(tmp_path, true, declared, change)


@pytest.mark.parametrize("crs", [3435, 3857, 5070, 32614])
def test_a_system_may_be_used_beyond_its_own_zone(tmp_path, crs):
    expected = Transformer.from_crs(4326, 32616, always_xy=True).transform(HOMES["lon"], HOMES["lat"])[0]
    np.testing.assert_allclose(eastings(tmp_path, crs, crs)["a"], expected, atol=3)


def test_rows_without_shapes_and_shapes_without_rows_are_listed(tmp_path):
    shapes = shapely.box(np.arange(90), 0, np.arange(90) + 1, 1)
    shapes[0] = None
    write_shapes(tmp_path / "s.gpkg", "s", pd.DataFrame({"id": [*HOMES["id"][2:], "a", "b"]}), shapes, None)
    dataset = entry(tmp_path, geometry={"path": "s.gpkg", "metres_per_unit": 1})
    unmatched = artifact(tmp_path, preparing(tmp_path, dataset).locate).unmatched
    assert unmatched.groupby("problem")["id"].agg(list).to_dict() == {
        "not in this file": HOMES["id"][:2].tolist(),
        "without a place in this file": [HOMES["id"][2]],
        "only in this file": ["a", "b"],
    }
    assert set(unmatched["file"]) == {"s.gpkg"}
