"""What a stage is given."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Task:
    """`inputs` are earlier jobs' folders by role, and `files` the user's own files."""

    dataset: str
    settings: dict[str, Any]
    inputs: dict[str, Path]
    output: Path
    files: dict[str, str] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        """A place for one of this job's outputs."""
        path = self.output / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def read(self, role: str, name: str) -> Any:
        return json.loads((self.inputs[role] / f"{name}.json").read_text(encoding="utf-8"))

    def write(self, name: str, content: Any) -> None:
        self.path(f"{name}.json").write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")

    def load(self, role: str, name: str) -> Any:
        """Arrays by name, each read when it is asked for."""
        import numpy as np

        return np.load(self.inputs[role] / f"{name}.npz")

    def save(self, name: str, /, **arrays: Any) -> None:
        import numpy as np

        present: dict[str, Any] = {key: array for key, array in arrays.items() if array is not None}
        np.savez(self.path(f"{name}.npz"), allow_pickle=False, **present)
