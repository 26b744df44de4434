"""For the stage that makes a mixture's table of fit."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ClassesParameters:
    """Whether to `test` each k against the one before."""

    test: bool
