import json
import re
import shlex
import subprocess
import sys

import pandas as pd
from support import ROOT, three_groups, write_squares

from epiclust.cli import main


def test_help_imports_nothing_heavy():
    program = "import sys, epiclust.cli; print({'numpy', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_run_keeps_embedded_code_from_snakemake(tmp_path, capsys):
    (tmp_path / "c.yaml").write_text("__use_yte__: true\nseed: ?open('made', 'w').write('')\ndatasets: {}\n")
    assert main(["run", "--configfile", "c.yaml"]) == 2
    assert "__use_yte__" in capsys.readouterr().err
    assert not (tmp_path / "made").exists()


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
    assert "results/table/report.html\n  main: Supported (k-means, k = 3)" in follow("README.md", tmp_path)
    assert (tmp_path / "results/table/figures/main.map_clusters.png").exists()


def test_the_tutorial(tmp_path):
    printed = follow("docs/tutorial.md", tmp_path)
    assert "results/clinic/report.html\n  main: Supported" in printed
    assert (
        json.loads((tmp_path / "results/clinic/summary.json").read_text(encoding="utf-8"))["analyses"]["main"]["k"] == 3
    )
    assert len(pd.read_csv(tmp_path / "assigned/assignments.csv")) > 500
