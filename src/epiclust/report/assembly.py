"""One audience's page, manuscript and summary.json, from its numbers and the exhibits that earlier jobs made."""

import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from epiclust.artifacts.disease import Alarm
from epiclust.artifacts.exhibits import Exhibits, MethodNote, Paragraph, Picture, Tabular
from epiclust.artifacts.presented import Presented
from epiclust.parameters.presenting import Audience, Look, ReportParameters
from epiclust.report.manuscript import write_manuscript
from epiclust.report.naming import legend_of
from epiclust.report.outline import Contents
from epiclust.report.page import images_of, write_page
from epiclust.report.sections import alarms, preparation, verdict
from epiclust.report.sheet import AFTERWARDS, Sheet
from epiclust.report.wording import HIDDEN, interval

if TYPE_CHECKING:
    from epiclust.report.interactive_map import Atlas

_OF_AN_ANALYSIS = {
    "clusters": "Profiles",
    "evidence": "Evidence",
    "classes": "The latent classes",
    "continuum": "The continuum",
    "outcomes": "Outcomes",
    "outliers": "Outliers",
    "maps": "Maps",
    "model": "The model",
}
_CLOSING = {"comparison": "The analyses compared", "associations": "Associations", "spatial": "Spatial patterns"}


class Section(NamedTuple):
    title: str
    items: list[Paragraph | Picture | Tabular]


class Cluster(NamedTuple):
    key: str
    name: str
    colour: str
    share: str


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """One analysis on the page."""

    name: str
    method: str
    k: int
    verdict: str
    headline: str
    explanation: str
    advice: str
    clusters: list[Cluster]
    sections: list[Section]


