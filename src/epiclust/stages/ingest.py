"""One raw file to a table. A long table is narrowed and summarised here, so that no later job holds all of it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from epiclust.errors import InputError
from epiclust.formulas import reach
from epiclust.parameters.preparing import IngestParameters, RawFile
from epiclust.parameters.tables import LOOKUP, POLYGONS
from epiclust.pipeline.records import file_sha256
from epiclust.prepare.shaping import shaped
from epiclust.read.replies import refuse_bad_reply
from epiclust.read.tables import read_compact, read_table
from epiclust.table import Table


def run(parameters: IngestParameters, *, paths: Mapping[str, Path] | None = None) -> Table:
    """`paths` has the `table`'s and each companion's: the user's file, a download, or an example's folder."""
    paths, file, steps = paths or {}, parameters.table, parameters.steps
    path = _located(file, paths.get("table"))
    if steps is None:
        return _whole(file, path)
    companions = {role: _whole(one, _located(one, paths.get(role))) for role, one in parameters.companions.items()}
    if parameters.counting:
        from epiclust.prepare.counting import in_polygons

        table = in_polygons(read_table(path, file.reading), companions[POLYGONS], parameters.counting, steps.id)
    else:
        used = [*reach(steps.names, parameters.variables), *steps.rename] if steps.summaries else None
        table = read_compact(path, replace(file.reading, used=used))
    with ThreadPoolExecutor(1) as beside:
        checksums = beside.submit(_checksums_after_reading, file, path)
        result = shaped(table, steps, parameters.variables, companions.get(LOOKUP))
    return replace(result, sha256=result.sha256 | checksums.result())


def _located(file: RawFile, path: Path | None) -> Path:
    if path is None:
        raise InputError(file.absent)
    if path.is_dir():
        return path / file.reading.name
    if not (file.checksums or file.made_by_a_rule):
        refuse_bad_reply(path, file.reading.name)
    return path


def _whole(file: RawFile, path: Path) -> Table:
    table = read_table(path, file.reading)
    if table.question:
        raise InputError(f"File '{table.file}': {table.question}")
    return replace(table, sha256=_checksums_after_reading(file, path))


def _checksums_after_reading(file: RawFile, path: Path) -> dict[str, str]:
    """Of the file and its sidecars, which must be those that the job is named for."""
    if any(file_sha256(path.with_name(name)) != known for name, known in file.checksums.items()):
        raise InputError(f"File '{path}' changed after the run was planned. Run again.")
    return file.checksums or {file.reading.name: file_sha256(path)}
