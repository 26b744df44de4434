"""Telling a server's page or message from the data that was asked for."""

import json
from pathlib import Path

from epiclust.errors import InputError
from epiclust.read.json_rows import is_first_page, opening

GZIP_START = b"\x1f\x8b"
_PAGE_STARTS = (b"<!doctype html", b"<html", b"<head", b"<body", b"<?xml", b"<!--", b"<title", b"<h1", b"<div")
_GEODATA_KEYS = ("features", "geometry", "coordinates", "arcs")
_LONGEST_MESSAGE_BYTES = 100_000


def unread_path(download: Path) -> Path:
    """Where a reply that could not be read waits, outside the cache's own name."""
    return download.with_name(download.name + ".unread")


def sent_instead(path: Path, name: str) -> str | None:
    """What a reply is, if it is plainly not the file `name`, whatever the settings for reading that."""
    start = opening(path)
    if not start:
        return "nothing"
    if start.lower().startswith(_PAGE_STARTS):
        return "a web page"
    if is_first_page(path):
        return "only its first features (exceededTransferLimit)"
    if path.stat().st_size <= _LONGEST_MESSAGE_BYTES and (message := _message(path.read_bytes())):
        return f"the message {message[:200]!r}"
    if name.lower().endswith(".gz") and not start.startswith(GZIP_START):
        return "a file that is not compressed"
    return None


def _message(content: bytes) -> str | None:
    """The words of a JSON object that holds no shapes, or of a single line."""
    text = content.decode("utf-8-sig", errors="replace").strip()
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        is_message = text.isprintable() and "\ufffd" not in text
    else:
        is_message = isinstance(parsed, dict) and not any(map(parsed.get, _GEODATA_KEYS))
    return " ".join(text.split()) if is_message else None


def refuse_bad_reply(download: Path, name: str) -> None:
    """Take a page or a message out of the cache, so that the next run asks for the file again."""
    if instead := sent_instead(download, name):
        download.replace(unread_path(download))
        raise InputError(f"File '{name}': its server sent {instead}, not the data. Run again to download it afresh.")
