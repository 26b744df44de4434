"""Jobs, each named for all that decides its result."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from epiclust.parameters.preparing import DownloadParameters
from epiclust.pipeline.fingerprints import Code, code_fingerprint, digest
from epiclust.pipeline.folders import INTERMEDIATE, Instructions
from epiclust.pipeline.store import to_json


@dataclass(eq=False)
class Job:
    """One run of a stage. Its output folder is named for its parameters, its code and its inputs' names.

    So a change to any of them asks for a folder that does not exist yet, whatever the timestamps say. An input's
    role is the argument of the stage's `run` that takes it; one that is None is left out. `files` holds where raw
    files lie, by role, which is no part of the name: their checksums are among the parameters, unless they are
    `made_by_rules` of another workflow. `modules` are those that the stage imports by name.
    """

    dataset: str
    stage: str
    label: str
    parameters: object
    sources: Mapping[str, "Job | Download | None"] = field(default_factory=dict)
    _: KW_ONLY
    files: dict[str, str] = field(default_factory=dict)
    made_by_rules: list[str] = field(default_factory=list)
    modules: tuple[str, ...] = ()
    own_megabytes: float = 0.0

    @cached_property
    def inputs(self) -> dict[str, "Job | Download"]:
        return {role: source for role, source in self.sources.items() if source}

    @cached_property
    def told(self) -> object:
        return to_json(self.parameters)

    @cached_property
    def code(self) -> Code:
        return code_fingerprint(("epiclust.stages.__main__", f"epiclust.stages.{self.stage}", *self.modules))

    @cached_property
    def name(self) -> str:
        inputs = {role: source.output for role, source in self.inputs.items()}
        return f"{self.label}-{digest([self.stage, self.told, inputs, self.code.digest])}"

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
            stage=self.stage,
            dataset=self.dataset,
            label=self.label,
            output=self.output,
            parameters=self.told,
            inputs={role: source.output for role, source in self.inputs.items()},
            files=self.files,
            code=self.code.parts,
            made_by_rules=self.made_by_rules,
            link=link,
        )


@dataclass(frozen=True)
class Download:
    parameters: DownloadParameters = field(compare=False)
    key: str
    filename: str
    stage = "download"

    @property
    def output(self) -> str:
        return f"downloads/{self.key}/{self.filename}"


def several(role: str, jobs: Mapping[str, Job | None]) -> dict[str, Job | None]:
    """Inputs that a stage takes as one mapping."""
    return {f"{role}:{key}": job for key, job in jobs.items()}
