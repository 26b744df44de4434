"""What this machine offers."""

import os


def available_cores() -> int:
    """The cores that this process may run on, which a scheduler may have narrowed."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def physical_memory() -> int:
    """Bytes of memory."""
    import psutil

    return int(psutil.virtual_memory().total)
