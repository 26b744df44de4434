import json
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import pytest
import shapely

from epiclust.errors import InputError
from epiclust.prepare.ids import match_ids
from epiclust.read.geodata import read_geodata
from epiclust.read.tables import Reading, read_table
from epiclust.table import SHAPES

POINTS = shapely.to_wkb(shapely.points([[0, 0], [1, 1]]))


def written(path, columns, shapes=POINTS, **options):
    table = pa.table(columns | {"geometry": shapes})
    pyogrio.write_arrow(table, path, geometry_name="geometry", geometry_type="Unknown", crs="EPSG:4326", **options)
    return path


def read(path, *keys):
    return read_table(path, Reading(path.name, keys)).frame


def as_json(folder, content):
    (folder / "t.json").write_text(json.dumps(content))
    return folder / "t.json"


def features(ids, **more):
    point = {"type": "Point", "coordinates": [0, 0]}
    listed = [{"type": "Feature", "id": one, "properties": {"a": 1}, "geometry": point} for one in ids]
    return {"type": "FeatureCollection", "features": listed, **more}


@pytest.mark.parametrize(
    "rows",
    [
        [["GEOID", "income"], ["01001", "40264"], ["01003", None]],
        [{"GEOID": "01001", "income": 40264}, {"GEOID": "01003"}],
    ],
)
def test_a_json_list_of_rows(tmp_path, rows):
    expected = pd.DataFrame({"GEOID": ["01001", "01003"], "income": [40264, np.nan]})
    pd.testing.assert_frame_equal(read(as_json(tmp_path, rows), "GEOID"), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([["a", "b"], [1]], "rows of one length"),
        ({"data": [1, 2]}, "neither whole GeoJSON nor a list of rows"),
        (features([1], properties={"exceededTransferLimit": True}), "only the first of its features"),
    ],
)
def test_json_that_is_no_whole_table(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(as_json(tmp_path, content))


@pytest.mark.parametrize("encoding", ["latin1", "utf-8"])
@pytest.mark.parametrize(("column", "name"), [("name", "Doña Ana"), ("año", "Luna")])
def test_a_shapefile_that_states_no_encoding(tmp_path, encoding, column, name):
    path = written(tmp_path / "s.shp", {column: [name, "Otero"]}, encoding=encoding)
    path.with_suffix(".cpg").unlink()
    assert read(path)[column].tolist() == [name, "Otero"]


def test_curves_and_single_precision(tmp_path):
    circle = struct.pack("<BIIBII10d", 1, 10, 1, 1, 8, 5, 0, 0, 1, 1, 2, 0, 1, -1, 0, 0)
    path = written(tmp_path / "s.gpkg", {"rate": np.float32([99.9, 0.1])}, [None, circle])
    frame = read(path)
    assert shapely.from_wkb(frame[SHAPES][1]).area == pytest.approx(np.pi, rel=0.01)
    assert frame["rate"].tolist() == [99.9, 0.1]


@pytest.mark.parametrize("ids", [[1001, 1003], ["01001", "01003"], [1, 2], [5, 5]])
def test_the_feature_id_of_geojson(tmp_path, ids):
    assert read(as_json(tmp_path, features(ids)), "id")["id"].tolist() == list(map(str, ids))


def test_row_numbers_are_ids_only_where_the_file_has_them_and_they_are_asked_for(tmp_path):
    assert read_geodata(as_json(tmp_path, features([0, 1])), None, None, ["id"]).frame["id"].tolist() == [0, 1]
    assert "id" not in read_geodata(as_json(tmp_path, features([None, None])), None, None, ["id"]).frame
    path = written(tmp_path / "s.gpkg", {"a": [1, 2]})
    assert read_geodata(path, None, None, ["FID"]).frame["fid"].tolist() == [1, 2]
    assert "fid" not in read(path)


def test_the_primary_key_of_a_geopackage(tmp_path):
    path = written(tmp_path / "s.gpkg", {"GEOID": [1001, 1003]}, layer_options={"FID": "GEOID"})
    assert read(path, "GEOID")["GEOID"].tolist() == ["1001", "1003"]


@pytest.mark.parametrize(
    ("wanted", "offered", "rows"),
    [
        (["1400000US01001020100", "1400000US01001020200"], ["1001020200", "01001020100"], [1, 0]),
        (["01001", "01003"], ["0100000US", "0400000US01", "05000US01003"], [-1, 2]),
        (["8600000US01001", "0500000US01002"], ["860Z200US01002", "860Z200US01001"], [1, -1]),
    ],
)
def test_the_prefix_of_census_ids(wanted, offered, rows):
    assert match_ids(pd.Series(wanted), pd.Series(offered), "f").tolist() == rows
