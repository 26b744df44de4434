"""`epiclust init`: a first config for files that the project has never seen."""

import json
import os
import re
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from epiclust.bundle import BUNDLE
from epiclust.errors import InputError, listing
from epiclust.prepare import guesses
from epiclust.prepare.ids import match_ids
from epiclust.read.tables import Reading, as_ids, read_table
from epiclust.table import SHAPES, Table

_LEAST_MATCHED = 0.3


@dataclass
class Source:
    table: Table
    settings: dict[str, str]
    key: str | None = None

    @property
    def has_shapes(self) -> bool:
        return SHAPES in self.table.frame


def main(options: Namespace) -> int:
    if options.output.exists():
        raise InputError(f"{options.output} exists already. Name another file with --output.")
    sources = sorted((_read(path, options) for path in options.files), key=lambda source: source.has_shapes)
    frame = _joined(sources)
    name = re.sub(r"\W+", "_", Path(sources[0].table.file).name.partition(".")[0].lower()).strip("_")[:40]
    schema = (BUNDLE / "workflow" / "schemas" / "config.schema.json").as_uri()
    lines = [
        f"# yaml-language-server: $schema={schema}",
        "# Each guess is marked. Check them, above all the features.",
        "datasets:",
    ]
    lines += [
        f"  {_quoted(name if name not in ('', 'simulation', 'comparison') else 'my_study')}:",
        *(f"    {line}" for line in _entry(sources, frame)),
    ]
    options.output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(
        f"Wrote {options.output}. Check its guesses, and then:\n  epiclust run --cores 8 --configfile {options.output}"
    )
    return 0


def _read(path: Path, options: Namespace) -> Source:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    inside = (
        {"member": options.member}
        if path.suffix.lower() == ".zip"
        else {"sheet": options.sheet}
        if re.match(r"\.(xls|ods|gpkg)", path.suffix.lower())
        else {}
    )
    inside = {key: value for key, value in inside.items() if value}
    location = str(path) if path.is_absolute() else os.path.relpath(path, options.output.parent)
    return Source(read_table(path, Reading(path.name, **inside)), {"path": location, **inside})


def _joined(sources: list[Source]) -> pd.DataFrame:
    """Find each file's key: the pair of columns on which it and the first file share the most ids."""
    first, frame = sources[0], sources[0].table.frame.drop(columns=list(sources[0].table.problems))
    candidates = guesses.possible_ids(frame)
    for source in sources[1:]:
        other = source.table.frame.drop(columns=list(source.table.problems))
        pairs = {
            (mine, theirs): _matched(frame[mine], other[theirs])
            for mine in candidates
            for theirs in guesses.possible_ids(other)
        }
        best = max(pairs, key=lambda pair: (pairs[pair] >= 0).sum(), default=None)
        if best is None or (pairs[best] >= 0).sum() < _LEAST_MATCHED * min(len(frame), len(other)):
            raise InputError(
                f"'{first.table.file}' and '{source.table.file}' share no id column. Start from the first alone."
            )
        candidates, source.key = [best[0]], best[1]
        if not (source.has_shapes and source is sources[-1]):
            shared = [name for name in other if name in frame]
            frame = frame.drop(columns=[name for name in shared if name != best[0]])
            frame = pd.concat(
                [frame, other.drop(columns=[*shared, best[1]]).reindex(pairs[best]).set_axis(frame.index)],
                axis=1,
            )
    first.key = candidates[0] if candidates else None
    return frame


def _matched(mine: pd.Series, theirs: pd.Series) -> np.ndarray:
    try:
        return match_ids(as_ids(mine), as_ids(theirs), "")
    except InputError:
        return np.full(len(mine), -1)


def _quoted(value: object) -> str:
    text = str(value)
    is_plain = re.fullmatch(r"[\w./][\w./ ()-]*", text) and text == text.strip() and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _mapping(settings: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {_quoted(value)}" for key, value in settings.items()) + "}"


