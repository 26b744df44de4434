import zipfile

import docx
import pytest
from support import entry, results_of, three_groups

from epiclust.report.word import WordFile

pytestmark = pytest.mark.xdist_group("manuscript")
ODD = "</w:t> & <b>{x}</b>"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manuscript")
    table = three_groups().assign(job=["astronaut"] * 2 + ["clerk", "nurse"] * 44)
    return results_of(folder, entry(folder, table, title=ODD + "\x0b", cross_tables=["job"]))


def lines_of(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_the_manuscript_has_the_results_as_word_tables_and_figures_that_fit(results):
    document = docx.Document(results / "confidential/manuscript.docx")
    texts, page = [paragraph.text for paragraph in document.paragraphs], document.sections[0]
    assert texts[0].strip() == ODD
    assert any(text.startswith("Tukey 1977.") for text in texts)
    assert "CONFIDENTIAL" in page.header.paragraphs[0].text
    sizes = [line[2] for line in lines_of(document.tables[0])[1:]]
    assert sizes == list(map(str, three_groups()["group"].value_counts()))
    widths = [shape.width for shape in document.inline_shapes]
    assert len(widths) == sum(text.startswith("Figure ") for text in texts) > 2
    assert max(widths) <= page.page_width - page.left_margin - page.right_margin + 1000
    checklist = dict(lines_of(document.tables[-1])[1:])
    assert len(checklist) == 22
    assert any(text.startswith(checklist["13. Participants: numbers at each stage"] + ". From the") for text in texts)


def test_what_is_passed_on_holds_only_what_came_through_the_gate(results):
    with zipfile.ZipFile(results / "confidential/manuscript.docx") as exact:
        assert b"astronaut" in exact.read("word/document.xml")
    with zipfile.ZipFile(results / "manuscript.docx") as shared:
        assert b"astronaut" not in shared.read("word/document.xml")
        pictures = {shared.read(name) for name in shared.namelist() if name.startswith("word/media/")}
        assert {part.date_time[0] for part in shared.infolist()} == {1980}
    assert pictures == {path.read_bytes() for path in results.glob("figures/*.png")}


def test_a_wide_table_continues_below_and_loses_no_column():
    file, header = WordFile("Wide"), ["Variable", *map(str, range(15))]
    file.table([header, header], [True] + [False] * 15)
    parts = [lines_of(table)[0] for table in file.document.tables]
    assert [part[0] for part in parts] == ["Variable"] * 3
    assert [text for part in parts for text in part[1:]] == header[1:]
