"""Settings that say where a file is and how to read it."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from epiclust.settings.base import Codes, Settings


def _in_order(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError("Give the first position and then the last, counted from 1.")
    return span


Span = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_in_order)]


class File(Settings):
    path: str | None = None
    """A path or a URL. A relative path is looked for in `data_dir`, the working folder and the config's folder."""
    url: str | None = None
    """Where to download the file from if it is not at `path`."""
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    """The checksum that a download must have."""
    get_from: str | None = None
    """For a file that cannot be downloaded directly: where a person can get it."""
    member: str | None = None
    """The file to read inside a zip that holds several."""
    sheet: str | None = None
    """The sheet of a workbook or the layer of a GeoPackage, if the columns do not tell."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file whose numbers (1,234) do not tell."""
    missing: Codes = Field(default=[])
    """Codes that mean missing in every column of this file."""
    columns: Annotated[list[str] | dict[str, Span], Field(min_length=1)] | None = None
    """For a file without a header: its columns' names or, for fixed width, `name: [first, last]`, counted from 1."""
    totals: Literal["drop", "keep"] | None = None
    """Leave out the rows that may be totals of other rows, as well as those that clearly are; or keep every row."""


class NeededFile(File):
    """A file. Wherever one is expected, its path alone will do."""

    @model_validator(mode="after")
    def _has_location(self) -> Self:
        if not (self.path or self.url):
            raise ValueError("Give the file's `path`.")
        return self
