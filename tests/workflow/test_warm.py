"""Jobs that a server forks."""

import os
import signal
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path

import psutil
import pytest
from support import checksums, entry, preparing

from epiclust.pipeline.warm import ADDRESS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks its jobs")

OWNER = (
    "import os; from epiclust.pipeline import warm; warm.start_server();"
    "print(os.environ[warm.ADDRESS], flush=True); input()"
)


@pytest.fixture
def owner():
    """The process that started a server, with its `address`."""
    with psutil.Popen([sys.executable, "-c", OWNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        owner.address = owner.stdout.readline().strip()
        yield owner
        with suppress(psutil.NoSuchProcess):
            owner.kill()


def reading_job(folder, address):
    """A client of the job that reads table.csv."""
    ingest = next(job for job in preparing(folder, entry(folder)).clean.lineage.values() if job.stage == "ingest")
    with chdir(folder):
        ingest.instructions().write(Path("job.json"))

    def start(log="log"):
        command = [sys.executable, "-m", "epiclust.stages", "job.json", "1", log]
        environment = os.environ | {ADDRESS: address}
        return psutil.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)

    return start


@pytest.fixture
def held(tmp_path, owner):
    """A client and its job, which waits for ever to write its log. It has complained of a missing table by then."""
    start = reading_job(tmp_path, owner.address)
    (tmp_path / "table.csv").unlink()
    os.mkfifo(tmp_path / "pipe")
    with start(log="pipe") as client:
        assert "Error in dataset 'd'" in client.stderr.readline() + client.stderr.readline()
        (job,) = owner.children()[0].children()
        yield client, job
        with suppress(psutil.NoSuchProcess):
            client.kill()


def have_ended(*processes):
    """An orphan may stay a zombie, in a container whose first process reaps none."""
    for _ in range(600):
        _, processes = psutil.wait_procs(processes, timeout=0.1)
        with suppress(psutil.NoSuchProcess):
            if all(process.status() == psutil.STATUS_ZOMBIE for process in processes):
                return True
    return False


def test_a_forked_job_writes_what_a_job_without_a_server_does(tmp_path, owner):
    for name, address in {"forked": owner.address, "alone": f"{owner.address}-gone"}.items():
        (tmp_path / name).mkdir()
        with reading_job(tmp_path / name, address)() as client:
            assert client.wait() == 0
        assert (tmp_path / name / "log").read_text().startswith("Finished ingest")
    assert checksums(tmp_path / "forked/intermediate") == checksums(tmp_path / "alone/intermediate") != {}


def test_a_forked_job_has_its_clients_folder_and_gives_it_its_status(tmp_path, held):
    client, job = held
    assert job.cwd() == str(tmp_path)
    assert (tmp_path / "pipe").read_text().startswith("Error in")
    assert client.wait() == 2


def test_a_killed_client_kills_its_job(held):
    client, job = held
    client.kill()
    assert have_ended(job)


def test_a_killed_job_fails_its_client(held):
    client, job = held
    job.kill()
    assert client.wait() == 128 + signal.SIGKILL


def test_the_server_and_its_jobs_die_with_their_owner(owner, held):
    client, job = held
    server = job.parent()
    owner.kill()
    assert have_ended(server, job)
    assert client.wait()
