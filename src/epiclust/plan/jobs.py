"""Jobs, and the table of the stages that run them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from epiclust.plan.fingerprints import code_fingerprint, digest

INTERMEDIATE = "intermediate"
# Half of the usual `--cores 8`, so that one job can import and read while another computes.
SEVERAL = 4


class Stage(NamedTuple):
    """A rule. Memory (MB) and time (minutes) grow with the megabytes of raw input behind the job."""

    threads: int = 1
    memory: tuple[int, float] = (1000, 8)
    minutes: tuple[int, float] = (10, 0.02)
    group: str | None = None
    local: bool = False
    # Its timings would mean nothing with another job on the same cores.
    alone: bool = False


STAGES = {
    "example": Stage(local=True),
    "ingest": Stage(group="prepare"),
    "locate": Stage(group="prepare"),
    "clean": Stage(threads=2, minutes=(10, 0.2), group="prepare"),
    "transform": Stage(memory=(500, 5), group="prepare"),
    "describe": Stage(group="prepare"),
    "som": Stage(threads=2, minutes=(10, 0.1)),
    "cluster": Stage(threads=SEVERAL, memory=(1500, 12), minutes=(15, 0.3)),
    "resample": Stage(threads=SEVERAL, memory=(2000, 8), minutes=(30, 0.1)),
    "evaluate": Stage(threads=SEVERAL, memory=(2000, 12), minutes=(30, 0.2)),
    "patterns": Stage(threads=2, memory=(3000, 8)),
    "nearness": Stage(threads=SEVERAL, memory=(2000, 8), minutes=(20, 0.1)),
    "autocorrelation": Stage(memory=(2000, 8), group="present"),
    "draw": Stage(group="present"),
    "map": Stage(group="present"),
    "compare": Stage(group="present"),
    "report": Stage(group="present"),
    "assign": Stage(threads=2),
    "simulate": Stage(threads=SEVERAL, memory=(1000, 0), minutes=(10, 1)),
    "summarise_simulation": Stage(local=True),
    "time_methods": Stage(threads=SEVERAL, memory=(1500, 12), minutes=(20, 1), alone=True),
}


@dataclass(eq=False)
class Job:
    """One run of a stage. Its output folder is named for its settings, its code and its inputs' names.

    So a change to any of them asks for a folder that does not exist yet, whatever the timestamps say.
    `files` holds where raw files lie, which is no part of the name: their checksums are among the settings.
    """

    dataset: str
    stage: str
    label: str
    settings: dict[str, Any]
    inputs: Mapping[str, "Job | Download"] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    own_megabytes: float = 0.0

    @cached_property
    def code(self) -> tuple[str, dict[str, str | None]]:
        return code_fingerprint(("epiclust.stages.__main__", f"epiclust.stages.{self.stage}", *self.modules))

    @cached_property
    def name(self) -> str:
        inputs = {role: source.output for role, source in self.inputs.items()}
        return f"{self.label}-{digest([self.settings, inputs, self.code[0]])}"

    @cached_property
    def output(self) -> str:
        return f"{INTERMEDIATE}/{self.dataset}/{self.stage}/{self.name}"

    @cached_property
    def lineage(self) -> dict[str, "Job"]:
        """This job and all those before it, by output."""
        found = {self.output: self}
        for source in self.inputs.values():
            if isinstance(source, Job):
                found |= source.lineage
        return found

    @cached_property
    def megabytes(self) -> float:
        return sum(job.own_megabytes for job in self.lineage.values())


@dataclass(frozen=True)
class Download:
    """`reading` holds the settings of an ingest job that uses the file, so that a reply can be tried first."""

    url: str
    sha256: str | None
    filename: str
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def settings(self) -> dict[str, Any]:
        return {"url": self.url, "sha256": self.sha256, "name": self.reading["name"], "reading": self.reading}

    @property
    def key(self) -> str:
        return digest([self.url, self.sha256])

    @property
    def output(self) -> str:
        return f"downloads/{self.key}/{self.filename}"
