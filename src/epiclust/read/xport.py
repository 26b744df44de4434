"""What pyreadstat does not notice in a SAS transport file: several datasets, damage, and its encoding."""

import codecs
import mmap
import re
from collections.abc import Collection
from pathlib import Path

from epiclust.errors import InputError, listing
from epiclust.names import find

_CARD = 80
_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(ER|V8)  HEADER RECORD")
_DAMAGED = "It is cut short, or its line ends were converted. Download or copy it again, in binary mode."


def single_dataset(path: Path, wanted: str | None, scratch: Path) -> Path:
    """The file itself or, where it holds several datasets, a file of the wanted one."""
    size = path.stat().st_size
    if size % _CARD or not size:
        raise InputError(_DAMAGED)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        headers = [(found.start(), found[1]) for found in _MEMBER.finditer(content) if found.start() % _CARD == 0]
        if len(headers) < 2:
            return path
        names = [_name(content[start + 2 * _CARD : start + 3 * _CARD], version) for start, version in headers]
        chosen = find(wanted or "", names)
        if chosen is None:
            raise InputError(f"It holds several datasets: {listing(names)}. Name one with `sheet`.")
        edges = [*(start for start, _ in headers), size]
        position = names.index(chosen)
        single = scratch / "single.xpt"
        single.write_bytes(content[: edges[0]] + content[edges[position] : edges[position + 1]])
        return single


def _name(card: bytes, version: bytes) -> str:
    return card[8 : 40 if version == b"V8" else 16].decode("latin-1").strip(" \0")


def check_whole(path: Path, row_width: int) -> None:
    """XPT has no row count, so a damaged file reads without complaint. Whole rows end in blank padding only."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(b"HEADER RECORD*******OBS") + _CARD
        spare = (len(content) - start) % row_width
        if start % _CARD or spare >= _CARD or content[len(content) - spare :].strip(b" \0"):
            raise InputError(_DAMAGED)


def encoding_of(texts: Collection[str]) -> str:
    """For texts read as Latin-1. The format states no encoding: R writes UTF-8, and CDC Windows-1252."""
    try:
        # A field of fixed width may end in the middle of a character.
        decoded = [codecs.utf_8_decode(text.encode("latin-1"), "strict", False)[0] for text in texts]
    except UnicodeDecodeError:
        return "WINDOWS-1252"
    return "WINDOWS-1252" if all(map(str.isascii, decoded)) else "UTF-8"
