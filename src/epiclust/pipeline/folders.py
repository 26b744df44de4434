"""The folders under intermediate/: where a job's files lie, the link to its current version, and those kept."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from epiclust.pipeline.records import RECORD, Record, files_under, write_whole

INTERMEDIATE = "intermediate"
RESULTS = Path("results")
VERSION = "[^/]+-[0-9a-f]{16}"
EARLIER_VERSIONS_KEPT = 3


@dataclass(frozen=True, kw_only=True)
class Instructions:
    """All that a job is told. `parameters` are in JSON. `code` has the modules' digests and libraries' versions."""

    stage: str
    dataset: str
    label: str = ""
    output: str
    parameters: object
    inputs: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    code: dict[str, str | None] = field(default_factory=dict)
    made_by_rules: list[str] = field(default_factory=list)
    link: str | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))

    def write(self, path: Path) -> None:
        text = json.dumps(vars(self), sort_keys=True)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            write_whole(path, text)


def draft_of(version: Path) -> Path:
    """Where a job writes until it has finished."""
    return version.parents[1] / ".epiclust" / version.parent.name / version.name


def instructions_of(version: Path) -> Path:
    return Path(f"{draft_of(version)}.json")


def log_of(version: Path) -> Path:
    return Path("logs", *version.parts[1:-1], f"{version.name}.log")


def linked_version(link: Path) -> Path | None:
    """None, unless this is a link of epiclust's."""
    if link.is_symlink() and re.fullmatch(VERSION, name := str(link.readlink())):
        return link.with_name(name)
    return None


def point(link: Path, version: Path) -> None:
    if linked_version(link):
        link.unlink()
    # The user may have a file of that name, and some network drives have no links.
    with suppress(OSError):
        link.symlink_to(version.name)


def foreign_files(version: Path) -> list[Path]:
    """What the user has added to a job's folder or its log, or changed there."""
    if not version.exists():
        return []
    record, log = Record.read(version), log_of(version)
    found = record.foreign(files_under(version))
    if record.log and log.exists() and not record.log.encode().startswith(log.read_bytes()):
        found.append(log)
    return found


def keep_recent(folder: Path, current: Mapping[Path, Path]) -> None:
    """Point a dataset's links at its `current` versions, and remove all but the last few of the others."""
    for link in filter(linked_version, list(folder.glob("*/*"))):
        link.unlink()
    for link, version in current.items():
        if (version / RECORD).exists():
            os.utime(version / RECORD)
            point(link, version)

    def job_of(version: Path) -> Path:
        return version.with_name(version.name.rpartition("-")[0])

    room = Counter(job_of(version) for version in current.values() for _ in range(EARLIER_VERSIONS_KEPT))
    versions = {path for path in folder.glob("*/*") if re.fullmatch(VERSION, path.name) and (path / RECORD).exists()}
    earlier = sorted(versions - set(current.values()), key=lambda version: -(version / RECORD).stat().st_mtime_ns)
    for version in earlier:
        # The jobs that have left the config share their stage's room.
        job = job_of(version) if job_of(version) in room else version.parent
        room[job] = room.get(job, EARLIER_VERSIONS_KEPT) - 1
        if room[job] < 0 and not version.is_symlink() and not foreign_files(version):
            # Out of the way first, so that a crash cannot leave half a version.
            shutil.rmtree(draft_of(version), ignore_errors=True)
            draft_of(version).parent.mkdir(parents=True, exist_ok=True)
            version.rename(draft_of(version))
            log_of(version).unlink(missing_ok=True)
    for path in list(folder.glob(".epiclust/*/*")):
        version = folder / path.parent.name / path.stem
        if not version.exists() and version not in current.values():
            shutil.rmtree(draft_of(version), ignore_errors=True)
            instructions_of(version).unlink(missing_ok=True)


def published_datasets() -> dict[str, str]:
    """Those that any config has put under results/, each with the job that it came from."""
    records = (Record.read(path.parent) for path in sorted(RESULTS.glob("*/summary.json")))
    return {record.folder.name: record.source for record in records if record.owns("summary.json")}
