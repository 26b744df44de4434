"""`epiclust init`: a first config for files that the project has never seen."""

import re
from argparse import Namespace
from pathlib import Path

from epiclust.bundle import BUNDLE
from epiclust.commands.init.entry import entry_lines
from epiclust.commands.init.sources import arranged, read_source
from epiclust.commands.init.writing import flow, indented
from epiclust.errors import InputError
from epiclust.settings.config import RESERVED_NAMES


def main(options: Namespace) -> int:
    if options.output.exists():
        raise InputError(f"{options.output} exists already. Name another file with --output.")
    files = arranged([read_source(path, options) for path in options.files])
    schema = (BUNDLE / "workflow" / "schemas" / "config.schema.json").as_uri()
    lines = [
        f"# yaml-language-server: $schema={schema}",
        "# Each guess is marked. Check them, above all the features.",
        "datasets:",
        *indented([f"{flow(_dataset_name(files.tables[0].table.file))}:", *indented(entry_lines(files))]),
    ]
    options.output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(
        f"Wrote {options.output}. Check its guesses, and then:\n  epiclust run --cores 8 --configfile {options.output}"
    )
    return 0


def _dataset_name(file: str) -> str:
    name = re.sub(r"\W+", "_", Path(file).name.partition(".")[0].lower())[:40].strip("_")
    return "my_study" if name in ("", *RESERVED_NAMES) else name
