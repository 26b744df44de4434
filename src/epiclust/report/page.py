"""Filling the HTML templates. Everything that a user wrote is escaped, and nothing is fetched."""

import base64
import shutil
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from epiclust.artifacts.exhibits import Exhibits, Picture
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


def write_page(path: Path, template: str, **content: object) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page_files")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cell"] = cell
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(templates.get_template(template).render(**content), encoding="utf-8")


def write_plain_page(exhibits: Exhibits, title: str, synthetic: bool) -> None:
    """A page of all that one job made, in that job's folder."""
    content = {"title": title, "synthetic": synthetic, "items": exhibits.items, "images": images_of([exhibits])}
    write_page(exhibits.folder / "report.html", "base.html", **content)
    shutil.rmtree(exhibits.folder / "previews")
