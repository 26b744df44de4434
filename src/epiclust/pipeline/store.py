"""Typed values to files and back: JSON, with arrays in an `.npz` and tables in Parquet beside it.

A dataclass or named tuple is written with the name of its class, so a file says what it holds. Only the classes of
this package are ever built from one, and only from their fields.
"""

import json
import sys
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

_INDEX = "artifact.json"
_ARRAYS = "arrays.npz"
_PLAIN = (str, int, float, bool, type(None))


def to_json(value: object) -> Any:
    """For a value without arrays or tables, such as a stage's parameters."""
    return _Writer(Path()).encode(value)


def from_json(encoded: Any) -> Any:
    return _Reader(Path()).decode(encoded)


def save(artifact: object, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder)
    text = json.dumps(writer.encode(artifact), ensure_ascii=False)
    if writer.arrays:
        import numpy as np

        np.savez(folder / _ARRAYS, allow_pickle=False, **writer.arrays)
    (folder / _INDEX).write_text(text, encoding="utf-8")


def load(path: Path) -> Any:
    """The artifact in a folder, whose fields are read when they are first used. Anything else is just its path."""
    if not (path / _INDEX).is_file():
        return path
    encoded, reader = json.loads((path / _INDEX).read_bytes()), _Reader(path)
    kind = _class_named(encoded.pop("$type"))
    readers = {name: reader.when_used(part) for name, part in encoded.items()}
    return object.__new__(type(kind.__name__, (kind,), {**readers, "__module__": kind.__module__}))


def _class_named(name: str) -> type:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"epiclust.{module}"), attribute)


def _is_a(value: object, library: str, name: str) -> bool:
    """Without importing the library, which a job that has no such value need not wait for."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name))


class _Writer:
    def __init__(self, folder: Path) -> None:
        self.folder, self.tables = folder, 0
        self.arrays: dict[str, Any] = {}

    def encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if is_dataclass(value) or hasattr(value, "_fields"):
            names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
            kind = f"{type(value).__module__.removeprefix('epiclust.')}.{type(value).__name__}"
            return {"$type": kind} | {name: self.encode(getattr(value, name)) for name in names}
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"$tuple": self.encode(list(value))}
        if isinstance(value, dict):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: self.encode(item) for key, item in value.items()}
            return {"$pairs": [self.encode(list(pair)) for pair in value.items()]}
        if isinstance(value, Path):
            return {"$path": value.relative_to(self.folder).as_posix()}
        if _is_a(value, "numpy", "generic"):
            return value.item()
        if _is_a(value, "numpy", "ndarray"):
            return self._array(value)
        if _is_a(value, "pandas", "DataFrame"):
            self.tables += 1
            value.to_parquet(self.folder / f"table_{self.tables}.parquet")
            return {"$table": f"table_{self.tables}.parquet"}
        raise TypeError(f"A {type(value).__name__} cannot be stored.")

    def _array(self, array: Any) -> Any:
        if array.dtype == object:
            from epiclust.shapes import pack_shapes

            return {"$shapes": self._array(pack_shapes(array))}
        name = next((name for name, known in self.arrays.items() if known is array), str(len(self.arrays)))
        self.arrays[name] = array
        return {"$array": name}


class _Reader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def _arrays(self) -> Any:
        import numpy as np

        return np.load(self.folder / _ARRAYS)

    def when_used(self, encoded: Any) -> cached_property[Any]:
        return cached_property(lambda _: self.decode(encoded))

    def decode(self, encoded: Any) -> Any:
        match encoded:
            case list():
                return [self.decode(item) for item in encoded]
            case {"$type": kind, **parts}:
                return _class_named(kind)(**self.decode(parts))
            case {"$tuple": items}:
                return tuple(self.decode(items))
            case {"$pairs": pairs}:
                return dict(self.decode(pairs))
            case {"$path": path}:
                return self.folder / path
            case {"$array": name}:
                return self._arrays[name]
            case {"$shapes": packed}:
                from epiclust.shapes import unpack_shapes

                return unpack_shapes(self.decode(packed))
            case {"$table": file}:
                import pandas as pd

                return pd.read_parquet(self.folder / file)
            case dict():
                return {key: self.decode(item) for key, item in encoded.items()}
        return encoded
