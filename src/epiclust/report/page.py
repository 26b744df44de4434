"""Filling the HTML templates. Everything that a user wrote is escaped, and nothing is fetched."""

import base64
import codecs
import io
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from epiclust.artifacts.exhibits import Exhibits, Picture, Tabular
from epiclust.report import outline
from epiclust.report.csv_files import write_csv_to
from epiclust.report.wording import cell

# With the map and the text, this keeps the page under 10 MB.
_IMAGE_BYTES = 6_500_000


def images_of(parts: Iterable[Exhibits]) -> dict[str, str]:
    """Each figure's small copy, by its file, in order for as long as the page has room."""
    images, room = {}, _IMAGE_BYTES
    for part in parts:
        for picture in (item for item in part.items if isinstance(item, Picture)):
            encoded = base64.b64encode((part.folder / picture.preview).read_bytes()).decode()
            if len(encoded) <= room:
                images[picture.file] = encoded
                room -= len(encoded)
    return images


def _as_shown(table: Tabular) -> str:
    """A CSV file in base 64, with the mark that makes Excel read it as UTF-8."""
    columns, *rows = ([text.replace("\n", " ") for text in row] for row in (table.columns, *table.rows))
    file = io.BytesIO()
    write_csv_to(pd.DataFrame(rows, columns=columns), file)
    return base64.b64encode(codecs.BOM_UTF8 + file.getvalue()).decode()


def write_page(path: Path, template: str, **content: object) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page_files")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(cell=cell, as_shown=_as_shown)
    templates.globals.update(outline=outline, next_figure=count(1).__next__, next_table=count(1).__next__)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(templates.get_template(template).render(**content), encoding="utf-8")


def write_plain_page(exhibits: Exhibits, title: str, synthetic: bool) -> None:
    """A page of all that one job made, in that job's folder."""
    content = {"title": title, "synthetic": synthetic, "items": exhibits.items, "images": images_of([exhibits])}
    write_page(exhibits.folder / "report.html", "base.html", **content)
    shutil.rmtree(exhibits.folder / "previews")
