import pytest
from filelock import FileLock
from support import snakemake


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
