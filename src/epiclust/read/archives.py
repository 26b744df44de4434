"""Compressed files and zips, unpacked into a scratch folder."""

import bz2
import gzip
import lzma
import shutil
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any

from epiclust.errors import InputError, listing, nearest
from epiclust.limits import MAX_UNPACKED_BYTES
from epiclust.names import find, fold

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DEFLATE64 = 9
_ENCRYPTED = 0x1


def check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"It is larger than the limit of {MAX_UNPACKED_BYTES // 2**30} GB unpacked. Keep fewer columns or rows."
        )


def unpack(path: Path, name: str, member: str | None, readable: Collection[str], scratch: Path) -> tuple[Path, str]:
    """The plain file behind `path`, and its name. `name` says what `path` is, as a download has no suffix."""
    suffix = Path(name).suffix.lower()
    if suffix in _OPENERS:
        return _decompress(path, _OPENERS[suffix], scratch / Path(name).stem), Path(name).stem
    if suffix == ".zip":
        plain = _extract(path, member, readable, scratch)
        return plain, plain.name
    check_size(path.stat().st_size)
    if zipfile.is_zipfile(path) and suffix in (".xlsx", ".xlsm", ".ods"):
        with zipfile.ZipFile(path) as workbook:
            check_size(sum(entry.file_size for entry in workbook.infolist()))
    return path, name


def _decompress(path: Path, opener: Callable[..., Any], target: Path) -> Path:
    with opener(path) as packed:
        # These formats do not state their size, so it is measured before the disk is filled.
        check_size(packed.seek(MAX_UNPACKED_BYTES + 1))
        packed.seek(0)
        with target.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    return target


def _extract(path: Path, member: str | None, readable: Collection[str], scratch: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        entries = {
            PurePosixPath(entry.filename.replace("\\", "/")): entry
            for entry in archive.infolist()
            if not entry.is_dir() and not entry.filename.startswith("__MACOSX")
        }
        tables = [name for name in entries if name.suffix.lower() in readable]
        chosen = _choose(tables + [name for name in entries if name not in tables and name.name == member], member)
        stem = fold(chosen.with_suffix(""))
        parts = (
            [name for name in entries if fold(name.with_suffix("")) == stem]
            if chosen.suffix.lower() == ".shp"
            else [chosen]
        )
        check_size(sum(entries[name].file_size for name in parts))
        for name in parts:
            _check_packing(entries[name])
            # Only the last part of a name is used, so no member can land outside the folder.
            with (
                archive.open(entries[name]) as packed,
                (scratch / (chosen.stem + name.suffix)).open("wb") as plain,
            ):
                shutil.copyfileobj(packed, plain)
    return scratch / chosen.name


def _check_packing(entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("The zip has a password. Unzip it, and give the file inside.")
    if entry.compress_type not in _PACKINGS:
        method = "Deflate64, as Windows does large files" if entry.compress_type == _DEFLATE64 else "a rare method"
        raise InputError(
            f"The zip is packed with {method}, which cannot be unpacked here. Unzip it, and give the file inside."
        )


def _choose(candidates: list[PurePosixPath], member: str | None) -> PurePosixPath:
    if member is None:
        candidates = [name for name in candidates if name.suffix.lower() != ".txt"] or candidates
        if len(candidates) != 1:
            held = f"holds {listing(candidates)}" if candidates else "holds no table or shapefile"
            raise InputError(f"The zip {held}. Name the one to read with `member`.")
        return candidates[0]
    matches = [name for name in candidates if find(member, (str(name), name.name, name.stem))]
    if len(matches) != 1:
        raise InputError(f"The zip has no single member '{member}'. {nearest(member, map(str, matches or candidates))}")
    return matches[0]
