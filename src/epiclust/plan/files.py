"""Finding a dataset's files."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from epiclust.bundle import BUNDLE
from epiclust.errors import InputError
from epiclust.plan.fingerprints import checksums_of, remembered_sha256
from epiclust.plan.jobs import Download, Job
from epiclust.plan.store import INTERMEDIATE
from epiclust.settings.files import File

EXAMPLE_SCHEME = "example:"
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
# Guesses for the resources of jobs, where the real size is not known until the file is read.
UNPACKING_RATIO = 8
UNSEEN_MEGABYTES = 20


class Finder:
    """Resolves relative paths against `data_dir` and then each of `folders`. `remember` keeps checksums on disk.

    `is_made` says whether a rule of another workflow makes a path, and `sought` lists the paths that it may be asked.
    """

    def __init__(
        self,
        data_dir: str | None,
        folders: Sequence[Path],
        outputs: Iterable[str],
        remember: bool,
        is_made: Callable[[Path], bool] | None = None,
    ) -> None:
        self.folders = [Path(), *folders]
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
        return found if found and found.is_file() else None

    def checksums(self, path: Path) -> dict[str, str]:
        return checksums_of(path, self.checksum)

    def _made(self, path: str) -> Path | None:
        found = self.find(path)
        places = [found] if found else [folder / Path(path).expanduser() for folder in self.folders]
        self.sought += places
        return next(filter(self.is_made, places), None) if self.is_made else None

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
        elif url != location and (path := self._made(location)):
            # Its bytes may not exist yet, so its path stands in for them.
            settings["made_by_a_rule"] = job.files["path"] = str(path)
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
