import json
import os
import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT, entry, save_config, three_groups, write_squares

from epiclust.cli import main
from epiclust.commands.run_progress import ProgressBar


def test_help_imports_nothing_heavy():
    program = "import sys, epiclust.cli; print({'numpy', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_run_keeps_embedded_code_from_snakemake(tmp_path, capsys):
    (tmp_path / "c.yaml").write_text("__use_yte__: true\nseed: ?open('made', 'w').write('')\ndatasets: {}\n")
    assert main(["run", "--configfile", "c.yaml"]) == 2
    assert "__use_yte__" in capsys.readouterr().err
    assert not (tmp_path / "made").exists()


def cleaning_command(folder, *options, **settings):
    config = save_config(folder, {"datasets": {"d": entry(folder, **settings)}})
    return [sys.executable, "-m", "epiclust", "run", "--until", "clean", "-d", str(folder), *config, *options]


def test_run_keeps_snakemakes_log_for_verbose_and_for_failures(tmp_path):
    def log(*options, **settings):
        return subprocess.run(cleaning_command(tmp_path, *options, **settings), capture_output=True, text=True).stderr

    assert log() == ""
    assert "d: clean rows" in log("--verbose", features=["a", "b"])
    failure = log(features=["a", "absent"])
    assert "Error in rule" in failure
    assert "absent" in failure


@pytest.mark.parametrize("options", [[], ["--verbose"]])
def test_a_failed_run_ends_though_its_reader_has_left(tmp_path, options):
    reading, writing = os.pipe()
    os.close(reading)
    command = cleaning_command(tmp_path, *options, features=["a", "absent"])
    assert subprocess.run(command, stdout=writing, stderr=writing, timeout=300).returncode == 1
    os.close(writing)
    assert any("absent" in log.read_text() for log in tmp_path.glob("logs/d/*/*.log"))


def test_the_progress_bar_follows_a_log_that_comes_in_pieces(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    bar = ProgressBar()
    for piece in ("job  count\ntotal     1", "6\n3 of 16 steps (19%) done\nJob 6: d: clu", "ster main\n"):
        bar.follow(piece)
    bar.close()
    assert re.search("3/16 jobs.*d: cluster main", capsys.readouterr().err)


def test_a_model_of_the_first_format_still_opens(tmp_path):
    """The fixture was fitted to `three_groups()`, with range scaling and nearest-neighbour imputation."""
    table = three_groups(seed=5)
    table.assign(c=table["c"].mask(table.index == 0)).to_csv(tmp_path / "later.csv", index=False)
    assert main(["assign", str(ROOT / "tests/fixtures/model_format_1.npz"), "later.csv"]) == 0
    assert pd.read_csv(tmp_path / "assigned/assignments.csv")["main"].tolist() == (table["group"] + 1).tolist()


def follow(page, folder):
    """Run a page's Python blocks and `epiclust` commands in order. Each YAML block replaces my.yaml."""
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
        if language == "yaml":
            (folder / "my.yaml").write_text(block, encoding="utf-8")
        commands = [["-m", *shlex.split(line)] for line in block.splitlines() if line.startswith("epiclust ")]
        for command in [["-c", block]] if language == "python" else commands:
            printed += subprocess.check_output([sys.executable, *command], text=True)
    return printed


def test_the_readme(tmp_path):
    """Its two set-up commands are what .ci/run and the `examples` fixture run."""
    three_groups().to_csv(tmp_path / "table.csv", index=False)
    write_squares(tmp_path / "areas.geojson", three_groups()["id"])
    assert "results/table/report.html\n  main: Distinct groups, reproducible (k-means, k = 3)" in follow(
        "README.md", tmp_path
    )
    assert (tmp_path / "results/table/figures/main.map_clusters.png").exists()


def test_the_tutorial(tmp_path):
    printed = follow("docs/tutorial.md", tmp_path)
    assert "results/clinic/report.html\n  main: Distinct groups, reproducible" in printed
    assert (
        json.loads((tmp_path / "results/clinic/summary.json").read_text(encoding="utf-8"))["analyses"]["main"]["k"] == 3
    )
    assert len(pd.read_csv(tmp_path / "assigned/assignments.csv")) > 500
