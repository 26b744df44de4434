"""What a job contributes to a report: figures, tables and paragraphs, as files with a list of contents."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from epiclust.report.csv_files import write_csv
from epiclust.report.wording import cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 60
# More digits would let a reader work back from a mean to one person's value.
_DIGITS_FOR_PEOPLE = 4


class Exhibits:
    """With `confidential`, files go to that folder and nothing is listed for the report."""

    def __init__(
        self,
        folder: Path,
        prefix: str = "",
        synthetic: bool = False,
        private: bool = False,
        confidential: bool = False,
    ) -> None:
        self.folder, self.prefix = folder, f"{prefix}." if prefix else ""
        self.synthetic, self.private, self.confidential = synthetic, private, confidential
        self.items: list[dict[str, Any]] = []

    def exact(self) -> "Exhibits":
        """The counterpart for what is not safe to pass on."""
        return Exhibits(self.folder, self.prefix[:-1], self.synthetic, private=False, confidential=True)

    def versions(self) -> list["Exhibits"]:
        """Where to write a table: for people, both with and without its small counts."""
        return [self, self.exact()] if self.private else [self]

    def _path(self, folder: str, name: str, suffix: str) -> Path:
        path = self.folder / ("confidential" if self.confidential else folder) / f"{self.prefix}{name}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def text(self, section: str, paragraph: str) -> None:
        self.items.append({"kind": "text", "section": section, "text": paragraph})

    def figure(self, section: str, name: str, figure: "Figure", title: str, caption: str) -> None:
        from epiclust.plot.style import save

        preview = None if self.confidential else self._path("previews", name, ".webp")
        width, height = save(figure, self._path("figures", name, ".png"), preview, self.synthetic)
        about = {
            "name": self.prefix + name,
            "title": title,
            "caption": caption,
            "width": width,
            "height": height,
        }
        self.items.append({"kind": "figure", "section": section, **about})

    def table(
        self,
        section: str | None,
        name: str,
        frame: pd.DataFrame,
        title: str = "",
        caption: str = "",
        shown: pd.DataFrame | None = None,
        marked: Sequence[bool] = (),
    ) -> None:
        """`frame` goes to the CSV file, and `shown`, if it is laid out differently, to the page. No section, no
        page.
        """
        if self.private:
            frame = frame.apply(lambda column: column.map(_rounded) if column.dtype == float else column)
        write_csv(frame.assign(synthetic=True) if self.synthetic else frame, self._path("tables", name, ".csv"))
        shown = (
            frame.rename(columns=lambda column: str(column).replace("_", " ").capitalize()) if shown is None else shown
        )
        rows = [[cell(value) for value in row] for row in shown.head(_MOST_ROWS_SHOWN).astype(object).to_numpy()]
        about = {
            "name": self.prefix + name,
            "title": title,
            "caption": caption,
            "more": len(shown) - len(rows),
        }
        content = {"columns": list(map(str, shown.columns)), "rows": rows, "marked": list(map(bool, marked))}
        content["wordy"] = [
            any(re.search(r"[^\W\d]{3}", row[column].partition("\n")[0]) for row in rows)
            for column in range(shown.shape[1])
        ]
        self.items += [{"kind": "table", "section": section, **about, **content}] if section else []

    def close(self, **facts: Any) -> None:
        """`facts` are for the report's own sentences and for summary.json."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "contents.json").write_text(json.dumps({"items": self.items, "facts": facts}), encoding="utf-8")


def _rounded(value: float) -> float:
    whole_digits = len(f"{abs(value):.0f}")
    return float(f"{value:.{max(_DIGITS_FOR_PEOPLE, whole_digits + 1)}g}")
