"""What a report leads with, and what it puts aside."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from epiclust.artifacts.exhibits import Paragraph, Picture, Tabular
from epiclust.parameters.presenting import Audience
from epiclust.report.sections.alarms import Headline
from epiclust.report.wording import sentences

if TYPE_CHECKING:
    from epiclust.report.assembly import Chapter, Section

_DIAGNOSTIC = {"evidence", "outliers", "model", "comparison"}


@dataclass(frozen=True, kw_only=True)
class Contents:
    """All that one audience's page and manuscript say. The main analysis is first, and so is the flow in `data`."""

    title: str
    description: str | None
    credits: list[dict[str, str | None]]
    synthetic: bool
    audience: Audience
    noun: str
    notes: list[str]
    findings: list[str]
    alarms: list[Headline]
    disease: list[Paragraph | Picture | Tabular]
    analyses: list["Chapter"]
    data: list[Paragraph | Picture | Tabular]
    closing: list["Section"]
    methods: list[str]
    references: list[str]


def is_diagnostic(section: "Section") -> bool:
    return section.items[0].section in _DIAGNOSTIC


def in_reading_order(sections: Sequence["Section"]) -> list["Section"]:
    return sorted(sections, key=is_diagnostic)


def leading_picture(chapters: Sequence["Chapter"], noun: str) -> Picture | None:
    """The map of places, and otherwise the profiles."""
    items = [item for chapter in chapters for section in chapter.sections for item in section.items]
    names = (".map_clusters.svg", ".profiles.svg") if noun == "places" else (".profiles.svg",)
    return next(
        (item for name in names for item in items if isinstance(item, Picture) and item.file.endswith(name)), None
    )


def side_by_side(chapters: Sequence["Chapter"]) -> Tabular:
    return Tabular(
        section="comparison",
        file="summary.json",
        title="The analyses side by side",
        caption="The first is the main analysis.",
        columns=["Analysis", "Verdict", "Clusters", "Method"],
        rows=[[chapter.name, chapter.headline, str(chapter.k), chapter.method] for chapter in chapters],
        wordy=[True, True, False, True],
        marked=[],
        more=0,
    )


def alt_text(picture: Picture) -> str:
    return sentences(f"{picture.title}.", picture.described or picture.caption)
