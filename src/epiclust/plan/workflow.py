"""Every job that a config asks for, in the form that the rules look up."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from epiclust.plan.experiments import assign_job, comparison_job, simulation_job
from epiclust.plan.files import Finder
from epiclust.plan.fingerprints import digest, write_whole
from epiclust.plan.fitting import Fitting
from epiclust.plan.jobs import INTERMEDIATE, STAGES, Download, Job
from epiclust.plan.presenting import report_job
from epiclust.settings.config import Simulation, validate


class Plan:
    """`finals` maps a folder under results/ to the job whose output is published there.

    `folders` are where relative paths are looked for after the working folder.
    """

    def __init__(self, config: Mapping[str, Any], folders: Sequence[Path], remember: bool = True) -> None:
        self.planned_at = time.time()
        self.config = settings = validate(config)
        written = [f"results/{name}" for name in (*settings.datasets, *settings.new_rows)]
        finder = Finder(settings.data_dir, folders, written, remember)
        self.fittings = {
            name: Fitting(name, dataset, settings.seed, finder) for name, dataset in sorted(settings.datasets.items())
        }
        self.reports = {name: report_job(fitting) for name, fitting in self.fittings.items()}
        self.assigned = {
            name: assign_job(name, rows, self.fittings, finder) for name, rows in settings.new_rows.items()
        }
        studies = settings.simulations or {"small": Simulation(orientation="reflected")}
        self.simulations = {
            f"simulation/{name}": simulation_job(name, study, settings.seed) for name, study in studies.items()
        }
        self.comparisons = {f"comparison/{name}": comparison_job(fitting) for name, fitting in self.fittings.items()}
        self.finals = self.reports | self.assigned | self.simulations | self.comparisons
        self.jobs = {output: job for final in self.finals.values() for output, job in final.lineage.items()}
        self.downloads = {
            source.key: source
            for job in self.jobs.values()
            for source in job.inputs.values()
            if isinstance(source, Download)
        }
        self._names: dict[str, list[str]] = {}
        for job in self.jobs.values():
            self._names.setdefault(job.dataset, []).append(f"{job.stage}/{job.name}")

    def targets(self, finals: Mapping[str, Job], file: str) -> list[str]:
        """Published files, and the folders behind them, which are missing after any change that matters."""
        return [path for name, job in finals.items() for path in (job.output, f"results/{name}/{file}")]

    def default_targets(self) -> list[str]:
        asked = self.targets(self.reports, "report.html") + self.targets(self.assigned, "assignments.csv")
        asked += self.targets(self.simulations, "report.html") if self.config.simulations else []
        return asked + (["results/index.html"] if self.reports else [])

    def job(self, stage: str, wildcards: Any) -> Job:
        return self.jobs[f"{INTERMEDIATE}/{wildcards.dataset}/{stage}/{wildcards.job}"]

    def inputs(self, stage: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: [source.output for _, source in sorted(self.job(stage, wildcards).inputs.items())]

    def instructions(self, stage: str) -> Callable[[Any], str]:
        """The path of the file that tells a job what to do. Its name changes only with the job's."""

        def write(wildcards: Any) -> str:
            job = self.job(stage, wildcards)
            content = {
                "stage": stage,
                "dataset": job.dataset,
                "label": job.label,
                "settings": job.settings,
                "roles": sorted(job.inputs),
                "files": job.files,
            }
            return _note(f"{job.dataset}/instructions/{stage}/{job.name}.json", content)

        return write

    def publishing(self, name: str) -> str:
        """Instructions that list the jobs to keep when a folder of results is published."""
        job = self.finals[name]
        content = {
            "stage": "publish",
            "dataset": job.dataset,
            "label": "",
            "settings": {"keep": sorted(self._names[job.dataset])},
            "roles": ["final"],
        }
        return _note(f"{job.dataset}/instructions/publish.json", content)

    def indexing(self) -> str:
        names = list(self.reports)
        content = {"stage": "index", "dataset": "index", "label": "", "settings": {}, "roles": names}
        return _note(f"_index/{digest(names)}.json", content)

    def fetching(self, wildcards: Any) -> str:
        download = self.downloads[wildcards.key]
        users = sorted({job.dataset for job in self.jobs.values() if download in job.inputs.values()})
        content = {
            "stage": "download",
            "dataset": ", ".join(users),
            "label": "",
            "settings": download.settings,
            "roles": [],
        }
        return _note(f"_downloads/{download.key}.json", content)

    def failures(self) -> str:
        """What the jobs that failed in this run said, to repeat after Snakemake's own account."""
        logs = (path for path in sorted(Path("logs").rglob("*.log")) if path.stat().st_mtime >= self.planned_at)
        messages = dict.fromkeys(path.read_text(encoding="utf-8") for path in logs)
        return "".join(f"\n{message}" for message in messages if not message.startswith("Finished"))

    def resource(self, stage: str, kind: str) -> Callable[[Any, int], int]:
        """Memory or minutes, from the size of the raw files, and doubled on each retry."""
        base, per_megabyte = getattr(STAGES[stage], kind)

        def estimate(wildcards: Any, attempt: int) -> int:
            return math.ceil((base + per_megabyte * self.job(stage, wildcards).megabytes) * 2 ** (attempt - 1))

        return estimate


def _note(name: str, content: dict[str, Any]) -> str:
    path, text = Path(INTERMEDIATE, name), json.dumps(content, sort_keys=True)
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_whole(path, text)
    return str(path)
