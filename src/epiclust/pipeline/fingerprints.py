"""Digests of what Snakemake cannot see change: imported source, library versions and the bytes of raw files."""

import ast
import hashlib
import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from epiclust.bundle import PACKAGE
from epiclust.pipeline.records import file_sha256, write_whole

_SIDECARS = (".shx", ".dbf", ".prj", ".cpg")
_DISTRIBUTIONS = {"PIL": "pillow", "docx": "python-docx", "sklearn": "scikit-learn", "yaml": "pyyaml"}
# Libraries that are used through another and so appear in no import.
_BEHIND = {"pandas": ["pyarrow"], "numba": ["llvmlite", "scipy"], "geopandas": ["pyogrio"]}
# A file changed this recently could change again without its timestamps moving.
_SETTLED_NS = 2 * 10**9


class Code(NamedTuple):
    """`parts` are all that the digest covers: each module's own digest, and the versions."""

    digest: str
    versions: dict[str, str | None]
    parts: dict[str, str | None]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checksums_of(path: Path, checksum: Callable[[Path], str] = file_sha256) -> dict[str, str]:
    """Of the file and, for a shapefile, of its sidecars."""
    parts = [path]
    if path.suffix.lower() == ".shp":
        parts += [path.with_suffix(spelling) for end in _SIDECARS for spelling in (end, end.upper())]
    return {part.name: checksum(part) for part in parts if part.is_file()}


def remembered_sha256(path: Path, memory: Path, remember: bool = True) -> str:
    """A file's checksum, read again only when its status changes.

    The status includes the change time, which moves whenever the file is written or replaced and which,
    unlike the modification time, a copy cannot set back.
    """
    now_ns, status = time.time_ns(), path.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} "
    note = memory / digest(str(path.resolve()))
    if note.exists() and (known := note.read_text()).startswith(stamp):
        return known.removeprefix(stamp)
    checksum = file_sha256(path)
    if remember and now_ns - status.st_ctime_ns > _SETTLED_NS:
        write_whole(note, stamp + checksum)
    return checksum


@cache
def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    if top != "epiclust":
        return None
    place = PACKAGE.joinpath(*rest)
    return next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)


def _imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """`from a import b` gives both `a` and `a.b`, since `b` may be a module."""
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            parent = resolve_name("." * level + (module or ""), package)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in names))
        case ast.If(ast.Name("TYPE_CHECKING"), _, otherwise):
            yield from _imported_names(ast.Module(otherwise, []), package)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imported_names(child, package)


@cache
def imports_of(module: str) -> tuple[frozenset[str], frozenset[str]]:
    """The package's modules and the libraries that a module imports, at its top or inside a function."""
    if (path := _source_file(module)) is None:
        raise ModuleNotFoundError(module)
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    # Parsing the whole package would add a third of a second to every run.
    note = _notes_of_imports() / digest([package, _source_digest(module)])
    try:
        names = note.read_text(encoding="utf-8").split()
    except OSError:
        names = list(_imported_names(ast.parse(path.read_bytes(), path), package))
        with suppress(OSError):
            write_whole(note, " ".join(names))
    libraries = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"epiclust"}
    return frozenset(filter(_source_file, names)), frozenset(libraries)


@cache
def _notes_of_imports() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("epiclust") / f"imports-{_source_digest(__name__)}"


@cache
def _source_digest(module: str) -> str:
    """Covers the folder `<module>_files` too, where a module keeps its templates or tables."""
    path = _source_file(module)
    assert path is not None
    assets = sorted(filter(Path.is_file, path.with_name(f"{path.stem}_files").rglob("*")))
    return digest([file_sha256(file) for file in (path, *assets)])


@cache
def library_version(library: str) -> str | None:
    from importlib import metadata

    try:
        text = metadata.distribution(_DISTRIBUTIONS.get(library, library)).read_text("METADATA") or ""
    except metadata.PackageNotFoundError:
        return None
    # `metadata.version` parses the whole description, which would add a tenth of a second to every run.
    found = re.search(r"^Version: (.*)", text, re.MULTILINE)
    return found[1] if found else None


@cache
def code_fingerprint(modules: tuple[str, ...]) -> Code:
    """A digest of the modules and all that they import, and the versions of the libraries among those."""
    libraries: set[str] = set()
    reached, waiting = set(), list(modules)
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached.add(module)
            own, outside = imports_of(module)
            # Python runs the `__init__.py` of each package above a module.
            waiting += [*own, *filter(_source_file, [module.rpartition(".")[0]])]
            libraries |= outside | {hidden for library in outside for hidden in _BEHIND.get(library, ())}
    versions = {library: library_version(library) for library in sorted(libraries)}
    parts = {module: _source_digest(module) for module in sorted(reached)} | versions
    parts["Python"] = f"{sys.version_info.major}.{sys.version_info.minor}"
    return Code(digest(parts), versions, parts)


def digest_of_files(paths: list[str]) -> str:
    return digest([checksums_of(Path(path)) for path in paths]) if paths else ""
