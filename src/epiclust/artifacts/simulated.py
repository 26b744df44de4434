"""One shard of a simulation study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scored:
    """By replicate and method, the adjusted Rand index with the truth."""

    geometry: str
    scores: dict[int, dict[str, float]]
