"""The `epiclust` command. A subcommand's module is imported only when it runs, so that help is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from epiclust import __version__
from epiclust.errors import InputError

USER_ERROR = 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="epiclust",
        description="From raw health data to clusters, outliers, maps and a verdict on whether the clusters are real.",
    )
    parser.add_argument("--version", action="version", version=f"epiclust {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="inspect data files and write a config for them")
    init.add_argument("files", nargs="+", type=Path, help="tables to join, and a file of boundaries if there is one")
    init.add_argument("-o", "--output", type=Path, default=Path("my.yaml"), help="the config to write (my.yaml)")
    init.add_argument("--sheet", help="the sheet of a workbook that has several")
    init.add_argument("--member", help="the file inside a zip that holds several")

    check = commands.add_parser("check", help="try a config against its files, and list every problem")
    check.add_argument("configs", nargs="*", help="config files")
    run = commands.add_parser(
        "run",
        allow_abbrev=False,
        help="run the workflow; any other option goes to Snakemake",
        epilog="For example: epiclust run --cores 8 --configfile my.yaml --keep-going",
    )
    run.add_argument("--profile", help="a Snakemake profile, or the bundled `slurm`")
    run.add_argument("--verbose", action="store_true", help="show Snakemake's log in place of the progress bar")
    for command in (check, run):
        command.add_argument(
            "--configfile",
            "--configfiles",
            nargs="+",
            default=[],
            help="config files, or bundled studies by name",
        )
        command.add_argument("--config", "-C", nargs="+", default=[], metavar="KEY=VALUE", help="such as data_dir=DIR")
        command.add_argument("--directory", "-d", type=Path, default=Path(), help="the working folder")

    assign = commands.add_parser("assign", help="put new rows in the clusters of a saved model")
    assign.add_argument("model", help="such as results/my_study/models/main.npz")
    assign.add_argument("tables", nargs="+", help="the new rows' tables")
    assign.add_argument("--id", help="their id column; by default the one that the model was fitted with")
    assign.add_argument(
        "--geometry", help="their shapes, if the model measures distances and the table has no coordinates"
    )
    assign.add_argument(
        "-o", "--output", type=Path, default=Path("assigned"), help="a new folder for the results (assigned)"
    )

    schema = commands.add_parser("schema", help="print the config's JSON schema, for completion in an editor")
    schema.add_argument("--markdown", action="store_true", help="print the reference page instead")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, passed_on = parser.parse_known_args(arguments)
    options.passed_on = passed_on
    if options.passed_on and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(options.passed_on)}")
    try:
        return int(import_module(f"epiclust.commands.{options.command}").main(options))
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return USER_ERROR
