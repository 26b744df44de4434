"""Fetching a file into the cache: whole and plausible, or not at all."""

import hashlib
from pathlib import Path

import requests
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential
from tqdm import tqdm

from epiclust.errors import InputError
from epiclust.read.archives import check_size

_ATTEMPTS = 4
_TIMEOUT_SECONDS = 60
_PAGE_STARTS = (b"<!doctype html", b"<html", b"<head", b"<body", b"<?xml", b"<!--")


def download(url: str, sha256: str | None, target: Path) -> None:
    draft = target.with_name(target.name + ".part")
    remedy = "Download it by hand, and put it where its `path` says in `data_dir`."
    try:
        checksum = _fetch(url, draft)
        with draft.open("rb") as file:
            start = file.read(1000).lstrip(b"\xef\xbb\xbf \t\r\n").lower()
        if not start or start.startswith(_PAGE_STARTS):
            raise InputError(f"{url} sent {'a web page' if start else 'nothing'}, not the data. {remedy}")
        if sha256 and checksum != sha256.lower():
            raise InputError(
                f"{url} has the checksum {checksum}, not {sha256}. If the file was revised, update `sha256`."
            )
        draft.replace(target)
    except requests.RequestException as error:
        cause = f"status {error.response.status_code}" if error.response is not None else type(error).__name__
        raise InputError(f"{url} could not be downloaded ({cause}). {remedy}") from None
    finally:
        draft.unlink(missing_ok=True)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    return isinstance(error, requests.ConnectionError | requests.Timeout | requests.exceptions.ChunkedEncodingError)


@retry(
    retry=retry_if_exception(_may_pass),
    stop=stop_after_attempt(_ATTEMPTS),
    wait=wait_exponential(0.5),
    reraise=True,
)
def _fetch(url: str, draft: Path) -> str:
    checksum = hashlib.sha256()
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response, draft.open("wb") as file:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        check_size(size)
        with tqdm(desc=url[-40:], total=size or None, unit="B", unit_scale=True, delay=3) as progress:
            for chunk in response.iter_content(2**20):
                file.write(chunk)
                checksum.update(chunk)
                check_size(file.tell())
                progress.update(len(chunk))
    return checksum.hexdigest()
