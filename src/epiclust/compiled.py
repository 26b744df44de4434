"""The decorator for compiled kernels, and their cache on disk.

numba's own cache misses an edit to a kernel that is called from another file, and lets jobs that start
together each compile the same code. So a module's kernels are cached in a folder named for its source and
for that of the kernels it imports, outside the (perhaps read-only) install, and compiled under a lock.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock, Timeout
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

_LONGEST_WAIT_SECONDS = 30
_folders: dict[str, Path] = {}


def _cache_folder(function: Callable[..., Any]) -> Path:
    module = function.__module__
    if module not in _folders:
        imported = {
            _folders[value.py_func.__module__].name
            for value in function.__globals__.values()
            if isinstance(value, numba.core.dispatcher.Dispatcher)
        }
        source = Path(function.__code__.co_filename).read_bytes() + Path(__file__).read_bytes()
        digest = hashlib.sha256(source + repr(sorted(imported)).encode()).hexdigest()[:16]
        root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("epiclust")
        _folders[module] = Path(root, f"{module}-{digest}")
    return _folders[module]


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile `function` on first use, without the GIL. `options` go to `numba.njit`.

    Import kernels from other modules by name, so that the cache sees the dependency.
    """
    if function is None:
        return partial(kernel, **options)
    folder = _cache_folder(function)
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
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
