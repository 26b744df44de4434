"""A dataset's entry as summary.json gives it."""

from typing import Any

from epiclust.disclose.text import WITHHELD, without_folders, without_sought_values, without_values
from epiclust.parameters.presenting import Audience
from epiclust.pipeline.preparing import Preparing

_PICK_ROWS = ("keep", "drop", "where")
_COMPUTE = ("formula", "when", "of", "by", "order_by")
_LIST_VALUES = ("missing", "valid", "recode", "categories", "event", "risk", "code", "value")
# The keys of these are names that the user chose, and not settings.
_BY_NAME = ("variables", "analyses", "rates", "survival", "layers", "summarise", "rename", "columns", "scales")


def shown_settings(preparing: Preparing, audience: Audience) -> dict[str, object]:
    """No audience gets a folder of this machine or a password, and what is shared of people gets no value of theirs."""

    def screened(value: Any, key: str) -> Any:
        if audience == "shared" and key in _LIST_VALUES and value and value not in ("high", "low"):
            return WITHHELD
        if isinstance(value, dict):
            return {name: screened(inner, "" if key in _BY_NAME else name) for name, inner in value.items()}
        if isinstance(value, list):
            return [screened(inner, "") for inner in value]
        if isinstance(value, str) and key in ("path", "url"):
            return without_folders(value)
        if isinstance(value, str) and audience == "shared" and key in (*_PICK_ROWS, *_COMPUTE):
            # In `104 if name == "…" else age`, the other number is that person's.
            seeks_text = "'" in value or '"' in value
            is_telling = key in (*_PICK_ROWS, "when") or (
                key == "formula" and (seeks_text or preparing.is_identifying(value))
            )
            return without_values(value) if is_telling else without_sought_values(value)
        return value

    return screened(preparing.dataset.model_dump(mode="json"), "")
