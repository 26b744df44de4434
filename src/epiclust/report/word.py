"""A Word document of headings, paragraphs, figures and tables. All text goes in as text."""

import io
import re
import zipfile
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Inches, Pt, RGBColor
from docx.table import Table

_TEXT_WIDTH, _TALLEST_FIGURE = Cm(17), Cm(21)
_MOST_COLUMNS = 7
# In letters of a table's type: the page, a cell's margins, and the longest word and line that a column makes room for.
_PAGE_LETTERS = 108
_PADDING = 3
_LONGEST_WORD = 16
_LONGEST_LINE = 36
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LONGEST_PROPERTY = 255


class WordFile:
    def __init__(self, title: str) -> None:
        self.document = _blank_a4()
        properties = self.document.core_properties
        properties.title = _legal(title)[:_LONGEST_PROPERTY]
        properties.author = ""
        properties.comments = ""
        self.paragraph(title, "Title")

    def paragraph(self, text: str, style: str | None = None) -> None:
        self.document.add_paragraph(_legal(text), style)

    def heading(self, text: str, level: int) -> None:
        self.paragraph(text, f"Heading {level}")

    def caption(self, title: str, text: str) -> None:
        paragraph = self.document.add_paragraph(style="Caption")
        paragraph.add_run(_legal(title)).bold = True
        paragraph.add_run(_legal(f" {text}"))

    def picture(self, png: Path, alt_text: str) -> None:
        """At the size that it was drawn, or smaller if the page is."""
        shape = self.document.add_paragraph().add_run().add_picture(str(png))
        scale = min(1, _TEXT_WIDTH / shape.width, _TALLEST_FIGURE / shape.height)
        shape.width = Emu(round(shape.width * scale))
        shape.height = Emu(round(shape.height * scale))
        shape._inline.docPr.set("descr", _legal(alt_text))

    def table(self, lines: Sequence[Sequence[str]], wordy: Sequence[bool], marked: Sequence[bool] = ()) -> None:
        """The first line is the header. Too many columns continue in a further table, with the first one repeated.

        `marked` says which of the lines under the header are highlighted.
        """
        parts = max(1, -(-(len(wordy) - 1) // _MOST_COLUMNS))
        step = max(1, -(-(len(wordy) - 1) // parts))
        for start in range(1, max(len(wordy), 2), step):
            kept = [0, *range(start, min(start + step, len(wordy)))]
            part = [[line[column] for column in kept] for line in lines]
            table = self._table(part, [wordy[column] for column in kept])
            for row in compress(table.rows[1:], marked):
                for cell in row.cells:
                    cell.paragraphs[0].runs[0].font.highlight_color = WD_COLOR_INDEX.YELLOW
            self.document.add_paragraph()

    def _table(self, lines: list[list[str]], wordy: list[bool]) -> Table:
        table = self.document.add_table(0, len(wordy), "Table Grid")
        table.autofit = False
        letters = _column_widths(lines)
        for column, own in zip(table.columns, letters, strict=True):
            column.width = Emu(round(_TEXT_WIDTH * own / sum(letters)))
        # Setting a style by its name searches all the styles, which for every cell would take seconds.
        styles = [self.document.styles["Table Text" if words else "Table Number"].style_id for words in wordy]
        for number, line in enumerate(lines):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            for cell, text, style in zip(row.cells, line, styles, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = style
                run = paragraph.add_run(_legal(text))
                if number == 0:
                    run.bold = True
                    paragraph.paragraph_format.keep_with_next = True
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        return table

    def save(self, path: Path) -> None:
        """Without the time of day, so that the same document is the same file."""
        dated = io.BytesIO()
        self.document.save(dated)
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(path, "w") as target:
            for name in source.namelist():
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED, compresslevel=1)


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _column_widths(lines: list[list[str]]) -> list[float]:
    """In letters. Each column first gets its longest word, so that no number is split, and then what room is left."""
    needed, wanted = [], []
    for heading, *cells in zip(*lines, strict=True):
        word = min(max(map(len, " ".join([heading, *cells]).split()), default=0), _LONGEST_WORD)
        line = min(max((len(part) for text in cells for part in text.splitlines()), default=0), _LONGEST_LINE)
        needed.append(word + _PADDING)
        wanted.append(max(line - word, 0))
    share = min(max(_PAGE_LETTERS - sum(needed), 0) / (sum(wanted) or 1), 1)
    return [least + share * more for least, more in zip(needed, wanted, strict=True)]


def _blank_a4() -> Document:
    document = docx.Document()
    page, styles = document.sections[0], document.styles
    page.page_width = Cm(21)
    page.page_height = Cm(29.7)
    page.left_margin = page.right_margin = Cm(2)
    page.top_margin = page.bottom_margin = Inches(1)
    number = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
    page.footer.paragraphs[0]._p.append(number)
    for name in ("Title", "Heading 1", "Heading 2", "Caption"):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
    styles["Normal"].font.name = "Times New Roman"
    styles["Title"].font.size = Pt(18)
    styles["Caption"].font.bold = False
    styles["Caption"].paragraph_format.keep_with_next = True
    for name, side in (("Table Text", WD_ALIGN_PARAGRAPH.LEFT), ("Table Number", WD_ALIGN_PARAGRAPH.RIGHT)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.font.name = "Arial"
        style.font.size = Pt(8)
        style.paragraph_format.alignment = side
        style.paragraph_format.line_spacing = 1
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1)
    return document
