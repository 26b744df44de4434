"""Jobs on a cluster: less memory than the node has, and a home that cannot be written to."""

import os
import resource
import subprocess
import sys

import numpy as np
import pytest

from epiclust import Hierarchical, machine
from epiclust.errors import InputError
from epiclust.tree_limits import check_tree_size

MB = 2**20


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Writes a mock of the kernel's files."""
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_CGROUP_MOUNT", tmp_path)
    for name in ("SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"):
        monkeypatch.delenv(name, raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/slurm/job/step", "slurm/job/step/memory.max": "max", "slurm/job/memory.max": 50 * MB},
        {"own": "0::/", "memory.max": 50 * MB},
        {"own": "5:cpu,cpuacct:/\n4:memory:/job\n0::/", "memory/job/memory.limit_in_bytes": 50 * MB},
        {"own": "4:memory:/docker/3fa9", "memory/memory.limit_in_bytes": 50 * MB},
    ],
    ids=["v2 parent", "v2 container", "v1", "v1 container"],
)
def test_a_cgroup_limits_the_memory(cgroups, files):
    cgroups(files)
    assert machine.available_memory() == 50 * MB


def test_slurms_request_limits_the_memory(cgroups, monkeypatch):
    whole_node = machine.available_memory()
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert machine.available_memory() == whole_node
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "20")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "3")
    assert machine.available_memory() == 60 * MB


def test_ulimit_limits_the_memory(cgroups, monkeypatch):
    limits = {resource.RLIMIT_AS: 70 * MB}
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (limits.get(kind, resource.RLIM_INFINITY),) * 2)
    assert machine.available_memory() == 70 * MB


def test_flexible_linkage_is_refused_past_the_jobs_memory(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    x = np.random.default_rng(0).integers(3, size=(3000, 2))
    with pytest.raises(InputError, match=r"3,000 rows.*via_som"):
        Hierarchical(linkage="flexible").fit(x)
    check_tree_size("ward", rows=10**6, distinct_rows=100_000)


def test_the_limits_of_trees_load_without_numba():
    script = "import sys, epiclust.tree_limits; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def compile_without_a_home(tmp_path, temporary):
    """The cache files that a kernel leaves. Nobody, not even root, can make a folder inside a file."""
    (tmp_path / "home").touch()
    (tmp_path / "double.py").write_text(
        "from epiclust.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\nassert double(2) == 4\n"
    )
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(temporary)}
    subprocess.run([sys.executable, tmp_path / "double.py"], env=environment, check=True)
    return list(tmp_path.rglob("*.nbc"))


def test_without_a_home_kernels_are_kept_in_a_private_folder(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o1777)
    (kept,) = compile_without_a_home(tmp_path, tmp_path / "shared")
    (private,) = (tmp_path / "shared").iterdir()
    assert kept.is_relative_to(private)
    assert private.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("flaw", ["open to others", "a link", "others can rename it"])
def test_a_temporary_folder_that_is_not_private_is_not_used(tmp_path, flaw):
    folder = tmp_path / "shared" / f"epiclust-{os.getuid()}"
    folder.mkdir(0o700, parents=True)
    if flaw == "a link":
        folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    else:
        (folder if flaw == "open to others" else folder.parent).chmod(0o777)
    assert not compile_without_a_home(tmp_path, folder.parent)
