"""What all the settings models share."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from epiclust.formulas import refuse_lone_arguments
from epiclust.names import code_key, fold


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def only(self, *fields: str) -> dict[str, Any]:
        """Some of the fields as JSON values: what one job is told, and so what makes it rerun."""
        return self.model_dump(mode="json", include=set(fields))


def shorthand(expand: Callable[[Any], Any], accepts: Any) -> BeforeValidator:
    """Let a single value stand for the mapping or list that `expand` makes of it."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | list | BaseModel) else expand(value),
        json_schema_input_type=accepts,
    )


def _checked_formula(text: str) -> str:
    refuse_lone_arguments(text)
    return text


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", name):
        raise ValueError(f"'{name}' becomes part of a path: use up to 60 letters, digits, _ and -.")
    return name


def _without_repeats(names: list[str]) -> list[str]:
    folded = [fold(name) for name in names]
    if len(set(folded)) < len(folded):
        repeated = next(name for name in names if folded.count(fold(name)) > 1)
        raise ValueError(f"'{repeated}' is listed twice.")
    return names


Formula = Annotated[str, AfterValidator(_checked_formula)]
Name = Annotated[str, AfterValidator(_checked_name)]
Columns = Annotated[list[str], shorthand(lambda one: [one], list[str | int] | str), AfterValidator(_without_repeats)]
Code = Annotated[str, BeforeValidator(code_key, json_schema_input_type=str | float | bool)]
Codes = Annotated[list[Code], shorthand(lambda one: [one], list[Code] | Code), AfterValidator(sorted)]
