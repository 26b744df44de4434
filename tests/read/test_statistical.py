"""SAS, SPSS, Stata and R files."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from rdata.conversion import convert_python_to_r_data
from rdata.unparser import unparse_file

from epiclust.errors import InputError
from epiclust.read.r_files import read_r
from epiclust.read.statistical import read_statistical

PEOPLE = pd.DataFrame({"id": [1.0, 2, 3], "region": [1.0, 2, 9], "children": [0.0, 1, 2], "bmi": [21.3, 99.9, np.nan]})
REGIONS = {"region": {1: "North", 2: "South", 9: "Refused"}}


def read(path, *dataset):
    return read_statistical(path, path.suffix, None, *dataset)


@pytest.mark.parametrize(("name", "write"), [("t.sav", pyreadstat.write_sav), ("t.dta", pyreadstat.write_dta)])
def test_labels_are_kept(tmp_path, name, write):
    write(PEOPLE, tmp_path / name, column_labels={"bmi": "Body mass"}, variable_value_labels=REGIONS)
    table = read(tmp_path / name)
    assert table.labels == {"bmi": "Body mass"}
    assert table.value_labels == {"region": {"1": "North", "2": "South", "9": "Refused"}}


@pytest.mark.parametrize(("marked", "nominal"), [(["region", "children"], ["region"]), (list(PEOPLE), [])])
def test_nominal_is_believed_only_where_it_is_no_default(tmp_path, marked, nominal):
    pyreadstat.write_sav(
        PEOPLE,
        tmp_path / "t.sav",
        variable_value_labels=REGIONS,
        variable_measure=dict.fromkeys(marked, "nominal"),
        missing_ranges={"region": [9]},
    )
    table = read(tmp_path / "t.sav")
    assert table.nominal == nominal
    assert table.frame["region"].isna().tolist() == [False, False, True]


def test_single_precision_reads_as_it_was_typed(tmp_path):
    PEOPLE.astype(np.float32).to_stata(tmp_path / "t.dta", write_index=False)
    pd.testing.assert_frame_equal(read(tmp_path / "t.dta").frame, PEOPLE, check_exact=True)


def test_a_date_out_of_range_spoils_only_its_column(tmp_path):
    dated = PEOPLE.assign(seen=[1.37e10, 1e13, 1.37e10], born=86_400.0 * np.array([1, 2, 150_000]))
    pyreadstat.write_sav(dated, tmp_path / "t.sav", variable_format={"seen": "DATETIME20", "born": "DATE11"})
    table = read(tmp_path / "t.sav")
    assert list(table.problems) == ["seen"]
    assert str(table.frame["born"][0]) == "1582-10-15"
    pd.testing.assert_frame_equal(table.frame[list(PEOPLE)], PEOPLE)


def test_portable_spss(tmp_path):
    pyreadstat.write_por(PEOPLE, tmp_path / "t.por")
    np.testing.assert_allclose(read(tmp_path / "t.por").frame, PEOPLE)


@pytest.mark.parametrize("version", [5, 8])
def test_an_xpt_of_two_datasets(tmp_path, version):
    parts = {"PEOPLE": PEOPLE, "VISITS": pd.DataFrame({"visit": np.arange(40.0)})}
    for name, part in parts.items():
        pyreadstat.write_xport(part, tmp_path / name, table_name=name, file_format_version=version)
    (tmp_path / "t.xpt").write_bytes((tmp_path / "PEOPLE").read_bytes() + (tmp_path / "VISITS").read_bytes()[240:])
    with pytest.raises(InputError, match=r"'PEOPLE', 'VISITS'.*`sheet`"):
        read(tmp_path / "t.xpt")
    for name, part in parts.items():
        pd.testing.assert_frame_equal(read(tmp_path / "t.xpt", name.lower()).frame, part)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(("town", "label"), [("Doña Ana", "Child’s lead, µg"), ("San José", "Lead")])
def test_text_in_an_xpt(tmp_path, encoding, town, label):
    path = tmp_path / "t.xpt"
    pyreadstat.write_xport(pd.DataFrame({"town": ["T" * 20]}), path, column_labels=["L" * 20], file_format_version=5)
    content = path.read_bytes().replace(b"T" * 20, town.encode(encoding).ljust(20))
    path.write_bytes(content.replace(b"L" * 20, label.encode(encoding).ljust(20)))
    table = read(path)
    assert (table.frame["town"][0], table.labels["town"]) == (town, label)


def test_an_r_data_frame_keeps_its_factors_and_gaps(tmp_path):
    frame = PEOPLE.assign(
        sex=pd.Categorical(["woman", None, "man"], ["woman", "man"]),
        visits=pd.array([1, None, 3], "Int32"),
        town=pd.array(["Doña Ana", None, "NA"], "string[python]"),
    )
    rdata.write_rds(tmp_path / "t.rds", frame.set_axis(pd.RangeIndex(1, 4)))
    table = read_r(tmp_path / "t.rds", None, None)
    pd.testing.assert_frame_equal(table.frame, frame.astype({"sex": "str", "visits": float, "town": "str"}))
    assert table.nominal == ["sex"]


def test_an_r_workspace(tmp_path):
    rdata.write_rda(tmp_path / "t.rda", {"people": PEOPLE, "seed": np.array([1.0]), "few": PEOPLE[:2]})
    assert len(read_r(tmp_path / "t.rda", "few", None).frame) == 2
    with pytest.raises(InputError, match=r"'people', 'few'\. Name one"):
        read_r(tmp_path / "t.rda", None, None)
    rdata.write_rds(tmp_path / "t.rds", np.array([1.0]))
    with pytest.raises(InputError, match="no data frame"):
        read_r(tmp_path / "t.rds", None, None)


def test_r_dates_and_the_labels_of_haven(tmp_path):
    def attributes(**values):
        return convert_python_to_r_data(
            {name: np.array(value) for name, value in values.items()}, file_type="rda"
        ).object

    content = convert_python_to_r_data(pd.DataFrame({"seen": [0.0, 366], "health": [1.0, 9]}))
    seen, health = content.object.value
    seen.attributes = attributes(**{"class": ["Date"]})
    health.attributes = attributes(labels=[1.0, 9], label=["General health"], na_values=[9.0])
    codes = health.attributes.value[0]
    codes.attributes = attributes(names=["Good", "Refused"])
    for changed in (seen, health, codes):
        changed.info.attributes = True
    unparse_file(tmp_path / "t.rds", content)
    table = read_r(tmp_path / "t.rds", None, None)
    assert table.frame["seen"].astype(str).tolist() == ["1970-01-01", "1971-01-02"]
    assert table.frame["health"].isna().tolist() == [False, True]
    assert table.labels == {"health": "General health"}
    assert table.value_labels == {"health": {"1": "Good", "9": "Refused"}}
