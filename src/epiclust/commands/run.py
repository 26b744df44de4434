"""`epiclust run`: Snakemake on the bundled workflow, and then the verdicts."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import NamedTemporaryFile

from epiclust.bundle import BUNDLE
from epiclust.commands.configs import combined, find_configs
from epiclust.pipeline.folders import RESULTS
from epiclust.pipeline.records import Record
from epiclust.settings.config import validate


def main(options: Namespace) -> int:
    configs = find_configs(options.configfile)
    # This also keeps from Snakemake a config that asks it to run embedded code (`__use_yte__`).
    validate(combined(configs, options.config))
    command = [sys.executable, "-P", "-m", "snakemake", *options.passed_on]
    command += ["--snakefile", str(BUNDLE / "Snakefile"), "--directory", str(options.directory)]
    if options.profile:
        bundled = BUNDLE / "profiles" / options.profile
        is_bundled = bundled.is_dir() and not Path(options.profile).exists()
        command += ["--profile", str(bundled) if is_bundled else options.profile]
    elif not any(word.startswith(("--cores", "-c", "--jobs", "-j")) for word in options.passed_on):
        command += ["--cores", "all"]
    if configs:
        command += ["--configfile", *map(str, configs)]
    if options.config:
        command += ["--config", *options.config]
    # The workflow lists its results in this file only if it is really run: not for --dag, --dry-run and their kin.
    with NamedTemporaryFile() as listed:
        environment = os.environ | {"EPICLUST_LAUNCHED_IN": str(Path.cwd()), "EPICLUST_LIST_RESULTS": listed.name}
        with subprocess.Popen(command, env=environment) as snakemake:
            try:
                snakemake.wait()
            except KeyboardInterrupt:
                snakemake.wait()
        sources = json.loads(listed.read() or "{}")
    for name, source in sources.items():
        # A failed run may leave older results.
        if Record.read(options.directory / RESULTS / name).is_complete(source):
            _announce(options.directory / RESULTS / name)
    return snakemake.returncode


def _announce(folder: Path) -> None:
    report = folder / "report.html"
    print(f"\n{report if report.exists() else folder / 'assignments.csv'}")
    if Record.read(folder).owns("summary.json"):
        summary = json.loads((folder / "summary.json").read_bytes())
        caveat = "; synthetic data" if summary["synthetic"] else ""
        for name, analysis in summary["analyses"].items():
            print(f"  {name}: {analysis['headline']} ({analysis['method']}, k = {analysis['k']}{caveat})")
