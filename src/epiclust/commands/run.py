"""`epiclust run`: Snakemake on the bundled workflow, and then the verdicts."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from epiclust.bundle import BUNDLE
from epiclust.commands.configs import combined, find_configs
from epiclust.commands.run_progress import ProgressBar, show
from epiclust.pipeline import warm
from epiclust.pipeline.folders import RESULTS
from epiclust.pipeline.records import Record
from epiclust.settings.config import validate

_SECONDS_BETWEEN_READS = 0.1
# As `-m snakemake`, which would spend a fifth of a second searching its own imports for garbage.
_SNAKEMAKE = "import gc, runpy; gc.set_threshold(100_000); runpy.run_module('snakemake', alter_sys=True)"


def main(options: Namespace) -> int:
    configs = find_configs(options.configfile)
    # This also keeps from Snakemake a config that asks it to run embedded code (`__use_yte__`).
    validate(combined(configs, options.config))
    if not options.profile and not {"-n", "--dry-run", "--dryrun"}.intersection(options.passed_on):
        # The workflow would start it with the first job. Here it imports while Snakemake does.
        warm.start_server()
    command = _command(options, configs)
    # The workflow lists its results in this file only if it is really run: not for --dag, --dry-run and their kin.
    with NamedTemporaryFile() as listed:
        environment = os.environ | {"EPICLUST_LAUNCHED_IN": str(Path.cwd()), "EPICLUST_LIST_RESULTS": listed.name}
        if options.verbose:
            status, unseen = _run_logged(command, environment, partial(show, stream=sys.stderr))[0], ""
        else:
            with closing(ProgressBar()) as bar:
                status, unseen = _run_logged(command, environment, bar.follow)
        listing = listed.read()
    if status or not listing:
        show(unseen, sys.stderr)
    for name, source in json.loads(listing or "{}").items():
        folder = options.directory / RESULTS / name
        # A failed run may leave older results.
        if Record.read(folder).is_complete(source):
            show(_findings(folder), sys.stdout)
    return status


def _command(options: Namespace, configs: list[Path]) -> list[str]:
    command = [sys.executable, "-P", "-c", _SNAKEMAKE, *options.passed_on]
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
    return command


def _run_logged(command: list[str], environment: dict[str, str], follow: Callable[[str], None]) -> tuple[int, str]:
    """The exit status and the whole log, which `follow` is given as it grows.

    The log goes to a file, never a pipe: Snakemake waits for ever if it cannot write that a job has failed.
    """
    pieces: list[str] = []
    with (
        NamedTemporaryFile() as log,
        Path(log.name).open(errors="replace") as reader,
        subprocess.Popen(command, env=environment, stderr=log) as snakemake,
    ):
        while snakemake.returncode is None:
            # Ctrl-C reaches Snakemake too, which needs time to tidy up.
            with suppress(KeyboardInterrupt):
                with suppress(subprocess.TimeoutExpired):
                    snakemake.wait(_SECONDS_BETWEEN_READS)
                pieces.append(reader.read())
                follow(pieces[-1])
    return snakemake.returncode, "".join(pieces)


def _findings(folder: Path) -> str:
    report = folder / "report.html"
    lines = [str(report if report.exists() else folder / "assignments.csv")]
    if Record.read(folder).owns("summary.json"):
        summary = json.loads((folder / "summary.json").read_bytes())
        caveat = "; synthetic data" if summary["synthetic"] else ""
        for name, analysis in summary["analyses"].items():
            lines.append(f"  {name}: {analysis['headline']} ({analysis['method']}, k = {analysis['k']}{caveat})")
    return "\n" + "\n".join(lines) + "\n"
