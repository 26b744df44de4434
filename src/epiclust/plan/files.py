"""Finding a dataset's files."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from epiclust.bundle import BUNDLE
from epiclust.errors import InputError
from epiclust.plan.fingerprints import file_sha256, remembered_sha256
from epiclust.plan.jobs import INTERMEDIATE, Download, Job
from epiclust.settings.files import File

EXAMPLE_SCHEME = "example:"
SIDECARS = (".shx", ".dbf", ".prj", ".cpg")
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
# Guesses for the resources of jobs, where the real size is not known until the file is read.
UNPACKING_RATIO = 8
UNSEEN_MEGABYTES = 20


class Finder:
    """Resolves relative paths against `data_dir` and then each of `folders`. `remember` keeps checksums on disk."""

    def __init__(self, data_dir: str | None, folders: Sequence[Path], outputs: Iterable[str], remember: bool) -> None:
        self.folders = [Path(), *folders]
        self.data_dir = self._first(data_dir or "data", self.folders) or Path(data_dir or "data")
        self.folders.insert(0 if data_dir else len(self.folders), self.data_dir)
        self.outputs = {Path(folder).resolve() for folder in (INTERMEDIATE, *outputs)}
        self.memory = Path(INTERMEDIATE, "_checksums") if remember else None

    @staticmethod
    def _first(path: str, folders: Sequence[Path]) -> Path | None:
        return next((found for folder in folders if (found := folder / Path(path).expanduser()).exists()), None)

    def find(self, path: str) -> Path | None:
        found = self._first(path, [*self.folders, BUNDLE] if path.startswith("resources/") else self.folders)
        if found and self.outputs.intersection(found.resolve().parents):
            raise InputError(f"{path} lies among the results, where a run may delete it. Move it elsewhere.")
        return found if found and found.is_file() else None

    def checksums(self, path: Path) -> dict[str, str]:
        """Of the file and, for a shapefile, of its sidecars."""
        parts = [path]
        if path.suffix.lower() == ".shp":
            parts += [path.with_suffix(spelling) for end in SIDECARS for spelling in (end, end.upper())]
        checksum = partial(remembered_sha256, memory=self.memory) if self.memory else file_sha256
        return {part.name: checksum(part) for part in parts if part.is_file()}

    def ingest(self, dataset: str, file: File, reading: dict[str, Any]) -> Job:
        """The job that reads a file, wherever that comes from. `reading` says how."""
        location = file.path or file.url or ""
        url = location if re.match("https?://", location) else file.url
        filename = PurePosixPath(unquote(urlsplit(location).path) if url == location else location).name
        settings = reading | {"name": filename}
        label = re.sub(r"[^A-Za-z0-9]+", "_", filename).strip("_")[:40] or "file"
        job = Job(dataset, "ingest", label, settings, own_megabytes=UNSEEN_MEGABYTES)
        if location.startswith(EXAMPLE_SCHEME):
            example = location.removeprefix(EXAMPLE_SCHEME).partition("/")[0]
            job.inputs = {"example": Job(dataset, "example", "files", {"example": example})}
        elif url != location and (path := self.find(location)):
            settings["checksums"] = self.checksums(path)
            job.files["path"] = str(path)
            ratio = UNPACKING_RATIO if path.suffix.lower() in (*COMPRESSED, ".xlsx", ".parquet") else 1
            job.own_megabytes = path.stat().st_size * ratio / 1e6
        elif url:
            stored_as = re.sub(r"[^A-Za-z0-9.]", "_", filename) + "_"
            job.inputs = {"download": Download(url, file.sha256, stored_as, settings)}
        else:
            where = self.data_dir / location if file.get_from else location
            source = (
                f"Get it from {file.get_from} and put it there." if file.get_from else "Check `path` and `data_dir`."
            )
            settings["absent"] = f"There is no file at {where} (working folder: {Path.cwd()}). {source}"
        return job
