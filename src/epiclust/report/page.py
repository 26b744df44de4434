"""Filling the HTML templates. Everything that a user wrote is escaped, and nothing is fetched."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from epiclust.report.wording import cell

# With the map and the text, this keeps the page under 10 MB.
_IMAGE_BYTES = 6_500_000


def embed_figures(items: Iterable[dict[str, Any]], previews: Mapping[str, Path]) -> None:
    """Give each figure its `image`, in order, for as long as the page has room."""
    room = _IMAGE_BYTES
    for item in items:
        if item["kind"] == "figure":
            encoded = base64.b64encode(previews[item["name"]].read_bytes()).decode()
            item["image"] = encoded if len(encoded) <= room else None
            room -= len(item["image"] or "")


def write_page(path: Path, template: str, **content: Any) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page_files")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["cell"] = cell
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    path.write_text(templates.get_template(template).render(**content), encoding="utf-8")