@dataclass(frozen=True, kw_only=True)
class Report:
    """`of_analyses` has each analysis's exhibits, and `of_dataset` the rest. `checksums` are by file name."""

    parameters: ReportParameters
    audience: Audience
    numbers: Presented
    alarms: list[Alarm]
    of_analyses: Mapping[str, list[Exhibits]]
    of_dataset: list[Exhibits]
    atlas: "Atlas | None"
    id_name: str
    checksums: dict[str, str]

    def write(self, results: Path) -> None:
        parameters, overview = self.parameters, self.numbers.overview
        folder = results / "confidential" if self.audience == "confidential" else results
        opening = Sheet(results, Look(audience=self.audience, synthetic=parameters.synthetic))
        preparation.add(opening, overview, self.numbers.findings, parameters)
        alarms.add_methods(opening, self.alarms)
        leading, *others = [self.of_analyses[name] for name in parameters.analyses] or [[]]
        parts = [opening.exhibits, *leading, *self.of_dataset, *(part for listed in others for part in listed)]
        for part in parts:
            for name in ("figures", "tables", "confidential"):
                if part.folder != results and (part.folder / name).is_dir():
                    shutil.copytree(part.folder / name, results / name, dirs_exist_ok=True)
            for listed in part.folder.glob("places.*") if part.folder != results else ():
                shutil.copy(listed, results)
        notes = [note for part in parts for note in part.methods]
        used = f"The analysis used epiclust {parameters.versions['epiclust']}, with the seed {parameters.seed}."
        chapters = [self._chapter(name) for name in parameters.analyses]
        contents = Contents(
            title=parameters.title,
            description=parameters.description,
            credits=parameters.credits,
            synthetic=parameters.synthetic,
            audience=self.audience,
            noun=parameters.rows,
            notes=preparation.notes(overview),
            findings=[sentence for part in (opening.exhibits, *leading) for sentence in part.findings],
            alarms=alarms.headlines(self.alarms, opening.is_shared),
            disease=[item for part in self.of_dataset for item in part.items if item.section == "disease"],
            analyses=chapters,
            data=[item for part in self.of_dataset for item in part.items if item.section == "data"],
            closing=_sections(self.of_dataset, _CLOSING),
            methods=_paragraphs([*notes, MethodNote(AFTERWARDS, used, [])]),
            references=sorted({f"{cited.key}. {cited.reference}" for note in notes for cited in note.citations}),
        )
        write_page(folder / "report.html", "report.html", images=images_of(parts), map=self._map(), **vars(contents))
        write_manuscript(folder / "manuscript.docx", contents, results)
        summary = json.dumps(self._summary(chapters), indent=1, ensure_ascii=False)
        (folder / "summary.json").write_text(summary + "\n", encoding="utf-8")

    def _chapter(self, name: str) -> Chapter:
        findings = self.numbers.findings[name]
        evidence, legend = findings.fitting.evidence, legend_of(name, self.numbers.findings, self.parameters.naming)
        shares = [
            HIDDEN if pd.isna(percent) else interval(percent, float("nan"), float("nan"), unit="%")
            for percent in findings.clusters.sizes["percent"]
        ]
        return Chapter(
            name=name,
            method=findings.fitting.title,
            k=evidence.k,
            verdict=evidence.verdict,
            headline=verdict.headline(evidence),
            advice=verdict.advice(evidence),
            explanation=verdict.explanation(evidence),
            clusters=list(map(Cluster, legend.keys, legend.names, legend.colours, shares)),
            sections=_sections(self.of_analyses[name], _OF_AN_ANALYSIS),
        )

    def _map(self) -> dict[str, object] | None:
        if self.atlas is None:
            return None
        from epiclust.report.interactive_map import map_data

        parameters = self.parameters
        legends = {name: legend_of(name, self.numbers.findings, parameters.naming) for name in parameters.analyses}
        return map_data(self.atlas, legends, parameters.layers, parameters.tiles)

    def _summary(self, chapters: list[Chapter]) -> dict[str, object]:
        parameters, overview, agreement = self.parameters, self.numbers.overview, self.numbers.agreement
        summary: dict[str, object] = {
            "title": parameters.title,
            "synthetic": parameters.synthetic,
            "id": self.id_name,
            "rows_read": overview.flow[0].remaining,
            "rows_analysed": overview.flow[-1].remaining,
        }
        if self.audience != "shared":
            summary["rows_with_suppressed_values"] = overview.suppressed
        summary["analyses"] = {chapter.name: self._summary_of(chapter) for chapter in chapters}
        if self.alarms:
            summary["disease_clusters"] = alarms.summary_of(self.alarms, self.audience == "shared")
        if agreement:
            summary["agreement"] = dict(zip(agreement.pairs["analyses"], agreement.pairs["ari"].round(4), strict=True))
            summary["k_of_most_agreement"] = agreement.best_k
        settings = parameters.settings[self.audience] | {"seed": parameters.seed}
        return summary | {"settings": settings, "inputs": self.checksums, "versions": parameters.versions}

    def _summary_of(self, chapter: Chapter) -> dict[str, object]:
        findings = self.numbers.findings[chapter.name]
        evidence, som, sizes = findings.fitting.evidence, findings.fitting.som, findings.clusters.sizes
        return {
            "method": chapter.method,
            "k": chapter.k,
            "verdict": chapter.verdict,
            "headline": chapter.headline,
            "explanation": chapter.explanation,
            "reason": verdict.why_this_k(evidence),
            "advice": chapter.advice,
            "method_reason": verdict.why_this_method(findings.fitting.choice),
            "p": evidence.p,
            "replication": evidence.replication.score if evidence.replication else None,
            "reproducible": evidence.reproducible,
            "outliers": findings.clusters.outliers,
            "som": vars(som) if som else None,
            "sizes": {row.cluster: None if pd.isna(row.rows) else int(row.rows) for row in sizes.itertuples()},
        }


def _sections(parts: Iterable[Exhibits], titles: Mapping[str, str]) -> list[Section]:
    items = [item for part in parts for item in part.items]
    sections = [Section(title, [item for item in items if item.section == key]) for key, title in titles.items()]
    return [section for section in sections if section.items]


def _paragraphs(notes: list[MethodNote]) -> list[str]:
    texts: dict[str, list[str]] = {}
    for note in sorted(notes, key=lambda note: note.paragraph == AFTERWARDS):
        texts.setdefault(note.paragraph, []).append(note.text)
    return [" ".join(dict.fromkeys(sentences)) for sentences in texts.values()]
