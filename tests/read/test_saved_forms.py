"""A file as people save it gives the clean file's table, or a message that names the cause."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import cleaned, three_groups, write_squares

from epiclust.errors import InputError
from epiclust.read import archives, bulk, sheets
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
    "rows of labels": f"{HEADER}\nTown code,Name,Rate,Population\n,,per cent,persons\n{BODY}",
    "lines of dashes": f"{HEADER}\n--,----,---,---\n{BODY}------------\nProvisional\n",
    "long footer": TEXT + '"---"\n' + '"Query: all towns"\n"2019."\n"Caveats"\nSee the notes, page two\n' * 30,
    "blanks": CLEAN.to_csv(index=False, sep=" ", na_rep=".", float_format="%.10g").replace(" 0", "   0"),
    "a spare separator on some lines": TEXT.replace("56\n", "56,\n"),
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


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        ("id\tn\n1\t1.328\n2\t592\n", True),
        ("id,n\n1,1.328\n2,592\n3,908\n4,1.080\n5,731\n", True),
        ('id,n,x\n1,"1,2",0.5\n2,3,1.25\n', True),
        ('id,n\n1,"1,2"\n2,3.5\n', True),
        ("id,n\n1,1.328\n2,5\n3,12.125\n", False),
        ("id\tn\n1\t1.328\n2\t5.920\n", False),
        ("id\tn\tx\n1\t1.328\t0.5\n2\t592\t1\n", False),
    ],
)
def test_points_and_commas_that_contradict_their_neighbours(tmp_path, text, is_asked):
    assert ("`decimal:" in read(tmp_path, text).problems.get("n", "")) == is_asked


@pytest.fixture(params=["small", "bulk"])
def lines(request, monkeypatch):
    if request.param == "bulk":
        monkeypatch.setattr(bulk, "LARGE_BYTES", 0)
        monkeypatch.setattr(bulk, "_END_BYTES", 500)
        monkeypatch.setattr(bulk, "_PIECE_BYTES", 2000)
    return ["id,note,a,b,more", *(f"{row},ok,{row % 70}.5,{row % 5 + 1}," for row in range(2, 1001))]


@pytest.mark.parametrize(
    "changes",
    [
        {600: '600,"feels bad,1.5,2,', 640: "640,height 5'10\",1.5,2,"},
        {600: '600,"feels bad,1.5,2,', 601: '601,"fine",1.5,2,'},
        {600: '600,"feels bad,1.5,2,'},
        {1000: '1000,"feels bad,1.5,2,'},
        {600: "600,ok,1,200,3,"},
    ],
)
def test_a_line_that_would_spoil_the_rows_is_named(tmp_path, lines, changes):
    text = "".join(changes.get(number, line) + "\n" for number, line in enumerate(lines, 1))
    with pytest.raises(InputError, match=f"Line {min(changes):,} (opens a quote|has more cells)"):
        read(tmp_path, text)


@pytest.mark.parametrize("note", ['"two\nlines, with, three, commas"', "5'10\"", '"a ""word"", quoted"'])
def test_quotes_that_are_meant(tmp_path, lines, note):
    lines[600] = lines[600].replace("ok", note)
    table = read(tmp_path, "Title\n" + "\r\n".join(lines) + "\r\n\r\nSource: us\r\n")
    assert table.frame["id"].tolist() == list(map(str, range(2, 1001)))
    assert table.frame["a"].tolist() == [row % 70 + 0.5 for row in range(2, 1001)]


def test_a_late_letter_tells_the_encoding(tmp_path):
    text = "id,town\n" + "1,Springfield\n" * 100_000 + "2,Köln\n"
    assert read(tmp_path, text.encode("cp1252")).frame["town"].iloc[-1] == "Köln"


def test_qualtrics_labels_are_kept(tmp_path):
    imports = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in CLEAN)
    table = read(tmp_path, f"{HEADER}\nReply,Where?,How much?,2020\n{imports}\n{BODY}")
    assert_clean(table)
    assert table.labels == {"id": "Reply", "town": "Where?", "rate": "How much?", "people": "2020"}


FIXED = "".join(f"{row.id}{row.town:<10}{row.rate:6g}{row.people:7.0f}\n" for row in CLEAN.itertuples())
HEADERLESS = {
    "t.dat": (FIXED, {"id": (1, 5), "town": (6, 15), "rate": (16, 21), "people": (22, 28)}),
    "t.csv": (BODY, list(CLEAN)),
    "t.txt": (FORMS["blanks"].split("\n", 1)[1].replace(" 12.5", "\t\t12.5"), list(CLEAN)),
}


@pytest.mark.parametrize("name", HEADERLESS)
def test_files_without_a_header(tmp_path, name):
    text, columns = HEADERLESS[name]
    assert_clean(read(tmp_path, text, name, columns=columns))
    for keys in (["id"], []):
        with pytest.raises(InputError, match=r"no header.*`columns: \[.*fixed width"):
            read(tmp_path, text, name, keys=keys)


def test_a_gap_between_blanks_would_shift_its_row(tmp_path):
    with pytest.raises(InputError, match="Line 2 has 2 values between blanks, for 3 columns"):
        read(tmp_path, "1 5 6\n2   7\n3 8 9\n", "t.cas", columns=["id", "a", "b"])


@pytest.mark.parametrize(
    ("name", "columns", "rows", "total"),
    [
        ("new_mexico/nm.cas", ["id", "n", "year", "age", "sex"], 1175, 1175),
        ("humberside/NHumberside.cas", ["id", "n"], 191, 62),
    ],
)
def test_satscans_files(data_dir, name, columns, rows, total):
    frame = read(data_dir, None, name, columns=columns).frame
    assert (len(frame), frame["n"].sum()) == (rows, total)


def test_text_named_as_a_workbook(tmp_path):
    assert_clean(read(tmp_path, FORMS["tabs"], "t.xls"))
    with pytest.raises(InputError, match="web page"):
        read(tmp_path, CLEAN.to_html(), "t.xls")


def test_a_zip_in_deflate64(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", TEXT)
        archive.filelist[0].compress_type = 9
    with pytest.raises(InputError, match=r"Deflate64.*Unzip it"):
        read(tmp_path, None, "t.zip")


def test_the_features_pick_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        three_groups()[["id", "group"]].to_excel(book, sheet_name="Ranks", index=False)
        three_groups().to_excel(book, sheet_name="Measures", index=False)
    assert len(cleaned(tmp_path, {"path": "t.xlsx", "id": "id", "features": ["a", "b"]})[0]) == 90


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
