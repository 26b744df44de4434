"""Jobs, each named for all that decides its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from epiclust.plan.fingerprints import Code, code_fingerprint, digest
from epiclust.plan.store import INTERMEDIATE, Instructions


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
    files: dict[str, str] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    own_megabytes: float = 0.0

    @cached_property
    def code(self) -> Code:
        return code_fingerprint(("epiclust.stages.__main__", f"epiclust.stages.{self.stage}", *self.modules))

    @cached_property
    def name(self) -> str:
        inputs = {role: source.output for role, source in self.inputs.items()}
        return f"{self.label}-{digest([self.stage, self.settings, inputs, self.code.digest])}"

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

    def outputs_of(self, stage: str) -> list[str]:
        """Those of this job's inputs that the stage makes."""
        return sorted({source.output for source in self.inputs.values() if source.stage == stage})

    def instructions(self, link: str | None = None) -> Instructions:
        return Instructions(
            self.stage,
            self.dataset,
            self.label,
            self.output,
            self.settings,
            inputs={role: source.output for role, source in self.inputs.items()},
            files=self.files,
            code=self.code.parts,
            link=link,
        )


@dataclass(frozen=True)
class Download:
    """`reading` holds the settings of an ingest job that uses the file, so that a reply can be tried first."""

    url: str
    sha256: str | None
    filename: str
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
    stage = "download"

    @property
    def settings(self) -> dict[str, Any]:
        return {"url": self.url, "sha256": self.sha256, "name": self.reading["name"], "reading": self.reading}

    @property
    def key(self) -> str:
        return digest([self.url, self.sha256])

    @property
    def output(self) -> str:
        return f"downloads/{self.key}/{self.filename}"
