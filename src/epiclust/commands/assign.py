"""`epiclust assign`: a saved model applied to new rows."""

import shutil
import tempfile
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from epiclust.artifacts.saved_model import read_model
from epiclust.commands.direct import build
from epiclust.errors import InputError
from epiclust.pipeline.workflow import Plan


def main(options: Namespace) -> int:
    if options.output.exists() and any(options.output.iterdir()):
        raise InputError(f"{options.output} is not empty. Name a new folder with --output.")
    recipe = read_model(Path(options.model)).recipe
    entry = {"model": options.model, "tables": options.tables, "id": options.id or recipe["id"]}
    if placement := recipe["placement"]:
        entry["geometry"] = options.geometry or asdict(placement)
    with tempfile.TemporaryDirectory() as scratch:
        built = build(Plan({"new_rows": {"new": entry}}, [], remember=False).assigned["new"], Path(scratch))
        shutil.copytree(built, options.output, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    far, flow = (
        pd.read_csv(options.output / "assignments.csv")["far_from_every_cluster"],
        pd.read_csv(options.output / "flow.csv"),
    )
    print(
        f"{len(far):,} rows assigned, of which {far.sum():,} lie far from every cluster; "
        f"{flow['removed'].sum():,} excluded. See {options.output}/."
    )
    return 0
