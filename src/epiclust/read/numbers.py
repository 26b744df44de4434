"""Text cells to numbers, however the file writes them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.names import GAPS, LONG_NUMBER, PADDED_DECIMAL, code_key, fold
from epiclust.parameters.reading import Reading

_MOST_CODES = 1000
_SPACING = "[ '’\u00a0\u202f]"
LOOKS_NUMERIC = rf"[-+−]?[$£€]?[.,]?\d(?:[\d.,]|{_SPACING})*(?:[eE][-+]?\d+)?[%€]?"
_PLAIN = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_WRITTEN_WITH = {
    ".": rf"{_PLAIN}|[-+]?[1-9]\d{{0,2}}(?:(?:,\d{{2}})*(?:,\d{{3}})+|(?:{_SPACING}\d{{3}})+)(?:\.\d*)?",
    ",": rf"[-+]?(?:\d+,?\d*|,\d+)(?:[eE][-+]?\d+)?|"
    rf"[-+]?[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+|(?:{_SPACING}\d{{3}})+)(?:,\d*)?",
}


@dataclass
class _Cells:
    """A column's text, without gaps, and the same without units."""

    text: pd.Series
    bare: pd.Series
    marks: set[str]
    doubtful: str | None
    is_plain: bool


def _inspect(text: pd.Series) -> _Cells:
    """Find the decimal marks that the column proves, and a cell (1,234) that could be read with either."""
    is_plain = bool(text.str.fullmatch(_PLAIN).all())
    bare = text
    if not is_plain:
        bare = text.str.replace("−", "-").str.replace(r"^([-+]?)[$£€] ?|\s?€$", r"\1", regex=True)
        percent = bare.str.endswith("%")
        # Beside bare numbers, 12% could be 12 or 0.12, and is left as text to be asked about.
        if (bare[~percent].str.fullmatch(LOOKS_NUMERIC) & bare[~percent].str.contains("[1-9]")).sum() == 0:
            bare = bare.str.replace(f"{_SPACING}?%$", "", regex=True)
    marked = bare[bare.str.contains(".", regex=False) if is_plain else bare.str.contains("[.,]")]
    either = marked.str.fullmatch(_EITHER)
    telling = marked[~either]
    if is_plain:
        marks = {"."} if len(telling) else set()
    else:
        marks = {mark for mark, pattern in _WRITTEN_WITH.items() if telling.str.fullmatch(pattern).any()}
    return _Cells(text, bare, marks, marked[either].iloc[0] if either.any() else None, is_plain)


@dataclass(frozen=True)
class Setting:
    """What the rest of a file says of its numbers: the separator, and the mark of each other column that proves one."""

    separator: str | None = None
    marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Typed:
    """`question` is what to ask if the decimal mark cannot be told."""

    values: pd.Series
    question: str | None
    marks: set[str]


def type_columns(texts: Mapping[str, pd.Series], how: Reading, setting: Setting) -> dict[str, Typed]:
    """Floats where a column holds only numbers and gaps; otherwise text, with its numbers in plain form.

    A column's decimal mark is the declared one, or the one that its cells prove, or else the other columns'.
    """
    gaps = [*GAPS, *map(fold, how.missing)]
    stripped = {name: text.str.strip().dropna() for name, text in texts.items()}
    columns = {name: _inspect(text[~text.str.lower().isin(gaps)]) for name, text in stripped.items()}
    proven = [*setting.marks, *(mark for cells in columns.values() for mark in cells.marks)]
    typed = {}
    for name, cells in columns.items():
        marks = {how.decimal} if how.decimal else cells.marks or set(proven)
        values = _convert(cells, "," if marks == {","} else ".").reindex(texts[name].index)
        question = None if how.decimal else _question(cells, proven, setting.separator)
        typed[name] = Typed(without_codes(values, how.missing), question, cells.marks)
    return typed


def without_codes(values: pd.Series, missing: Collection[str]) -> pd.Series:
    codes = [float(code) for code in missing if pd.notna(pd.to_numeric(code_key(code), errors="coerce"))]
    return values.mask(values.isin(codes)) if codes and values.dtype == np.float64 else values


def loses_codes(text: pd.Series, values: pd.Series, missing: Collection[str]) -> bool:
    """Whether cells that may be codes lost zeros or digits, were merged, or were taken for a gap."""
    written = text.str.strip()
    if len(written) <= _MOST_CODES and written[values.isna()].str.lower().isin(GAPS - {"", *missing}).any():
        return True
    if values.dtype != np.float64:
        return False
    numbers = written[values.notna()]
    if len(written) <= _MOST_CODES and numbers.str.fullmatch(rf"{PADDED_DECIMAL}|0\d.*").any():
        return True
    return bool(numbers.nunique() > values.nunique() or numbers.str.fullmatch(LONG_NUMBER).any())


def _question(cells: _Cells, proven: list[str], separator: str | None) -> str | None:
    # One column of 1,2 among decimal points is more likely a slip, or two answers, than a second convention.
    points = proven.count(".")
    is_outvoted = points >= proven.count(",") or (points > 0 and separator == ",")
    if "," in cells.marks and ("." in cells.marks or is_outvoted):
        example = cells.bare[cells.bare.str.fullmatch(_WRITTEN_WITH[","]) & cells.bare.str.contains(",|\\..*\\.")]
        reason = (
            f"'{example.iloc[0] if len(example) else cells.bare.iloc[0]}' stands beside numbers with a decimal point."
        )
    elif cells.doubtful and not cells.marks and len(set(proven)) != 1 and _could_be_thousands(cells, separator):
        reason = f"'{cells.doubtful}' could have a decimal point or a decimal comma."
    else:
        return None
    return f'{reason} Say which the file uses, with `decimal: "."` or `decimal: ","` beside its `path` under `tables`.'


def _could_be_thousands(cells: _Cells, separator: str | None) -> bool:
    if "," in (cells.doubtful or "") or separator == ";":
        return True
    whole = _floats(cells.bare[cells.bare.str.fullmatch(r"[1-9]\d{0,2}")])
    if separator != ",":
        return bool(len(whole))
    # Commas between cells nearly always go with decimal points, unless 1.328 is the small value beside 592.
    pointed = _floats(cells.bare[cells.bare.str.fullmatch(r"\d+\.\d{3}")])
    return bool(len(whole) > 2 and whole.median() > max(100, 10 * pointed.median()))


def _convert(cells: _Cells, mark: str) -> pd.Series:
    if cells.is_plain and mark == ".":
        return _floats(cells.bare)
    numeric = cells.bare.str.fullmatch(_WRITTEN_WITH[mark])
    grouping = "," if mark == "." else r"\."
    plain = cells.bare.str.replace(f"{grouping}|{_SPACING}", "", regex=True).str.replace(",", ".")
    return _floats(plain) if numeric.all() else plain.where(numeric, cells.text)


def _floats(text: pd.Series) -> pd.Series:
    return text.astype("float64[pyarrow]").astype(np.float64)
