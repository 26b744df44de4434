"""Calling a stage: its parameters and its inputs go in, and its artifact goes to its folder."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from epiclust.pipeline.store import from_json, load, save


def run_stage(stage: str, parameters: object, inputs: Mapping[str, Path], output: Path) -> None:
    """`parameters` are in JSON. Inputs are passed by their role, and those of roles like `fits:main` as a mapping.

    A stage that writes files of its own asks for `output`.
    """
    run = import_module(f"epiclust.stages.{stage}").run
    arguments: dict[str, object] = {}
    groups: dict[str, dict[str, object]] = {}
    for role, path in sorted(inputs.items()):
        name, is_one_of_several, key = role.partition(":")
        if is_one_of_several:
            groups.setdefault(name, {})[key] = load(path)
        else:
            arguments[name] = load(path)
    if "output" in inspect.signature(run).parameters:
        arguments["output"] = output
    artifact = run(from_json(parameters), **arguments, **groups)
    if artifact is not None:
        save(artifact, output)
