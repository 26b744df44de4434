"""Settings as lines of YAML, with the reason for each guess beside it."""

import keyword
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import yaml

Setting: TypeAlias = str | float | Sequence["Setting"] | Mapping[str, "Setting"]
_COMMENT_WIDTH = 110


def flow(value: Setting) -> str:
    """On one line, and quoted wherever YAML would read it as something else."""
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf)
    return listed.strip()[1:-1]


def number(value: float) -> float:
    return int(value) if value % 1 == 0 else float(value)


def remarked(text: str, remark: str) -> str:
    return f"{text}  # {_printable(remark)}" if remark else text


def setting(key: str, value: Setting, guess: str = "") -> str:
    return remarked(f"{flow(key)}: {flow(value)}", guess and f"guess: {guess}")


def block(key: str, lines: Sequence[str], guess: str = "") -> list[str]:
    return [remarked(f"{key}:", guess and f"guess: {guess}"), *indented(lines)] if lines else []


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def comment(text: str) -> list[str]:
    return textwrap.wrap(
        _printable(text), _COMMENT_WIDTH, initial_indent="# ", subsequent_indent="#     ", break_on_hyphens=False
    )


def in_formula(name: str) -> str:
    is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return name if is_plain else f"`{name}`"


def _printable(text: str) -> str:
    """A line break in a label would end the comment, and what followed would be read as settings."""
    return "".join(character if character.isprintable() else " " for character in text)
