"""On the one-node cluster that tests/start_slurm.sh starts. Set EPICLUST_SLURM=1 to run these."""

import os
import subprocess
import time

import pytest
from support import ROOT, checksums, save_config, snakemake, snakemake_command

pytestmark = [
    pytest.mark.skipif(not os.environ.get("EPICLUST_SLURM"), reason="EPICLUST_SLURM is not set"),
    pytest.mark.xdist_group("examples"),
]

# That cluster keeps no accounts, so its jobs are followed with squeue.
ON_SLURM = [
    "--profile",
    str(ROOT / "profiles/slurm"),
    "--slurm-no-account",
    "--slurm-status-command",
    "squeue",
]
ON_SLURM += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]


def run_and_cancel_a_job(folder, *options):
    log = folder / "snakemake.log"
    with (
        log.open("w") as file,
        subprocess.Popen(snakemake_command(folder, *ON_SLURM, *options), stderr=file, stdout=file) as running,
    ):
        jobs = []
        while running.poll() is None and not jobs:
            time.sleep(0.5)
            listed = subprocess.check_output(["squeue", "-h", "-t", "RUNNING", "-o", "%i %k"], text=True).splitlines()
            jobs = [line.split()[0] for line in listed if "rule_simulate" in line or "rule_evaluate" in line]
        time.sleep(3)
        subprocess.run(["scancel", *jobs[:1]], check=True)
    assert running.returncode == 0, log.read_text()[-3000:]
    assert "CANCELLED" in log.read_text()


def test_the_default_run(examples, tmp_path):
    run_and_cancel_a_job(tmp_path)
    assert checksums(tmp_path / "results") == checksums(examples / "results")


def test_a_sharded_simulation(tmp_path):
    study = {"geometries": ["spheres"], "replicates": 120}
    (local := tmp_path / "local").mkdir()
    snakemake(local, {"simulations": {"s": study}})
    run_and_cancel_a_job(tmp_path, *save_config(tmp_path, {"simulations": {"s": study | {"shard_size": 60}}}))
    assert checksums(tmp_path / "results") == checksums(local / "results")
