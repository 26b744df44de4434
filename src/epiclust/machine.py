"""What this machine offers this process."""

import os
import sys
from pathlib import Path, PurePosixPath

from epiclust.errors import InputError

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_MOUNT = Path("/sys/fs/cgroup")


def available_cores() -> int:
    """The cores that this process may run on, which a scheduler may have narrowed."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def available_memory() -> int:
    """The bytes that this process may use: the machine's, unless a scheduler, container or `ulimit` allows fewer."""
    import psutil

    return min([psutil.virtual_memory().total, *_cgroup_limits(), *_slurm_limits(), *_process_limits()])


def require_memory(numbers: int, what: str, remedy: str) -> None:
    """Refuse to hold `numbers` doubles in over half the memory. Small jobs do not pay to look it up."""
    if 8 * numbers > 2**28 and 8 * numbers > available_memory() / 2:
        raise InputError(f"{what} would need {8 * numbers / 1e9:,.1f} GB of memory. {remedy}")


def _cgroup_limits() -> list[int]:
    """A limit on any group above this process's binds it too. In a container, only the topmost is mounted."""
    if not _OWN_CGROUPS.exists():
        return []
    limits = []
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            mount, name = _CGROUP_MOUNT, "memory.max"
        elif "memory" in controllers.split(","):
            mount, name = _CGROUP_MOUNT / controllers, "memory.limit_in_bytes"
        else:
            continue
        own = PurePosixPath(group.lstrip("/"))
        files = [mount / folder / name for folder in (own, *own.parents)]
        limits += [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    return [int(limit) for limit in limits if limit != "max"]


def _slurm_limits() -> list[int]:
    """SLURM may enforce a request by watching the job, without a cgroup. A request of 0 is for the whole node."""
    per_node = int(os.environ.get("SLURM_MEM_PER_NODE") or 0)
    per_cpu = int(os.environ.get("SLURM_MEM_PER_CPU") or 0)
    megabytes = per_node or per_cpu * int(os.environ.get("SLURM_CPUS_ON_NODE") or available_cores())
    return [megabytes * 2**20] if megabytes else []


def _process_limits() -> list[int]:
    if sys.platform == "win32":
        return []
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return [limit for limit in limits if limit != resource.RLIM_INFINITY]
