"""The decorator for compiled kernels, and their cache on disk.

numba's own cache misses an edit to a kernel that is called from another file, and lets jobs that start
together each compile the same code. So a module's kernels are cached in a folder named for its source and
for that of the kernels it imports, outside the (perhaps read-only) install, and compiled under a lock.
With nowhere safe to write, each process compiles for itself.
"""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from filelock import FileLock, Timeout
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

_LONGEST_WAIT_SECONDS = 30
_digests: dict[str, str] = {}


def _source_digest(function: Callable[..., Any]) -> str:
    module = function.__module__
    if module not in _digests:
        values = function.__globals__.values()
        names = {value.py_func.__module__ for value in values if isinstance(value, numba.core.dispatcher.Dispatcher)}
        names |= {value.__name__ for value in values if isinstance(value, ModuleType)}
        imported = [_digests[name] for name in names if name in _digests]
        source = Path(function.__code__.co_filename).read_bytes() + Path(__file__).read_bytes()
        _digests[module] = hashlib.sha256(source + repr(sorted(imported)).encode()).hexdigest()[:16]
    return _digests[module]


def _private_temporary_folder() -> Path | None:
    """A folder that no other user can write to or swap for another. Whoever can do either runs code as us."""
    folder = Path(tempfile.gettempdir()).resolve() / f"epiclust-{os.getuid()}"
    for parent in map(Path.stat, folder.parents):
        others_can_rename = parent.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not parent.st_mode & stat.S_ISVTX
        if others_can_rename or parent.st_uid not in (0, os.getuid()):
            return None
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    is_private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
    return folder if is_private else None


def _cache_roots() -> Iterator[Path]:
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("epiclust"))
    with suppress(OSError):
        if private := _private_temporary_folder():
            yield private


@cache
def _cache_folder(name: str) -> Path | None:
    for root in _cache_roots():
        with suppress(OSError):
            (root / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root / name).close()
            return root / name
    return None


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile `function` on first use, without the GIL. `options` go to `numba.njit`.

    Import other kernels, or their modules, by name and above the first kernel, so that the cache sees them.
    """
    if function is None:
        return partial(kernel, **options)
    jit: Any = partial(numba.njit, nogil=True, error_model="numpy", **options)
    folder = _cache_folder(f"{function.__module__}-{_source_digest(function)}")
    if folder is None:
        return jit(function)
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher = jit(function, cache=True)
    finally:
        config.CACHE_DIR = users_folder
    load_or_compile = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock, ExitStack() as held:
            # A suspended job keeps its lock. numba writes its cache atomically, so going ahead is safe.
            with suppress(Timeout):
                held.enter_context(FileLock(folder / "lock", is_singleton=True).acquire(_LONGEST_WAIT_SECONDS))
            return load_or_compile(signature)

    dispatcher.compile = compile_once
    return dispatcher


# For code that only other kernels call and that allocates nothing: threads would fight over the reference
# counts of shared arrays, and wrappers for Python take time to compile.
inner = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
# Each caller compiles again all that it calls, so larger pieces stay out of line.
helper = inner(forceinline=False)
allocating = helper(_nrt=True)
