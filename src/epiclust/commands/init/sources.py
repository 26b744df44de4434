"""Reading the files, and telling tables, the rows' own shapes and layers apart."""

import os
from argparse import Namespace
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from epiclust.commands.init.coordinates import degree_columns, dimension_of
from epiclust.commands.init.keys import repeated_ids, shared_ids, unique_ids
from epiclust.commands.init.long_tables import Reshaping, reshaping_of
from epiclust.errors import InputError
from epiclust.read.tables import Reading, read_table
from epiclust.read.totals import find_totals
from epiclust.table import SHAPES, Table

_LEAST_MATCHED = 0.3
_WITH_SHEETS = (".xls", ".ods", ".gpkg")


@dataclass(eq=False)
class Source:
    """`location` has the settings that find the table in `path`."""

    path: Path
    table: Table
    location: dict[str, str]
    key: str | None = None

    @property
    def has_shapes(self) -> bool:
        return SHAPES in self.table.frame

    @property
    def is_located(self) -> bool:
        return self.has_shapes or bool(degree_columns(self.table.frame))

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.table.frame.drop(columns=list(self.table.problems))

    @cached_property
    def reshapings(self) -> dict[str, Reshaping | None]:
        """The possible ids, the likeliest first, each with what makes one row of its rows."""
        if unique := unique_ids(self.frame):
            return dict.fromkeys(unique)
        return {key: how for key in repeated_ids(self.frame) if (how := reshaping_of(self.table, key))}

    @cached_property
    def may_have_totals(self) -> bool:
        """Some show only once the id is known."""
        if self.table.question or self.key is None:
            return bool(self.table.question)
        return bool(find_totals(self.table.frame, Reading(self.path.name, keys=[self.key])).doubtful.any())

    @property
    def reshaping(self) -> Reshaping | None:
        return self.reshapings[self.key] if self.key else None


@dataclass
class Files:
    """`shapes` are the rows' own, and may be the first table."""

    tables: list[Source]
    shapes: Source | None = None
    layers: list[Source] = field(default_factory=list)


def read_source(path: Path, options: Namespace) -> Source:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    inside = {}
    if options.member and path.suffix.lower() == ".zip":
        inside["member"] = options.member
    if options.sheet and path.suffix.lower().startswith(_WITH_SHEETS):
        inside["sheet"] = options.sheet
    # A relative path is looked for in the working folder first, where it may name another file.
    is_beside_config = options.output.parent.resolve() == Path.cwd()
    written = path if is_beside_config and not str(path).startswith("~") else os.path.abspath(path)  # noqa: PTH100
    return Source(path, read_table(path, Reading(path.name, **inside)), {"path": str(written), **inside})


def arranged(sources: list[Source]) -> Files:
    """The first table defines the rows. A file that shares no id with it is a layer, if it can be drawn."""
    first, *others = sorted(sources, key=lambda source: source.has_shapes)
    files = Files([first], first if first.has_shapes else None)
    keys = list(first.reshapings)
    for source in others:
        pair = _shared_key(first, keys, source)
        if pair is None and not source.is_located:
            raise InputError(_unrelated(first, source))
        if pair is None:
            files.layers.append(source)
            continue
        keys, source.key = [pair[0]], pair[1]
        if source.has_shapes and files.shapes is None:
            files.shapes = source
        else:
            files.tables.append(source)
    first.key = keys[0] if keys else None
    if files.layers and not (files.shapes or any(source.is_located for source in files.tables)):
        raise InputError(_unrelated(first, files.layers[0]))
    return files


def _shared_key(first: Source, keys: list[str], other: Source) -> tuple[str, str] | None:
    """The pair of columns on which the two share the most ids."""
    shared = {
        (mine, theirs): shared_ids(first.frame[mine], other.frame[theirs])
        for mine in keys
        for theirs in other.reshapings
    }
    if not shared:
        return None
    mine, theirs = max(shared, key=shared.__getitem__)
    sizes = first.frame[mine].nunique(), other.frame[theirs].nunique()
    enough = _LEAST_MATCHED * min(sizes)
    if other.is_located and dimension_of(other.table) < 2:
        # Sources and roads are often numbered from 1, as the rows may be.
        enough = (1 - _LEAST_MATCHED) * max(sizes)
    return (mine, theirs) if shared[mine, theirs] >= enough else None


def _unrelated(first: Source, other: Source) -> str:
    return f"'{first.table.file}' and '{other.table.file}' share no id column. Start from the first alone."
