"""A file as people save it gives the clean file's table, or a message that names the cause."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import write_squares

from epiclust.errors import InputError
from epiclust.read import archives, sheets
from epiclust.read.tables import Reading, read_table

CLEAN = pd.DataFrame(
    {
        "id": ["01001", "01003", "01005", "01007", "01009", "01011"],
        "town": ["Añasco", "Besançon", "Köln", "São Paulo", "Zürich", "Orléans"],
        "rate": [12.5, 0.0, 7.25, np.nan, -3.5, 0.125],
        "people": [1234.0, 56.0, 1200300.0, 999.0, 10000.0, 8.0],
    }
)
TEXT = CLEAN.to_csv(index=False, float_format="%.10g")
HEADER, BODY = TEXT.split("\n", 1)
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",", float_format="%.10g")


def spelled(column, spell, **options):
    return CLEAN.assign(**{column: CLEAN[column].map(spell, na_action="ignore")}).to_csv(
        index=False, float_format="%.10g", **options
    )


FORMS = {
    "clean": TEXT,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "separator hint": "sep=;\n" + EUROPEAN,
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "Windows-1252": TEXT.encode("cp1252"),
    "UTF-16": TEXT.replace(",", "\t").encode("utf-16"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "title rows": "Lead, by town; 2020\nExported for you,,,\n\n" + TEXT,
    "row of labels": f"{HEADER}\nTown code,Name,Rate (%),Population\n{BODY}",
    "row of labels, blank over the id": f"{HEADER}\n,,Rate (%),Population\n{BODY}",
    "blank rows": TEXT.replace("\n01005", "\n\n,,,\n01005") + "\n\n",
    "footer": TEXT + "\nSource: the health department\nNote: provisional, subject to change\n",
    "total row": TEXT + "Total,,16.375,1212597\n",
    "stray spaces": TEXT.replace(",", " , "),
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "empty first column": "," + TEXT.replace("\n", "\n,"),
    "all quoted": CLEAN.to_csv(index=False, quoting=1, float_format="%.10g"),
    "capitals": f"{HEADER.upper()}\n{BODY}",
    "thousands commas": spelled("people", "{:,.0f}".format),
    "thousands spaces": spelled("people", lambda value: f"{value:,.0f}".replace(",", "\u00a0")),
    "thousands points": spelled("people", lambda value: f"{value:,.0f}".replace(",", "."), sep=";", decimal=","),
    "percent signs": spelled("rate", "{}%".format),
    "currency": spelled("people", "${:,.2f}".format),
    "typographic minus": TEXT.replace("-", "−"),
    **{f"gap as {gap}": TEXT.replace(",,", f",{gap},") for gap in ("NA", "n/a", ".", "NaN", "#N/A", "NULL")},
}


def read(folder, content, name="table.csv", **options):
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(folder / name, Reading(name, **{"keys": ["id"]} | options))


def assert_clean(table):
    pd.testing.assert_frame_equal(table.frame.rename(columns=str.lower), CLEAN)
    assert not table.problems


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form):
    assert_clean(read(tmp_path, FORMS[form]))


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed(tmp_path, suffix, module):
    assert_clean(read(tmp_path, module.compress(TEXT.encode()), f"données de santé.csv{suffix}"))


WRITERS = {
    "xlsx": lambda path: CLEAN.to_excel(path, index=False, startrow=2),
    "parquet": CLEAN.to_parquet,
    "sav": lambda path: pyreadstat.write_sav(CLEAN, path),
    "dta": lambda path: pyreadstat.write_dta(CLEAN, path),
    "xpt": lambda path: pyreadstat.write_xport(CLEAN, path, file_format_version=5),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats(tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"t.{suffix}")
    assert_clean(read(tmp_path, None, f"t.{suffix}", encoding="utf-8" if suffix == "xpt" else None))


def test_the_declared_columns_pick_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"column": CLEAN.columns, "meaning": "see the report"}).to_excel(
            book, sheet_name="Notes", index=False
        )
        CLEAN.to_excel(book, sheet_name="2020", index=False)
    assert_clean(read(tmp_path, None, "t.xlsx"))
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a") as book:
        CLEAN.head(3).to_excel(book, sheet_name="2021", index=False)
    with pytest.raises(InputError, match=r"'2020', '2021'.*`sheet`"):
        read(tmp_path, None, "t.xlsx")
    assert len(read(tmp_path, None, "t.xlsx", sheet="2021").frame) == 3


@pytest.mark.parametrize("text", ['id,n\n1,"1,234"\n2,56\n', "id;n\n1;1.234\n2;56\n"])
def test_a_number_that_could_be_either_is_asked_about(tmp_path, text):
    assert "decimal" in read(tmp_path, text).problems["n"]
    assert {read(tmp_path, text, decimal=mark).frame["n"][0] for mark in ".,"} == {1.234, 1234}


@pytest.mark.parametrize("row", ["A1,<5,<5", "A1,refused,unknown", "A1,*,"])
def test_an_odd_first_or_last_row_is_still_a_row(tmp_path, row):
    others = "A2,6,7\nA3,8,9\nA4,1,2\n"
    for text in (f"id,a,b\n{row}\n{others}", f"id,a,b\n{others}{row}\n"):
        assert len(read(tmp_path, text).frame) == 4


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        ("id,a\n", "t.csv", "no rows"),
        ("idd,a\n1,2\n", "t.csv", "nearest valid name is 'idd'"),
        ("id,a\n1,2\n2,3,4\n", "t.csv", "more cells"),
        ("id,a\n4.2101E+10,2\n", "t.csv", "rounded the ids"),
        (bytes(range(256)) * 9, "t.csv", "not text"),
        ("id,a\n1,2\n", "t.docx", "format"),
        *(
            (b"not what it says" * 5, f"t.{end}", "again")
            for end in ("xlsx", "zip", "csv.gz", "xpt", "sav", "sas7bdat", "gpkg", "parquet")
        ),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unusable_files_are_named(tmp_path, content, name, message):
    with pytest.raises(InputError, match=f"File '{name}'.*{message}"):
        read(tmp_path, content, name)


@pytest.mark.parametrize(
    "damage", [lambda raw: raw[:-100], lambda raw: raw[:-800], lambda raw: raw.replace(b"\n", b"\r\n")]
)
def test_damaged_xpt(tmp_path, damage):
    values = np.random.default_rng(0).random((500, 7))
    pyreadstat.write_xport(pd.DataFrame(values, columns=["id", *"abcdef"]), tmp_path / "t.xpt", file_format_version=5)
    with pytest.raises(InputError, match="cut short, or its line ends"):
        read(tmp_path, damage((tmp_path / "t.xpt").read_bytes()), "t.xpt")


def test_shapefiles_zipped_and_incomplete(tmp_path):
    write_squares(tmp_path / "s.shp", CLEAN["id"])
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        for part in tmp_path.glob("s.[sdpc]*"):
            archive.write(part, f"folder/{part.name}")
    table = read(tmp_path, None, "s.zip")
    assert table.frame["id"].tolist() == CLEAN["id"].tolist()
    assert table.crs == "EPSG:32616"
    (tmp_path / "s.dbf").unlink()
    with pytest.raises(InputError, match=r"no s\.dbf"):
        read(tmp_path, None, "s.shp")


def test_a_zip_writes_only_inside_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("../escaped.csv", TEXT)
    (tmp_path / "scratch").mkdir()
    archives.unpack(tmp_path / "t.zip", "t.zip", None, {".csv"}, tmp_path / "scratch")
    assert [path.parent.name for path in tmp_path.rglob("escaped.csv")] == ["scratch"]


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="rows; the limit is 5"):
        read(tmp_path, TEXT)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked"):
        read(tmp_path, gzip.compress(b"0" * 2000), "t.csv.gz")


def test_nhanes_values_have_the_published_counts(data_dir):
    codebook = pd.read_csv(data_dir / "nhanes" / "codebook.csv", dtype={"code": str})
    codes = codebook.assign(code=pd.to_numeric(codebook["code"], errors="coerce")).dropna(subset="code")
    checked = 0
    for name, published in codes.groupby("table"):
        if (path := data_dir / "nhanes" / f"{name}.xpt").exists():
            frame = read_table(path, Reading(path.name, ["SEQN"])).frame.rename(columns=str.upper)
            counts = [(frame[row.variable.upper()] == row.code).sum() for row in published.itertuples()]
            assert counts == published["count"].tolist(), name
            checked += len(counts)
    assert checked > 4500
