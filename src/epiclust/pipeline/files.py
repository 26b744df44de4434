"""Finding a dataset's files."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from epiclust.bundle import BUNDLE
from epiclust.errors import InputError
from epiclust.parameters.preparing import DownloadParameters, RawFile
from epiclust.parameters.reading import Reading
from epiclust.pipeline.fingerprints import checksums_of, digest, remembered_sha256
from epiclust.pipeline.folders import INTERMEDIATE
from epiclust.pipeline.jobs import Download, Job
from epiclust.settings.files import File

EXAMPLE_SCHEME = "example:"
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
# Guesses for the resources of jobs, where the real size is not known until the file is read.
UNPACKING_RATIO = 8
UNSEEN_MEGABYTES = 20


@dataclass(frozen=True)
class Source:
    """A raw file lies at a `path`, or has a `maker`, or is absent."""

    file: RawFile
    path: Path | None = None
    maker: Job | Download | None = None
    megabytes: float = UNSEEN_MEGABYTES


class Finder:
    """Resolves relative paths against `data_dir` and then each of `folders`. `remember` keeps checksums on disk.

    `is_made` says whether a rule of another workflow makes a path, and `sought` lists the paths that it may be asked.
    """

    def __init__(
        self,
        data_dir: str | None,
        folders: Sequence[Path],
        outputs: Iterable[str],
        *,
        remember: bool,
        is_made: Callable[[Path], bool] | None = None,
    ) -> None:
        self.folders = [Path(), *folders]
        self.has_data_dir = bool(data_dir)
        self.data_dir = self._first(data_dir or "data", self.folders) or Path(data_dir or "data")
        self.folders.insert(0 if data_dir else len(self.folders), self.data_dir)
        self.outputs = {Path(folder).resolve() for folder in (INTERMEDIATE, *outputs)}
        self.checksum = partial(remembered_sha256, memory=Path(INTERMEDIATE, ".epiclust/checksums"), remember=remember)
        self.is_made = is_made
        self.sought: list[Path] = []

    @staticmethod
    def _first(path: str, folders: Sequence[Path]) -> Path | None:
        return next((found for folder in folders if (found := folder / Path(path).expanduser()).exists()), None)

    def find(self, path: str) -> Path | None:
        found = self._first(path, [*self.folders, BUNDLE] if path.startswith("resources/") else self.folders)
        if found and self.outputs.intersection(found.resolve().parents):
            raise InputError(f"{path} lies among the results, where a run may delete it. Move it elsewhere.")
        if not (found and found.is_file()):
            return None
        if not (self.has_data_dir and (self.data_dir / path).is_file()):
            self._refuse_namesakes(path, found)
        return found

    def _refuse_namesakes(self, path: str, found: Path) -> None:
        for other in (folder / Path(path).expanduser() for folder in self.folders):
            if other.is_file() and not other.samefile(found) and self.checksums(other) != self.checksums(found):
                raise InputError(
                    f"'{path}' could be {found.absolute()} or {other.absolute()}, which differ. "
                    "Give its whole path, or name its folder with `data_dir`."
                )

    def checksums(self, path: Path) -> dict[str, str]:
        return checksums_of(path, self.checksum)

    def _made(self, path: str) -> Path | None:
        found = self.find(path)
        places = [found] if found else [folder / Path(path).expanduser() for folder in self.folders]
        self.sought += places
        return next(filter(self.is_made, places), None) if self.is_made else None

    def source(self, dataset: str, file: File, keys: Sequence[str], expected: Iterable[str] = ()) -> Source:
        """`keys` stay text; they and `expected` tell which sheet is the table, and which row its header."""
        location = file.path or file.url or ""
        url = location if re.match("https?://", location) else file.url
        name = PurePosixPath(unquote(urlsplit(location).path) if url == location else location).name
        how = file.only("member", "sheet", "encoding", "decimal", "missing", "columns", "totals")
        reading = Reading(name, keys=list(keys), expected=sorted(set(expected)), **how)
        if location.startswith(EXAMPLE_SCHEME):
            example = location.removeprefix(EXAMPLE_SCHEME).partition("/")[0]
            return Source(RawFile(reading=reading), maker=Job(dataset, "example", "files", example))
        if url != location and (path := self._made(location)):
            # Its bytes may not exist yet, so its path stands in for them.
            return Source(RawFile(reading=reading, made_by_a_rule=str(path)), path)
        if url != location and (path := self.find(location)):
            ratio = UNPACKING_RATIO if path.suffix.lower() in (*COMPRESSED, ".xlsx", ".parquet") else 1
            megabytes = path.stat().st_size * ratio / 1e6
            return Source(RawFile(reading=reading, checksums=self.checksums(path)), path, megabytes=megabytes)
        if url:
            # The user's copy may be compressed where the publisher's is not.
            if name.lower().endswith(COMPRESSED) and urlsplit(url).path.endswith(f"/{PurePosixPath(name).stem}"):
                name = PurePosixPath(name).stem
                reading = replace(reading, name=name)
            parameters = DownloadParameters(url=url, sha256=file.sha256, reading=reading)
            download = Download(parameters, digest([url, file.sha256]), re.sub(r"[^A-Za-z0-9.]", "_", name) + "_")
            return Source(RawFile(reading=reading), maker=download)
        where, remedy = Path(location), "Check `path` and `data_dir`."
        if file.get_from:
            where, remedy = self.data_dir / location, f"Get it from {file.get_from} and put it there."
        absent = f"There is no file at {where} (working folder: {Path.cwd()}). {remedy}"
        return Source(RawFile(reading=reading, absent=absent))
