"""Where a section puts its figures, tables, findings and methods text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from epiclust.artifacts.exhibits import Exhibits, MethodNote, Paragraph, Picture, Tabular
from epiclust.methods import Citation
from epiclust.parameters.presenting import Look
from epiclust.report.csv_files import write_csv
from epiclust.report.wording import HIDDEN, HIDDEN_NOTE, cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AFTERWARDS = "afterwards"
_MOST_ROWS_SHOWN = 60


class Sheet:
    """Files are named `<prefix>.<name>`. A confidential sheet puts them all in confidential/."""

    def __init__(self, folder: Path, look: Look, prefix: str = "") -> None:
        self.folder, self.look, self.prefix = folder, look, f"{prefix}." if prefix else ""
        self.exhibits = Exhibits(folder=folder, items=[], findings=[], methods=[])

    @property
    def is_shared(self) -> bool:
        """Whether the figures came through the gate, which captions then explain."""
        return self.look.audience == "shared"

    def _file(self, folder: str, name: str) -> str:
        folder = "confidential" if self.look.audience == "confidential" and folder != "previews" else folder
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        return f"{folder}/{self.prefix}{name}"

    def text(self, section: str, paragraph: str) -> None:
        self.exhibits.items.append(Paragraph(section=section, text=paragraph))

    def finding(self, sentence: str) -> None:
        self.exhibits.findings.append(sentence)

    def method(self, text: str, *citations: Citation, paragraph: str = AFTERWARDS) -> None:
        self.exhibits.methods.append(MethodNote(paragraph, text, list(citations)))

    def figure(self, section: str, name: str, figure: "Figure", *, title: str, caption: str) -> None:
        from epiclust.report.plot.style import described, save

        file, preview = self._file("figures", f"{name}.svg"), self._file("previews", f"{name}.webp")
        width, height = save(
            figure, (self.folder / file).with_suffix(".png"), self.folder / preview, self.look.synthetic
        )
        self.exhibits.items.append(
            Picture(
                section=section,
                file=file,
                preview=preview,
                title=title,
                caption=caption,
                described=described(figure),
                width=width,
                height=height,
            )
        )

    def csv(self, name: str, frame: pd.DataFrame) -> str:
        file = self._file("tables", f"{name}.csv")
        write_csv(frame.assign(synthetic=True) if self.look.synthetic else frame, self.folder / file)
        return file

    def table(
        self,
        section: str,
        name: str,
        frame: pd.DataFrame,
        *,
        title: str,
        caption: str = "",
        shown: pd.DataFrame | None = None,
        marked: Sequence[bool] = (),
    ) -> None:
        """`frame` goes to the CSV file, and `shown`, if it is laid out differently, to the page."""
        shown = frame.rename(columns=heading) if shown is None else shown
        rows = [[cell(value) for value in row] for row in shown.head(_MOST_ROWS_SHOWN).astype(object).to_numpy()]
        wordy = [
            any(re.search(r"[^\W\d]{3}", row[column].partition("\n")[0]) for row in rows)
            for column in range(shown.shape[1])
        ]
        self.exhibits.items.append(
            Tabular(
                section=section,
                file=self.csv(name, frame),
                title=title,
                caption=caption + HIDDEN_NOTE if any(HIDDEN in row for row in rows) else caption,
                columns=list(map(str, shown.columns)),
                rows=rows,
                wordy=wordy,
                marked=list(map(bool, marked)),
                more=len(shown) - len(rows),
            )
        )


def heading(column: object) -> str:
    return str(column).replace("_", " ").capitalize()
