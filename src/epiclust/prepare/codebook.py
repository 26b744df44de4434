"""What a file says of its own columns: labels, names for codes, and which codes are no answer."""

import re
from dataclasses import dataclass, field

from epiclust.names import fold
from epiclust.table import Table

_NO_ANSWER = re.compile(
    r"refus(ed|al)|declined|(don.?t|do not|does not|doesn.?t) know|dk|not sure|unsure|unknown|not known|missing|"
    r"no (answer|response)|((item|question|schedule) )?not (applicable|ascertained|answered|asked|stated|recorded)|"
    r"not in universe|inapplicable|does not apply|"
    r"n/?a|niu|(legitimate |valid )?skip(ped)?|prefer not to (say|answer)"
)


@dataclass(frozen=True)
class Entry:
    """`categories` names codes, by `names.code_key`."""

    label: str | None = None
    categories: dict[str, str] = field(default_factory=dict)
    is_nominal: bool = False

    @property
    def non_answers(self) -> list[str]:
        return [code for code, name in self.categories.items() if _is_no_answer(name)]


def _is_no_answer(name: str) -> bool:
    """As "Refused", "9. Don't know" or "Don't know/Not sure", but not "Missing teeth"."""
    text = re.sub(r"^[-\d\s.:=()\[\]]+|[.\s]+$", "", fold(name))
    return bool(_NO_ANSWER.fullmatch(text)) or all(map(_NO_ANSWER.fullmatch, re.split(r" ?[/,;] ?| or ", text)))


def codebook_of(table: Table) -> dict[str, Entry]:
    return {
        name: Entry(table.labels.get(name), table.value_labels.get(name, {}), name in table.nominal)
        for name in (*table.labels, *table.value_labels, *table.nominal)
    }
