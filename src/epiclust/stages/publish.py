"""Copies a finished job's files into results/, in place of those that epiclust put there before."""

import shutil
from contextlib import suppress
from pathlib import Path

from epiclust.pipeline.folders import keep_recent
from epiclust.pipeline.records import Entry, Record, files_under, refuse_to_replace


def run(current: dict[str, str], *, final: Path, output: Path) -> None:
    """`current` has the version that each of the dataset's stable paths is to point to."""
    replace_files(output, final, str(final))
    keep_recent(final.parents[1], {Path(link): Path(version) for link, version in current.items()})


def replace_files(folder: Path, built: Path, source: str) -> None:
    """Whenever this is stopped, every file that it has put in `folder` is whole and on record."""
    before, names = Record.read(folder), sorted(files_under(built))
    in_place_of_folders = {parent for name in names for parent in (folder / name).parents if parent.is_file()}
    refuse_to_replace([*before.foreign(names), *in_place_of_folders])
    entries = [Entry.of(built, name) for name in names]
    Record(folder, [*before.entries, *entries]).write()
    for name in {entry.name for entry in before.entries}.difference(names):
        if before.owns(name):
            (folder / name).unlink()
            with suppress(OSError):
                (folder / name).parent.rmdir()
    for name in names:
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(".epiclust.part")
        try:
            shutil.copyfile(built / name, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    copies = [entry._replace(modified_ns=(folder / entry.name).stat().st_mtime_ns) for entry in entries]
    Record(folder, copies, source).write()
