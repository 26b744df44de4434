"""For the stages from a raw file to the matrix that is clustered."""

from dataclasses import dataclass, field
from typing import Literal

from epiclust.parameters.placement import Counting, Placement
from epiclust.parameters.reading import Reading
from epiclust.parameters.tables import Joining, TableSteps
from epiclust.parameters.variables import Recipe, Variables

ModelledAs = Literal["measurement", "categories", "count"]


@dataclass(frozen=True, kw_only=True)
class RawFile:
    """A file of the user's has `checksums`, its sidecars' too, unless it is `made_by_a_rule` at that path.

    For a file that is `absent`, the job is told what to say.
    """

    reading: Reading
    checksums: dict[str, str] = field(default_factory=dict)
    made_by_a_rule: str | None = None
    absent: str | None = None


@dataclass(frozen=True, kw_only=True)
class IngestParameters:
    """A long `table` has `steps`, which may use `variables`, and `counting` if its rows are points.

    `companions` are the files of its lookup table and its polygons.
    """

    table: RawFile
    steps: TableSteps | None = None
    variables: Variables = field(default_factory=dict)
    counting: Counting | None = None
    companions: dict[str, RawFile] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class DownloadParameters:
    """A reply is tried by the `reading` of a job that uses it, before it is kept."""

    url: str
    sha256: str | None
    reading: Reading


@dataclass(frozen=True)
class LayerChoice:
    placement: Placement
    where: str | None
    is_boundary: bool


@dataclass(frozen=True, kw_only=True)
class LocateParameters:
    joining: Joining
    variables: Variables
    placement: Placement
    layers: dict[str, LayerChoice]


@dataclass(frozen=True)
class CleanParameters:
    joining: Joining
    recipe: Recipe


@dataclass(frozen=True, kw_only=True)
class Coding:
    transform: str
    scale: str
    risk_share: float
    equal_domains: bool


@dataclass(frozen=True, kw_only=True)
class FeatureCoding:
    """A `named` feature has named categories."""

    unordered: bool = False
    ordered: bool = False
    named: bool = False
    transform: str | None = None
    modelled_as: ModelledAs | None = None
    risk: str | list[str] = "high"
    domain: str | None = None


@dataclass(frozen=True, kw_only=True)
class TransformParameters:
    """Without `features`, the food groups are taken. `needs` is the kind of columns that the method takes."""

    features: list[str]
    coding: Coding
    needs: str
    variables: dict[str, FeatureCoding]


@dataclass(frozen=True, kw_only=True)
class AssignParameters:
    """`checksums` are those of a model that is given as a file."""

    joining: Joining
    placement: Placement | None
    checksums: dict[str, str]
