"""What each of a stranger's columns is: a measurement, a scale, a category, or something not to cluster on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from epiclust.commands.init.coordinates import plane_columns, point_columns
from epiclust.commands.init.keys import is_whole, names_an_area
from epiclust.commands.init.marks import Numbers, as_numbers
from epiclust.commands.init.vocabulary import CATEGORY, ID, PERSON, PHONE, RATE, TIME, is_called, mentions, words
from epiclust.names import code_key
from epiclust.prepare.codebook import Entry
from epiclust.prepare.joins import Joined
from epiclust.table import SHAPES

COORDINATES = "Coordinates"
_MOST_CODES = 10
_MOST_CATEGORIES = 12
_LEAST_PHONE_NUMBER = 10**8
# Why a column is left out, and the words in its name or label that show it.
_TELLING_WORDS = {
    "Margins of error": (
        r"se|moe|std ?err|standard error|margin( of error)?|ci|[lu]c[li]|confidence|(lower|upper) (limit|bound)|"
        r"hd 02"
    ),
    "Codes of places": r"fips|zip ?code|geo ?id|^name \d+$|comm?area",
    "Phone and personal numbers": PHONE,
    "Coordinates and the sizes of shapes": (
        r"lat|lon|lng|latitude|longitude|easting|northing|^[xy] ?(k?m|shift|utm|coord\w*)$|"
        r"shape (area|len\w*)|perimeter|aland|awater|[ft]node|[lr]poly"
    ),
    "The survey's design": r"psu|strat(a|um)|sdmv\w+|sdj|wt(mec|int|dr|[im]rep|s)\w*|sample weight|replicate",
    "About the interview or the file": (
        r"interview\w*|interpreter|proxy|comment|flag|footnote|imputed|redac\w*|data release|respondent|"
        r"(component|recall|exam\w*|pressure|completion|questionnaire) status|(time|duration) (in )?sec(ond)?s|"
        r"mec exam|food fast|cuff|arm selected|inflation|enhancement|unit of measure|day of the week|days of intake|"
        r"time period|past 30 minutes|ref person|reference person|progress|finished|complete$|unnamed|"
        r"sdd\w+|ridstatr|ridexmon|[afms]ia(lang|proxy|intrp)|dmdh[rs]\w+|ffq miss"
    ),
    "Repeat readings": r"[2-9] (nd|rd|th) (rdg|reading)",
}
_STEPS = r"\d|poor|good|never|always|often|agree|less|more|low|high|mild|severe|none|not at all|primary|school"


@dataclass(frozen=True)
class Column:
    """`reason` says why an `unused` one is. A `scale` has a few codes, which may be steps."""

    name: str
    label: str
    file: str
    kind: Literal["measurement", "scale", "category", "unused"]
    numbers: Numbers
    reason: str = ""
    is_named: bool = False

    @property
    def values(self) -> pd.Series:
        return self.numbers.values

    @property
    def title(self) -> str:
        return f"{self.name} {self.label}"

    @property
    def is_count(self) -> bool:
        """Of people or things, though perhaps an estimate with decimals."""
        return self.kind in ("measurement", "scale") and not mentions(self.title, RATE) and self.values.min() >= 0


def columns_of(joined: Joined) -> dict[str, Column]:
    frame = joined.frame.drop(columns=SHAPES, errors="ignore")
    located = dict.fromkeys([*point_columns(frame), *plane_columns(frame).values()], COORDINATES)
    # The Census pairs an estimate, B01001_001E, with its margin, B01001_001M.
    margins = {name: "Margins of error" for name in frame if name.endswith("M") and f"{name[:-1]}E" in frame}
    codes = dict.fromkeys(_codes_of_names(frame), "Ids and codes")
    unreadable = {name: problem.rstrip(".") for name, problem in joined.problems.items()}
    return {name: _column(name, joined, located | margins | codes | unreadable) for name in frame}


def _codes_of_names(frame: pd.DataFrame) -> list[str]:
    """Numbers that only stand for the text in another column, as a county's code does for its name."""
    sizes = frame.nunique()
    repeating = [name for name in frame if _MOST_CATEGORIES < sizes[name] < len(frame) / 2]
    texts = [name for name in repeating if frame[name].dtype != np.float64 and not point_columns(frame[[name]])]
    return [
        name
        for name in repeating
        for text in texts
        if is_whole(frame[name]) and sizes[name] == sizes[text] == len(frame[[name, text]].dropna().drop_duplicates())
    ]


def _column(name: str, joined: Joined, reasons: Mapping[str, str]) -> Column:
    raw, entry, file = joined.frame[name], joined.codebook.get(name, Entry()), joined.origin.get(name, "")
    label = entry.label or ""
    if reason := reasons.get(name) or _reason_by_words(name, label):
        return Column(name, label, file, "unused", Numbers(raw), reason)
    numbers = as_numbers(raw, entry)
    values = raw if numbers is None else numbers.values
    distinct = values.nunique()
    if distinct < 2:
        reason = "One value only" if distinct else "Empty"
    elif numbers is None and (distinct > _MOST_CATEGORIES or raw.str.match(r"[<>*]|[-+]?[\d.]+$").any()):
        is_mixed = pd.to_numeric(raw, errors="coerce").notna().any()
        reason = "Numbers mixed with text, which needs a `recode`" if is_mixed else "Text with many values"
    elif names_an_area(name) and distinct > _MOST_CATEGORIES:
        reason = "Codes of places"
    elif numbers and is_whole(values) and _is_code(name, label, values):
        reason = "Codes of places" if names_an_area(name) else "Ids and codes"
    if reason:
        return Column(name, label, file, "unused", Numbers(raw), reason)
    if numbers is None:
        return Column(name, label, file, "category", Numbers(raw))
    is_named = bool(entry.categories) and all(code_key(code) in entry.categories for code in values.dropna().unique())
    if not (is_whole(values) and (distinct <= _MOST_CODES or is_named)):
        return Column(name, label, file, "measurement", numbers)
    is_unordered = entry.is_nominal or mentions(f"{name} {label}", CATEGORY)
    if is_named and distinct > 2:
        is_unordered |= not mentions(" ".join(entry.categories.values()), _STEPS)
    return Column(name, label, file, "category" if is_unordered else "scale", numbers, is_named=is_named)


def _reason_by_words(name: str, label: str) -> str:
    if is_called(name, TIME) or mentions(name, "date|timestamp"):
        return "Dates and periods"
    if "`" in name:
        return "A backtick in the name"
    for reason, pattern in _TELLING_WORDS.items():
        if mentions(name, pattern) or mentions(label, pattern):
            return reason
    return ""


def _is_code(name: str, label: str, values: pd.Series) -> bool:
    if is_called(name, f"{PERSON}|index|number|row") or mentions(name, ID) or re.search(r"\b(code|id)$", words(label)):
        return True
    if names_an_area(name):
        return not is_called(name, CATEGORY)
    # Long numbers that all have one length are numbers of accounts, phones or tracts.
    low, high = values.quantile([0.1, 0.9])
    return low >= _LEAST_PHONE_NUMBER and len(f"{low:.0f}") == len(f"{high:.0f}")
