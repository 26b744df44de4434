"""manuscript.docx: the page's text and exhibits, in the order of a paper."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from epiclust.artifacts.exhibits import Paragraph, Picture, Tabular
from epiclust.report import outline, strobe
from epiclust.report.outline import Contents
from epiclust.report.word import WordFile
from epiclust.report.wording import counted, sentences


class _Exhibitor:
    """Numbers the exhibits as it adds them. `labels` has each one's number, by its file."""

    def __init__(self, file: WordFile, results: Path) -> None:
        self.file = file
        self.results = results
        self.series = ""
        self.counts: Counter[str] = Counter()
        self.labels: dict[str, str] = {}

    def add(self, items: Iterable[Paragraph | Picture | Tabular]) -> None:
        for item in items:
            if isinstance(item, Paragraph):
                self.file.paragraph(item.text)
                continue
            kind = f"{item.kind.capitalize()} {self.series}"
            self.counts[kind] += 1
            label = self.labels[item.file] = f"{kind}{self.counts[kind]}"
            if isinstance(item, Picture):
                self.file.caption(f"{label}. {item.title}.", item.caption)
                self.file.picture((self.results / item.file).with_suffix(".png"), outline.alt_text(item))
            else:
                rest = f"{item.file} has {counted(item.more, 'more row')}." if item.more else None
                self.file.caption(f"{label}. {item.title}.", sentences(item.caption, rest))
                self.file.table([item.columns, *item.rows], item.wordy, item.marked)

    def add_under(self, heading: str, items: Iterable[Paragraph | Picture | Tabular]) -> None:
        self.file.heading(heading, 2)
        self.add(items)


def write_manuscript(path: Path, contents: Contents, results: Path) -> None:
    """The figures are read from `results`."""
    file = WordFile(contents.title)
    exhibitor = _Exhibitor(file, results)
    _opening(file, contents)
    _results(file, exhibitor, contents)
    file.heading("References", 1)
    for reference in contents.references:
        file.paragraph(reference, "List Number")
    _supplement(file, exhibitor, contents)
    file.heading("STROBE checklist", 1)
    file.table([["Item", "Where it is met"], *strobe.checklist(exhibitor.labels)], [True, True])
    file.save(path)


def _opening(file: WordFile, contents: Contents) -> None:
    if contents.audience == "confidential":
        warning = "CONFIDENTIAL. Nothing here is hidden or rounded, and it can tell of single people."
        file.document.sections[0].header.paragraphs[0].text = warning
    if contents.synthetic:
        file.paragraph("Synthetic data: generated, and not measured on anyone or anywhere.")
    if contents.description:
        file.paragraph(contents.description)
    file.heading("Methods", 1)
    for credit in contents.credits:
        source = ", ".join(filter(None, [credit["name"], credit["publisher"], credit.get("address")]))
        file.paragraph(sentences(f"Source: {source}.", credit.get("terms")))
    for paragraph in contents.methods:
        file.paragraph(paragraph)


def _results(file: WordFile, exhibitor: _Exhibitor, contents: Contents) -> None:
    file.heading("Results", 1)
    file.paragraph(sentences(*contents.findings))
    for alarm in contents.alarms:
        file.paragraph(f"{alarm.subject}. {alarm.headline}. {alarm.explanation}")
    for main in contents.analyses[:1]:
        file.paragraph(f"The main analysis ({main.method}) gave {counted(main.k, 'cluster')}. {main.explanation}")
        for cluster in main.clusters:
            file.paragraph(f"Cluster {cluster.key} ({cluster.share}): {cluster.name}", "List Bullet")
    exhibitor.add_under("Who was analysed" if contents.noun == "people" else "The places analysed", contents.data[:1])
    if contents.notes:
        file.paragraph(sentences(*contents.notes))
    if contents.disease:
        exhibitor.add_under("Where disease is high", contents.disease)
    for section in [*(one for main in contents.analyses[:1] for one in main.sections), *contents.closing]:
        if not outline.is_diagnostic(section):
            exhibitor.add_under(section.title, section.items)


def _supplement(file: WordFile, exhibitor: _Exhibitor, contents: Contents) -> None:
    """The other analyses' own exhibits are left to the page."""
    file.document.add_page_break()
    file.heading("Supplement", 1)
    exhibitor.series = "S"
    exhibitor.add_under("The variables", contents.data[1:])
    for main in contents.analyses[:1]:
        for section in filter(outline.is_diagnostic, main.sections):
            exhibitor.add_under(section.title, section.items)
    if len(contents.analyses) > 1:
        compared = [item for section in filter(outline.is_diagnostic, contents.closing) for item in section.items]
        exhibitor.add_under("Other analyses", [outline.side_by_side(contents.analyses), *compared])
