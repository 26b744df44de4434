"""The record of what epiclust wrote in a folder. It removes or overwrites nothing else."""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from epiclust.errors import InputError, listing

RECORD = ".epiclust.json"
_BOOKKEEPING = (RECORD, ".snakemake_timestamp", ".DS_Store")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, text: str) -> None:
    """Write a file that is never seen half-written, also when several processes write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def files_under(folder: Path) -> list[str]:
    """Paths from `folder`, of its files and links at any depth."""
    if not folder.is_dir():
        return []
    found = []
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            found += [f"{entry.name}/{name}" for name in files_under(Path(entry))]
        elif entry.name not in _BOOKKEEPING:
            found.append(entry.name)
    return found


def refuse_to_replace(paths: Sequence[Path]) -> None:
    if paths:
        raise InputError(
            f"This run could replace {listing(paths)}, which epiclust has no record of writing, or which changed "
            "since. Move or delete what is listed, and run again. If epiclust 0.2.0 wrote it, rename `results`."
        )


class Entry(NamedTuple):
    """A file as it was written. The size and the time spare reading it again."""

    name: str
    size: int
    modified_ns: int
    sha256: str

    @classmethod
    def of(cls, folder: Path, name: str) -> Self:
        status = (folder / name).stat()
        return cls(name, status.st_size, status.st_mtime_ns, file_sha256(folder / name))


@dataclass(frozen=True)
class Record:
    """`source` says what the files were made from, and `log` is what the job that made them logged."""

    folder: Path
    entries: Sequence[Entry] = ()
    source: str = ""
    log: str = ""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            saved = json.loads((folder / RECORD).read_bytes())
            return cls(folder, [Entry(*entry) for entry in saved["files"]], saved["source"], saved["log"])
        except (OSError, ValueError, KeyError):
            return cls(folder)

    def write(self) -> None:
        write_whole(self.folder / RECORD, json.dumps({"source": self.source, "log": self.log, "files": self.entries}))

    def owns(self, name: str, checksum: Callable[[Path], str] = file_sha256) -> bool:
        """Whether the file is there, as it was written."""
        path = f"{self.folder}/{name}"
        try:
            status = os.lstat(path)
        except OSError:
            return False
        return stat.S_ISREG(status.st_mode) and any(
            entry.modified_ns == status.st_mtime_ns or entry.sha256 == checksum(Path(path))
            for entry in self.entries
            if entry.name == name and entry.size == status.st_size
        )

    def foreign(self, names: Iterable[str]) -> list[Path]:
        """Those of the files that exist, and are the user's."""
        return [self.folder / name for name in names if not self.owns(name) and os.path.lexists(self.folder / name)]

    def is_complete(self, source: str) -> bool:
        return self.source == source and all(os.path.lexists(f"{self.folder}/{entry.name}") for entry in self.entries)
