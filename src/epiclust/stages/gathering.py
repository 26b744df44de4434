"""Collecting the figures and tables that earlier jobs made."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from epiclust.report.page import embed_figures, write_page


def gather(sources: Iterable[Path], folder: Path) -> dict[Path, list[dict[str, Any]]]:
    """Copy each job's files into `folder`, and return what each lists for the page, with the figures embedded."""
    contents: dict[Path, list[dict[str, Any]]] = {}
    previews: dict[str, Path] = {}
    for source in sources:
        contents[source] = json.loads((source / "contents.json").read_text(encoding="utf-8"))["items"]
        previews |= {path.stem: path for path in source.glob("previews/*")}
        for name in ("figures", "tables", "confidential"):
            if source != folder and (source / name).is_dir():
                shutil.copytree(source / name, folder / name, dirs_exist_ok=True)
    embed_figures((item for items in contents.values() for item in items), previews)
    return contents


def write_plain_page(folder: Path, title: str, synthetic: bool) -> None:
    """A page of everything that the job in `folder` listed, which then needs its list no longer."""
    write_page(
        folder / "report.html",
        "base.html",
        title=title,
        synthetic=synthetic,
        items=gather([folder], folder)[folder],
    )
    shutil.rmtree(folder / "previews")
    (folder / "contents.json").unlink()
