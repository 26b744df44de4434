"""Rows of text to compact columns, a block at a time, so that a long file is never in memory as separate cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa

from epiclust.compact import code_type, compact, is_compact, parts
from epiclust.parallel import spread
from epiclust.parameters.reading import Reading
from epiclust.read.layout import (
    TOP_ROWS,
    Heading,
    Row,
    check_widths,
    filled_rows,
    find_heading,
    is_rule,
    without_footer,
)
from epiclust.read.sheets import check_shape
from epiclust.table import Table

_CELLS_PER_BLOCK = 1_000_000
_LONGEST_FOOTER = 1000
FOOTER_NOTE = "Notes below the table were skipped."


@dataclass(frozen=True)
class Block:
    """Each column is a dictionary of text, or floats."""

    numbers: pd.Index
    columns: list[pa.Array]


def table_from_rows(rows: Iterable[Row], how: Reading) -> Table:
    remaining = iter(filled_rows(rows))
    heading = find_heading(list(islice(remaining, TOP_ROWS)), how)
    blocks = []
    pending = list(heading.sample)
    count = len(pending)
    width = len(heading.positions)
    while batch := list(islice(remaining, _CELLS_PER_BLOCK // max(width, 1) + _LONGEST_FOOTER)):
        count += len(batch)
        check_shape(count, width)
        pending += batch
        blocks.append(block_of(pending[:-_LONGEST_FOOTER], heading, heading.positions))
        pending = pending[-_LONGEST_FOOTER:]
    check_shape(count, width)
    last = without_footer(pending, heading)
    table = assemble([*blocks, block_of(last, heading, heading.positions)], heading, heading.positions)
    if len(last) < len(pending):
        table.notes.append(FOOTER_NOTE)
    return table


def block_of(rows: Sequence[Row], heading: Heading, positions: Sequence[int]) -> Block:
    rows = [row for row in rows if not is_rule(row)]
    check_widths(rows, heading)
    cells = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    columns = [cells[position] if position < len(cells) else [""] * len(rows) for position in positions]
    numbers = pd.Index([row.number for row in rows], dtype=np.int64)
    if rows and numbers[-1] - numbers[0] == len(rows) - 1:
        numbers = pd.RangeIndex(numbers[0], numbers[-1] + 1)
    return Block(numbers, [pa.array(column, pa.string()).dictionary_encode() for column in columns])


def assemble(blocks: Sequence[Block], heading: Heading, positions: Sequence[int]) -> Table:
    """Empties the blocks as it goes. The frame's index is the rows' numbers in the file."""
    blocks = [block for block in blocks if len(block.numbers)]
    if not blocks:
        return Table(pd.DataFrame())
    index = blocks[0].numbers.append([block.numbers for block in blocks[1:]])
    by_column = [[block.columns.pop() for block in blocks] for _ in positions]
    columns = spread(partial(_joined, index=index), reversed(by_column))
    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
    frame.columns = pd.Index([heading.names[position] for position in positions])
    return Table(_without_blank_rows(frame), notes=list(heading.notes), labels=dict(heading.labels))


def _joined(pieces: list[pa.Array], index: pd.Index) -> pd.Series:
    """Empties `pieces`, so that only the columns being joined are in memory twice."""
    own = pieces.copy()
    pieces.clear()
    if all(piece.type == pa.float64() for piece in own):
        return pd.Series(pa.chunked_array(own).to_numpy(), index, copy=False)
    texts = [
        piece.cast(pa.string()).fill_null("").dictionary_encode() if piece.type == pa.float64() else piece
        for piece in own
    ]
    merged = pa.chunked_array([piece.dictionary for piece in texts]).dictionary_encode()
    distinct = merged.chunks[-1].dictionary
    codes = np.empty(len(index), dtype=code_type(len(distinct)))
    start = 0
    for piece, renumbered in zip(texts, merged.chunks, strict=True):
        codes[start : start + len(piece)] = renumbered.indices.take(piece.indices).to_numpy()
        start += len(piece)
    return compact(codes, distinct.to_pandas().str.strip(), index)


def _without_blank_rows(frame: pd.DataFrame) -> pd.DataFrame:
    blank = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        if is_compact(column):
            codes, distinct = parts(column)
            empty = (distinct == "").to_numpy()
            blank &= empty.any() and empty[codes]
        else:
            blank &= column.isna().to_numpy()
        if not blank.any():
            return frame
    return frame[~blank]
