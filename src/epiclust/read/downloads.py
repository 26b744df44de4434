"""Fetching a file into the cache: whole and readable, or not at all."""

import gzip
import hashlib
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt, wait_exponential
from tqdm import tqdm

from epiclust.errors import InputError
from epiclust.limits import MAX_UNPACKED_BYTES
from epiclust.read.archives import check_size
from epiclust.read.replies import GZIP_START, sent_instead, unread_path

_ATTEMPTS = 4
_TIMEOUT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 120
_BACKOFF = wait_exponential(0.5)
_PASSING_STATUSES = (HTTPStatus.ACCEPTED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_BROKEN_LINE = (
    requests.ConnectionError,
    requests.Timeout,
    urllib3.exceptions.ProtocolError,
    urllib3.exceptions.ReadTimeoutError,
)
_REMEDY = "Run again later, or download it by hand and put it where its `path` says in `data_dir`."


def download(url: str, sha256: str | None, target: Path, name: str, try_reading: Callable[[Path], None]) -> None:
    """`name` tells the format, and `try_reading` raises an InputError for a file that it cannot read.

    Such a file is set aside and tried again before the next download, since the config may be at fault.
    """
    draft, unread = target.with_name(target.name + ".part"), unread_path(target)
    if unread.exists() and not sent_instead(unread, name):
        with suppress(InputError):
            try_reading(unread)
            unread.replace(target)
            return
    try:
        _fetch(url, draft, name.lower().endswith(".gz"))
        if instead := sent_instead(draft, name):
            raise InputError(f"{url} sent {instead}, not the data. {_REMEDY}")
        if sha256:
            _check_sum(url, draft, sha256)
        draft.replace(unread)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise InputError(f"{url} could not be downloaded ({_cause(error)}). {_REMEDY}") from None
    finally:
        draft.unlink(missing_ok=True)
    try:
        try_reading(unread)
    except InputError as error:
        raise InputError(f"What {url} sent could not be read, and is set aside as {unread}. {error}") from None
    unread.replace(target)


def _check_sum(url: str, draft: Path, sha256: str) -> None:
    with draft.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if checksum != sha256.lower():
        raise InputError(f"{url} has the checksum {checksum}, not {sha256}. If the file was revised, update `sha256`.")


def _response(error: BaseException | None) -> requests.Response | None:
    return error.response if isinstance(error, requests.HTTPError) else None


def _cause(error: BaseException) -> str:
    if (response := _response(error)) is None:
        return type(error).__name__
    cause = f"status {response.status_code}"
    if response.status_code == HTTPStatus.ACCEPTED:
        cause += ": the file is still being generated"
    if seconds := _asked_wait(error):
        cause += f"; the server asks for a wait of {seconds:,.0f} seconds"
    return cause


def _asked_wait(error: BaseException | None) -> float:
    if (response := _response(error)) is not None:
        with suppress(urllib3.exceptions.InvalidHeader, OverflowError, ValueError):
            return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0


def _may_pass(error: BaseException) -> bool:
    if (response := _response(error)) is None:
        return isinstance(error, _BROKEN_LINE)
    is_passing = response.status_code in _PASSING_STATUSES or response.status_code >= 500
    return is_passing and _asked_wait(error) <= _LONGEST_WAIT_SECONDS


def _wait(attempt: RetryCallState) -> float:
    return max(_BACKOFF(attempt), _asked_wait(attempt.outcome.exception() if attempt.outcome else None))


@retry(retry=retry_if_exception(_may_pass), stop=stop_after_attempt(_ATTEMPTS), wait=_wait, reraise=True)
def _fetch(url: str, draft: Path, is_gzip: bool) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response, draft.open("wb") as file:
        response.raise_for_status()
        if response.status_code == HTTPStatus.ACCEPTED:
            raise requests.HTTPError(response=response)
        size = int(response.headers.get("Content-Length", 0))
        check_size(size)
        # Some servers call a .gz file's own compression its encoding. Undone, it would not be the file any more.
        is_kept_packed = is_gzip and response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
        with tqdm(desc=url[-40:], total=size or None, unit="B", unit_scale=True, delay=3) as progress:
            for chunk in response.raw.stream(2**20, decode_content=not is_kept_packed):
                file.write(chunk)
                check_size(file.tell())
                progress.update(len(chunk))
    if is_kept_packed:
        _unwrap(draft)


def _unwrap(draft: Path) -> None:
    """Other servers do compress a .gz file a second time. A damaged one is left for its reader to describe."""
    with suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(draft) as inner:
        if inner.read(len(GZIP_START)) != GZIP_START:
            return
        check_size(inner.seek(MAX_UNPACKED_BYTES + 1))
        inner.seek(0)
        # The open file outlives its name.
        draft.unlink()
        with draft.open("wb") as file:
            shutil.copyfileobj(inner, file)
