"""`epiclust schema`: the config's JSON schema or its reference page, both made from the settings models."""

import json
from argparse import Namespace
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from epiclust.settings.config import Config, models_in
from epiclust.settings.files import File

_INTRODUCTION = """# Config reference

Every key that a config can have. An unknown key is refused, with the nearest valid one.
[Formulas and files](data.md) explains formulas and how files are read. This page is the output of
`epiclust schema --markdown`.
"""
_PLAIN = {str: "text", int: "whole number", float: "number", bool: "true or false"}


def main(options: Namespace) -> int:
    print(reference_page() if options.markdown else json.dumps(json_schema(), indent=1, ensure_ascii=False))
    return 0


def json_schema() -> dict[str, object]:
    schema = Config.model_json_schema()
    for definition in schema["$defs"].values():
        # An entry that is `like` another may leave out anything, and remove anything with null.
        definition.pop("required", None)
        for setting in definition["properties"].values():
            if isinstance(entries := setting.get("additionalProperties"), dict):
                setting["additionalProperties"] = {"anyOf": [entries, {"type": "null"}]}
    for setting in schema["$defs"]["Dataset"]["properties"].values():
        if "type" in setting:
            setting["type"] = [setting["type"], "null"]
        elif "anyOf" in setting and {"type": "null"} not in setting["anyOf"]:
            setting["anyOf"].append({"type": "null"})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def reference_page() -> str:
    models: list[type[BaseModel]] = [Config]
    sections = [_INTRODUCTION]
    for model in models:
        lines = [f"## {model.__name__}\n\n{model.__doc__}\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|"]
        shares_file_keys = model.__name__ != "NeededFile" and "sha256" in model.model_fields
        for key, field in model.model_fields.items():
            models += [inner for inner in dict.fromkeys(models_in(field.annotation)) if inner not in models]
            if not (shares_file_keys and key in File.model_fields):
                default = (
                    "needed"
                    if field.is_required()
                    else f"`{json.dumps(field.default)}`"
                    if field.default_factory is None and field.default not in (None, [], {})
                    else ""
                )
                lines.append(f"| `{key}` | {_kind(field.annotation)} | {default} | {field.description} |")
        sections.append("\n".join(lines) + "\n")
    return "\n".join(sections).replace("NeededFile", "File").replace("#neededfile", "#file").rstrip()


def _kind(annotation: Any) -> str:
    origin, parts = get_origin(annotation), [part for part in get_args(annotation) if part is not NoneType]
    if origin is None:
        return _PLAIN.get(annotation) or f"[{annotation.__name__}](#{annotation.__name__.lower()})"
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in parts)
    if origin is Annotated:
        return _kind(parts[0])
    if origin in (list, dict, tuple):
        return f"{ {list: 'list', dict: 'mapping', tuple: 'pair'}[origin] } of {_kind(parts[-1])}"
    return " or ".join(map(_kind, parts))
