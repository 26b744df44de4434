import os
import random
import resource
import signal
import subprocess
import time

import psutil
import pytest
from support import checksums, entry, save_config, snakemake, snakemake_command


@pytest.fixture(scope="module")
def clean_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    start = time.monotonic()
    snakemake(folder, {"datasets": {"d": entry(folder)}})
    return checksums(folder / "results"), time.monotonic() - start


@pytest.mark.parametrize("seed", range(int(os.environ.get("EPICLUST_KILLS", 2))))
def test_a_killed_run_is_finished_by_the_same_command(tmp_path, clean_build, seed):
    expected, seconds = clean_build
    command = snakemake_command(tmp_path, *save_config(tmp_path, {"datasets": {"d": entry(tmp_path)}}))
    with psutil.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True) as running:
        time.sleep(random.Random(seed).uniform(0.1, 0.95) * seconds)
        os.killpg(running.pid, signal.SIGKILL)
    again = subprocess.run(command, capture_output=True, text=True)
    if again.returncode:
        assert "--unlock" in again.stdout + again.stderr
        subprocess.run([*command, "--unlock"], check=True, capture_output=True)
        subprocess.run(command, check=True, capture_output=True)
    assert checksums(tmp_path / "results") == expected


def test_a_write_that_fails_midway_leaves_nothing_that_passes_as_done(tmp_path, clean_build):
    """A limit on file size fails a write as a full disk does."""
    command = snakemake_command(tmp_path, *save_config(tmp_path, {"datasets": {"d": entry(tmp_path)}}))
    failed = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (45_000, 45_000)),
    )
    assert failed.returncode
    assert "Check the free space" in failed.stderr
    assert not (tmp_path / "results/d/report.html").exists()
    subprocess.run(command, check=True, capture_output=True)
    assert checksums(tmp_path / "results") == clean_build[0]
