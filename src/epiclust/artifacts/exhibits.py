"""What a job contributes to a report."""

from dataclasses import dataclass
from pathlib import Path

from epiclust.methods import Citation


@dataclass(frozen=True, kw_only=True)
class Paragraph:
    section: str
    text: str
    kind = "text"


@dataclass(frozen=True, kw_only=True)
class Picture:
    """`file` is where it lies among the results, and `preview` a small copy in the job's folder.

    `described` says what is drawn, for those who cannot see it.
    """

    section: str
    file: str
    preview: str
    title: str
    caption: str
    described: str
    width: int
    height: int
    kind = "figure"


@dataclass(frozen=True, kw_only=True)
class Tabular:
    """As the page shows it. `wordy` marks columns of text, and `more` counts the rows that are only in the file."""

    section: str
    file: str
    title: str
    caption: str
    columns: list[str]
    rows: list[list[str]]
    wordy: list[bool]
    marked: list[bool]
    more: int
    kind = "table"


@dataclass(frozen=True)
class MethodNote:
    """Sentences for the methods text. Those of one `paragraph` stand together, and a repeat is said once."""

    paragraph: str
    text: str
    citations: list[Citation]


@dataclass(frozen=True, kw_only=True)
class Exhibits:
    folder: Path
    items: list[Paragraph | Picture | Tabular]
    findings: list[str]
    methods: list[MethodNote]
