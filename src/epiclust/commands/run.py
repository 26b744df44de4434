"""`epiclust run`: Snakemake on the bundled workflow, and then the verdicts."""

import json
import subprocess
import sys
from argparse import Namespace
from contextlib import chdir
from pathlib import Path

from epiclust.bundle import BUNDLE
from epiclust.commands.configs import combined, find_configs
from epiclust.plan.workflow import Plan


def main(options: Namespace) -> int:
    configs, here = find_configs(options.configfile), Path.cwd()
    config = combined(configs, options.config)
    options.directory.mkdir(parents=True, exist_ok=True)
    with chdir(options.directory):
        # Planning first also keeps from Snakemake a config that asks it to run embedded code (`__use_yte__`).
        plan = Plan(config, [*(path.parent for path in configs), here])
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *options.passed_on,
        "--snakefile",
        str(BUNDLE / "Snakefile"),
        "--directory",
        str(options.directory),
    ]
    if options.profile:
        bundled = BUNDLE / "profiles" / options.profile
        command += [
            "--profile",
            str(bundled) if bundled.is_dir() and not Path(options.profile).exists() else options.profile,
        ]
    elif not any(word.startswith(("--cores", "-c", "--jobs", "-j")) for word in options.passed_on):
        command += ["--cores", "all"]
    command += ["--configfile", *map(str, configs)] * bool(configs) + ["--config", *options.config] * bool(
        options.config
    )
    with subprocess.Popen(command) as snakemake:
        try:
            snakemake.wait()
        except KeyboardInterrupt:
            snakemake.wait()
    for name, job in plan.finals.items():
        _announce(options.directory / job.output, options.directory / "results" / name)
    return snakemake.returncode


def _announce(built: Path, published: Path) -> None:
    """Only results that are those of this config: a failed run may leave older ones."""
    main_file = next((name for name in ("report.html", "assignments.csv") if (built / name).exists()), None)
    if not (
        main_file
        and (published / main_file).exists()
        and (published / main_file).read_bytes() == (built / main_file).read_bytes()
    ):
        return
    print(f"\n{published / main_file}")
    if (published / "summary.json").exists():
        summary = json.loads((published / "summary.json").read_text(encoding="utf-8"))
        for name, analysis in summary["analyses"].items():
            print(
                f"  {name}: {analysis['headline']} ({analysis['method']}, k = "
                f"{analysis['k']}{'; synthetic data' * summary['synthetic']})"
            )
