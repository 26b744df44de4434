"""The middle of a large delimited file, parsed by pyarrow. Its top and bottom are read as any small file's are."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from epiclust.compact import code_type
from epiclust.names import GAPS
from epiclust.parallel import spread
from epiclust.parameters.reading import Reading
from epiclust.read.blocks import FOOTER_NOTE, Block, assemble, block_of
from epiclust.read.layout import TOP_ROWS, Heading, Row, filled_rows, find_heading, without_footer
from epiclust.read.sheets import check_shape
from epiclust.read.text import BLANKS, TextFile, count_line_feeds, delimited_rows
from epiclust.table import Table

LARGE_BYTES = 2**22
_PIECE_BYTES = 2**22
_END_BYTES = 2**15
_GAP_SPELLINGS = sorted({*GAPS, *map(str.upper, GAPS), "NaN"})
_TEXT = pa.dictionary(pa.int32(), pa.string())


class IrregularError(Exception):
    """Some line is not one whole row, so the file must be read row by row."""


@dataclass(frozen=True)
class Ends:
    """The first and last rows of a large file, and the bytes between them."""

    file: TextFile
    separator: str
    top: list[Row]
    bottom: list[Row]
    middle: range
    first_middle_line: int


def read_ends(file: TextFile, separator: str) -> Ends:
    size = file.path.stat().st_size
    if size < LARGE_BYTES or separator == BLANKS:
        raise IrregularError
    with file.path.open("rb") as content:
        top = content.read(_END_BYTES) + b"".join(content.readline() for _ in range(TOP_ROWS))
        content.seek(max(size - _END_BYTES, 0))
        content.readline()
        bottom = content.read()
    # pyarrow would take a quote that follows a blank as part of the value.
    is_spaced = separator != "\t" and f'{separator} "'.encode() in top
    if is_spaced or len(top) + len(bottom) >= size or top.count(b'"') % 2 or bottom.count(b'"') % 2:
        raise IrregularError

    def rows(content: bytes, first_number: int) -> list[Row]:
        lines = io.StringIO(content.decode("utf-8-sig"), newline="")
        return list(filled_rows(delimited_rows(lines, separator, first_number)))

    last_rows = rows(bottom, file.line_feeds - count_line_feeds(bottom) + 1)
    middle = range(len(top), size - len(bottom))
    return Ends(file, separator, rows(top, 1), last_rows, middle, count_line_feeds(top) + 1)


def read_whole(ends: Ends, how: Reading, wanted: Collection[str] | None) -> Table:
    """The columns that are `wanted`, or all."""
    heading = find_heading(ends.top[:TOP_ROWS], how)
    if not heading.sample:
        raise IrregularError
    positions = [at for at in heading.positions if wanted is None or heading.names[at] in wanted]
    check_shape(ends.file.line_feeds, len(positions))
    # Cells beyond the last name must be empty, which only reading them can show.
    width = len(heading.sample[0].cells)
    if width <= max(heading.positions):
        raise IrregularError
    spare = list(range(max(heading.positions) + 1, width))
    measures = {at for at in positions if how.decimal != "," and _is_measure(heading, at, how.keys)}
    bottom = without_footer(ends.bottom, heading)
    first = block_of([*heading.sample, *ends.top[TOP_ROWS:]], heading, positions)
    blocks = [_with_floats(first, positions, measures)]
    number = ends.first_middle_line
    parser = _Parser(ends, width, positions, spare, measures)
    for columns in spread(parser.parse, _pieces(ends)):
        blocks.append(Block(pd.RangeIndex(number, number + len(columns[0])), columns))
        number += len(columns[0])
    blocks.append(_with_floats(block_of(bottom, heading, positions), positions, measures))
    table = assemble(blocks, heading, positions)
    pa.default_memory_pool().release_unused()
    if len(bottom) < len(ends.bottom):
        table.notes.append(FOOTER_NOTE)
    return table


def _is_measure(heading: Heading, position: int, keys: Sequence[str]) -> bool:
    """Decimals of six digits or more: no code has so many, and too few repeat to be worth a dictionary."""
    cells = [row.cells[position] for row in heading.sample if position < len(row.cells)]
    long = [cell for cell in cells if len(cell) > 6 and re.fullmatch(r"-?\d+\.\d+", cell)]
    proves_point = any(not re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in long)
    is_key = heading.names[position].casefold() in map(str.casefold, keys)
    return proves_point and 2 * len(set(long)) > len(cells) and not is_key


def _with_floats(block: Block, positions: Sequence[int], measures: Collection[int]) -> Block:
    columns = [
        _floats(column) if at in measures else column for at, column in zip(positions, block.columns, strict=True)
    ]
    return Block(block.numbers, columns)


def _floats(column: pa.Array) -> pa.Array:
    """Or the text as it is, if any of it is no plain number."""
    texts = [None if text in _GAP_SPELLINGS else text for text in column.dictionary.to_pylist()]
    try:
        return pa.array(texts, pa.string()).cast(pa.float64()).take(column.indices)
    except pa.ArrowInvalid:
        return column


def _pieces(ends: Ends) -> list[range]:
    cuts = {ends.middle.start, ends.middle.stop}
    with ends.file.path.open("rb") as content:
        for offset in ends.middle[_PIECE_BYTES::_PIECE_BYTES]:
            content.seek(offset)
            cuts.add(offset + len(content.readline()))
    return [range(start, stop) for start, stop in pairwise(sorted(cuts))]


@dataclass(frozen=True)
class _Parser:
    ends: Ends
    width: int
    positions: list[int]
    spare: list[int]
    measures: set[int]

    def parse(self, piece: range) -> list[pa.Array]:
        with self.ends.file.path.open("rb") as file:
            file.seek(piece.start)
            content = file.read(len(piece))
        table = self._table(content, self.measures) or self._table(content, set())
        if table is None or (b'"' in content and not _ends_every_row(content, len(table))):
            raise IrregularError
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        if any("".join(column.dictionary.to_pylist()).strip() for column in columns[len(self.positions) :]):
            raise IrregularError
        return [_shrunk(column) for column in columns[: len(self.positions)]]

    def _table(self, content: bytes, measures: set[int]) -> pa.Table | None:
        types = {str(at): pa.float64() if at in measures else _TEXT for at in [*self.positions, *self.spare]}
        names = list(map(str, range(self.width)))
        try:
            return csv.read_csv(
                pa.py_buffer(content),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
                csv.ParseOptions(delimiter=self.ends.separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=_GAP_SPELLINGS),
            )
        except pa.ArrowInvalid:
            return None


def _ends_every_row(content: bytes, rows: int) -> bool:
    """Whether no quoted value runs over the end of a line."""
    last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
    return rows == count_line_feeds(content) and last_line.count(b'"') % 2 == 0


def _shrunk(column: pa.Array) -> pa.Array:
    if column.type != _TEXT:
        return column
    codes = column.indices.to_numpy().astype(code_type(len(column.dictionary)))
    return pa.DictionaryArray.from_arrays(codes, column.dictionary, safe=False)
