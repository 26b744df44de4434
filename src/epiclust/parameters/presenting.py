"""For the stages that make figures, tables and pages."""

from dataclasses import dataclass
from typing import Literal

from epiclust.parameters.variables import Imputing, Questions, SurveyColumns

# Places have one report for all. People have one to share, and one that is confidential.
Audience = Literal["all", "shared", "confidential"]


@dataclass(frozen=True, kw_only=True)
class Look:
    audience: Audience
    synthetic: bool


@dataclass(frozen=True, kw_only=True)
class Naming:
    """`given` has the config's names for clusters, by analysis and number. Others follow the `primary` analysis."""

    primary: str
    given: dict[str, dict[int, str]]
    colours: list[str]


@dataclass(frozen=True, kw_only=True)
class LayerLook:
    kind: str
    label: str


@dataclass(frozen=True, kw_only=True)
class DrawParameters:
    analysis: str
    look: Look
    naming: Naming
    fence: float


@dataclass(frozen=True, kw_only=True)
class MapParameters:
    analysis: str
    look: Look
    naming: Naming
    layers: dict[str, LayerLook]


@dataclass(frozen=True, kw_only=True)
class Remark:
    """What the config says of a variable for the report's table of them."""

    label: str | None = None
    domain: str | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class DrawDataParameters:
    """`notes` has the caveat of each test of association."""

    look: Look
    remarks: dict[str, Remark]
    correlation_threshold: float
    notes: list[str | None]
    layers: dict[str, LayerLook]


@dataclass(frozen=True, kw_only=True)
class DrawComparisonParameters:
    analyses: list[str]
    look: Look
    naming: Naming


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """What the methods text says of the cleaning. `iotf` lists the editions of those cut-offs that formulas use."""

    questionnaire: Questions | None
    missing_data: Imputing
    survey: SurveyColumns | None
    iotf: list[str]


@dataclass(frozen=True, kw_only=True)
class ReportParameters:
    """`settings` is the dataset's entry as each audience's summary.json may give it."""

    title: str
    description: str | None
    credits: list[dict[str, str | None]]
    synthetic: bool
    rows: Literal["people", "places"]
    analyses: list[str]
    naming: Naming
    layers: dict[str, LayerLook]
    tiles: str | None
    preparation: Preparation
    seed: int
    settings: dict[Audience, dict[str, object]]
    versions: dict[str, str]