def _entry(sources: list[Source], frame: pd.DataFrame) -> list[str]:
    key, special = sources[0].key, guesses.special_columns(frame)
    shapes = sources[-1] if sources[-1].has_shapes else None
    tables = [source for source in sources if source is not shapes or len(sources) == 1]
    settings = [source.settings | ({"id": source.key} if source.key and source.key != key else {}) for source in tables]
    lines = (
        [f"path: {_quoted(settings[0]['path'])}"]
        if [len(one) for one in settings] == [1]
        else ["tables:", *(f"  - {_mapping(one)}" for one in settings)]
    )
    lines.append(
        f"id: {_quoted(key)}  # guess: different in every row"
        if key
        else "# id: no column is different in every row, so rows are numbered"
    )
    # Privacy is the default, so only areas or an id that plainly names places turn it off.
    if guesses.names_places(key) or (shapes and _are_areas(shapes)):
        lines.append("rows: places  # guess: if rows are people, say `people`, which turns on the privacy rules")
    else:
        lines.append("rows: people  # guess: hides ids, locations and small counts; for areas, say `places`")
    lines += _geometry(shapes, len(sources) == 1, special)
    design: dict[str, str] = {role: special[role] for role in ("weight", "strata", "units") if role in special}
    if "weight" in design:
        lines.append(f"survey: {_mapping(design)}  # guess: from the columns' names")
    features, codes = guesses.likely_features(
        frame, [key or "", *special.values()] if len(frame.columns) > len(special) + 1 else [key or ""]
    )
    if not features:
        problem = next(iter(sources[0].table.problems.values()), "Features must be numbers that vary.")
        raise InputError(f"'{sources[0].table.file}' has no column to cluster on. {problem}")
    lines += [
        "features:  # guess: numeric columns with few gaps. Keep those that bear on your question.",
        *(f"  - {_quoted(name)}" for name in features),
    ]
    if rest := [
        name
        for name in sources[0].table.frame.columns.union(frame.columns, sort=False)
        if name not in (*features, key, SHAPES, *special.values())
    ]:
        lines.append(f"# Not used: {listing(rest, 12)}")
    if codes:
        lines.append("variables:")
        lines += [
            (
                f"  {_quoted(name)}: {{missing: [{', '.join(f'{code:.15g}' for code in listed)}]}}  # guess: "
                "these stand apart like refusal codes; if real, say `valid`"
            )
            for name, listed in codes.items()
        ]
    return [*lines, "analyses:", "  main: {method: kmeans}  # tries k from 2 to 6; for one k, add `k: 4`"]


def _are_areas(source: Source) -> bool:
    import shapely

    return bool(
        shapely.get_dimensions(
            shapely.from_wkb(source.table.frame[SHAPES].dropna().head(100), on_invalid="ignore")
        ).max(initial=0)
        > 0
    )


def _geometry(shapes: Source | None, is_the_table: bool, special: dict[str, str]) -> list[str]:
    if shapes:
        settings = {} if is_the_table else shapes.settings | {"id": shapes.key or ""}
        if shapes.table.crs:
            return [f"geometry: {_mapping(settings)}" + "  # guess: its id matches the table's" * (not is_the_table)]
        return [
            (
                f"geometry: {_mapping(settings)[:-1]}{', ' * bool(settings)}metres_per_unit: "
                "1}  # guess: the file has no coordinate system; give `crs` if you know it"
            )
        ]
    if {"longitude", "latitude"} <= special.keys():
        return [
            (
                f"geometry: {_mapping({axis: special[axis] for axis in ('longitude', 'latitude')})}  # guess: "
                "from the columns' names"
            )
        ]
    if {"x", "y"} <= special.keys():
        return [
            (
                f"# geometry: {_mapping({'x': special['x'], 'y': special['y'], 'crs': 'EPSG:...'})}  # for maps, "
                "give their coordinate system"
            )
        ]
    return ["# geometry: {path: boundaries.geojson, id: its_id_column}  # for maps"]
