"""What the rules ask of a plan: a job's inputs, instructions and resources, and whether it is safe to run."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from epiclust.errors import InputError, nearest
from epiclust.methods import METHODS
from epiclust.parameters.fitting import ClusterParameters
from epiclust.pipeline.fingerprints import digest, digest_of_files
from epiclust.pipeline.folders import (
    INTERMEDIATE,
    RESULTS,
    Instructions,
    foreign_files,
    instructions_of,
    linked_version,
    published_datasets,
)
from epiclust.pipeline.jobs import Job
from epiclust.pipeline.reasons import because
from epiclust.pipeline.records import Record, refuse_to_replace
from epiclust.pipeline.store import load, to_json
from epiclust.pipeline.workflow import Plan


@dataclass(frozen=True)
class Order:
    """The file that tells a job what to do, and the line that tells the user."""

    path: Path
    instructions: Instructions
    message: str


class Orders:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.jobs = {(job.dataset, job.name): job for job in plan.jobs.values()}
        self.link_of = {job.output: link for link, job in plan.links.items()}

    def check_folders(self) -> None:
        """Snakemake removes a job's whole folder, and its log, before it runs the job again."""
        refuse_to_replace([path for output in self.plan.jobs for path in foreign_files(Path(output))])

    def linked_job(self, link: str) -> Job:
        if link not in self.plan.links:
            raise InputError(f"No job of this config makes {link}. {nearest(link, self.plan.links)}")
        if os.path.lexists(link) and not linked_version(Path(link)):
            refuse_to_replace([Path(link)])
        return self.plan.links[link]

    def keys_to_fetch(self) -> list[str]:
        """Of the downloads, but for those in whose place the user has put a file."""
        paths = {key: Path(download.output) for key, download in self.plan.downloads.items()}
        return [
            key
            for key, path in paths.items()
            if not os.path.lexists(path) or Record.read(path.parent).owns(path.name, self.plan.finder.checksum)
        ]

    def stage(self, job: Job) -> Order:
        link = self.link_of[job.output]
        message = f"{job.dataset}: {job.stage} {job.label}{because(linked_version(Path(link)), job)}"
        return Order(instructions_of(Path(job.output)), job.instructions(link), message)

    def download(self, key: str) -> Order:
        download = self.plan.downloads[key]
        users = ", ".join(sorted({job.dataset for job in self.plan.jobs.values() if download in job.inputs.values()}))
        told = Instructions(
            stage="download", dataset=users, output=download.output, parameters=to_json(download.parameters)
        )
        return Order(Path(INTERMEDIATE, ".epiclust", f"{key}.json"), told, f"{users}: download {download.filename}")

    def publish(self, name: str) -> Order:
        final, folder = self.plan.finals[name], RESULTS / name
        current = {link: job.output for link, job in self.plan.links.items() if job.dataset == final.dataset}
        told = Instructions(
            stage="publish",
            dataset=final.dataset,
            output=str(folder),
            parameters=current,
            inputs={"final": final.output},
        )
        source = Record.read(folder).source
        message = f"{final.dataset}: publish {folder}{because(Path(source) if source else None, final)}"
        return Order(Path(INTERMEDIATE, final.dataset, ".epiclust", "publish.json"), told, message)

    def index(self) -> Order:
        told = Instructions(stage="index", dataset="index", output=str(RESULTS), parameters=None)
        return Order(Path(INTERMEDIATE, ".epiclust", "index.json"), told, "List the datasets in results/index.html")

    def index_source(self) -> str:
        return digest(published_datasets() | {name: job.output for name, job in self.plan.reports.items()})


def is_published(folder: Path, outputs: Sequence[str], source: str) -> bool:
    """Refuses if one of `outputs`, which Snakemake may remove, is the user's."""
    record = Record.read(folder)
    refuse_to_replace(record.foreign(outputs))
    return record.is_complete(source)


def declarable(path: str) -> bool:
    """Snakemake takes braces for a wildcard, and fails a job whose input is dated in the future."""
    return "{" not in path and not (Path(path).exists() and Path(path).stat().st_mtime > time.time())


def has_read_another_file(job: Job) -> bool:
    """For a job whose file another rule makes, and which is therefore not named for that file's checksum."""
    record = Record.read(Path(job.output))
    return bool(record.source) and record.source != digest_of_files(job.made_by_rules)


def matrix_megabytes(job: Job, threads: int) -> float:
    """Flexible-beta holds n² distances for each fit under way, and will take only half of its job's memory."""
    cluster = job if job.stage == "cluster" else job.inputs["fits"]
    assert isinstance(cluster, Job) and isinstance(cluster.parameters, ClusterParameters)
    coded = Path(cluster.inputs["coded"].output)
    # Snakemake asks again once the inputs exist.
    if METHODS[cluster.parameters.method].linkage != "flexible" or cluster.parameters.som or not coded.exists():
        return 0
    fits = 1 if job is cluster else threads
    return 8 * len(load(coded).rows) ** 2 * max(fits, 2) / 1e6


def for_attempt(amount: float, attempt: int) -> int:
    return math.ceil(amount * 2 ** (attempt - 1))


def failures(since: float) -> str:
    """What the jobs that failed in this run said, to repeat after Snakemake's own account."""
    logs = (path for path in sorted(Path("logs").rglob("*.log")) if path.is_file() and path.stat().st_mtime >= since)
    messages = dict.fromkeys(path.read_text(encoding="utf-8", errors="replace") for path in logs)
    return "".join(f"\n{message}" for message in messages if message.startswith(("Error in", "A fault in")))
