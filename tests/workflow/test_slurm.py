"""Through a mock submitter and, with EPICLUST_SLURM=1, on the one-node cluster that tests/start_slurm.sh starts."""

import os
import re
import shlex
import subprocess
import sys
import time

import pytest
from support import ROOT, checksums, entry, save_config, snakemake, snakemake_command, three_groups

needs_slurm = pytest.mark.skipif(not os.environ.get("EPICLUST_SLURM"), reason="EPICLUST_SLURM is not set")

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


@needs_slurm
@pytest.mark.xdist_group("examples")
def test_the_default_run(examples, tmp_path):
    run_and_cancel_a_job(tmp_path)
    assert checksums(tmp_path / "results") == checksums(examples / "results")


@needs_slurm
@pytest.mark.xdist_group("examples")
def test_a_sharded_simulation(tmp_path):
    study = {"geometries": ["spheres"], "replicates": 120}
    (local := tmp_path / "local").mkdir()
    snakemake(local, {"simulations": {"s": study}})
    run_and_cancel_a_job(tmp_path, *save_config(tmp_path, {"simulations": {"s": study | {"shard_size": 60}}}))
    assert checksums(tmp_path / "results") == checksums(local / "results")


def test_the_documented_command_for_other_schedulers(tmp_path):
    """The mock `qsub` notes what it is asked for, and runs the job at once with a fresh environment."""
    (qsub := tmp_path / "qsub").write_text(
        f'#!/bin/sh\necho "$2 $4" >> {tmp_path}/submitted\nenv -u EPICLUST_LAUNCHED_IN sh "$5" >&2\necho 1\n'
    )
    qsub.chmod(0o755)
    for part in ("raw", "configs"):
        (tmp_path / part).mkdir()
    config = save_config(tmp_path / "configs", {"data_dir": "raw", "datasets": {"d": entry(tmp_path / "raw")}})
    page = (ROOT / "docs/clusters.md").read_text(encoding="utf-8").replace("\\\n", "")
    documented = shlex.split(re.search(r"epiclust run .*cluster-generic.*", page)[0].replace("my.yaml", config[1]))
    done = subprocess.run(
        [sys.executable, "-m", *documented, "--directory", "work", "--seconds-between-status-checks", "1"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "work/results/index.html").exists()
    requests = (tmp_path / "submitted").read_text().splitlines()
    # The two groups, the fit and its evidence. Publishing stays here.
    assert len(requests) == 4
    assert all(re.fullmatch(r"select=1:ncpus=\d:mem=\d+mb walltime=00:\d+:00", request) for request in requests)


def test_flexible_beta_asks_for_memory_for_its_matrix(tmp_path):
    rows = 30_000
    analyses = {"tree": {"method": "flexible", "k": 3}, "main": {"k": 3}}
    config = {"datasets": {"d": entry(tmp_path, three_groups(rows), analyses=analyses)}}
    snakemake(tmp_path, config, "--until", "transform")
    (qsub := tmp_path / "qsub").write_text(f'#!/bin/sh\necho "$1 $2" >> {tmp_path}/submitted\nexit 1\n')
    qsub.chmod(0o755)
    submit = ["--cluster-generic-submit-cmd", f"{qsub} {{wildcards.job}} {{resources.mem_mb}}"]
    options = ["--executor", "cluster-generic", "--jobs", "5", "--keep-going", "--until", "cluster", *submit]
    snakemake(tmp_path, config, *options, succeeds=False)
    asked = dict(re.findall(r"(\w+)-\w+ (\d+)", (tmp_path / "submitted").read_text()))
    assert int(asked["tree"]) - int(asked["main"]) == 2 * 8 * rows**2 / 1e6
