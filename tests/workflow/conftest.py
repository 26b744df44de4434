import shutil

import pytest
from filelock import FileLock
from support import entry, snakemake


@pytest.fixture(scope="session")
def examples(tmp_path_factory, worker_id):
    """The folder of the default run, made once however many processes run the tests."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "examples"
    with FileLock(f"{folder}.lock"):
        if not (folder / "results/index.html").exists():
            folder.mkdir(exist_ok=True)
            snakemake(folder)
    return folder


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A small study, run in a folder where the user has files of her own. Each of those says "mine"."""
    folder = tmp_path_factory.mktemp("first_run")
    hers = [f"results/d/{part}/mine.csv" for part in ("figures", "tables", "models", "confidential")]
    hers += ["results/d/mine.txt", "intermediate/d/cluster/my-notes.txt", "downloads/mine.csv"]
    hers += ["logs/index.log", "logs/d/publish.log", "logs/d/2026/week-2.csv"]
    for name in hers:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    config = {"datasets": {"d": entry(folder, path="logs/d/2026/week-1.csv")}}
    (folder / "table.csv").rename(folder / config["datasets"]["d"]["path"])
    snakemake(folder, config)
    return folder, config, hers


@pytest.fixture
def finished(first_run, tmp_path):
    """A copy of that folder, and its config."""
    folder, config, _ = first_run
    return shutil.copytree(folder, tmp_path / "copy", symlinks=True), config
