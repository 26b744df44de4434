import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from support import ROOT, entry, save_config, three_groups, write_squares

from epiclust.cli import main


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def initialised(tmp_path, *files):
    assert main(["init", *map(str, files)]) == 0
    assert main(["check", "my.yaml"]) == 0
    (dataset,) = yaml.safe_load((tmp_path / "my.yaml").read_text(encoding="utf-8"))["datasets"].values()
    return dataset


def test_help_imports_nothing_heavy():
    program = "import sys, epiclust.cli; print({'numpy', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_init_guesses_a_survey(tmp_path):
    rng = np.random.default_rng(0)
    table = three_groups().assign(
        lon=rng.uniform(4, 5, 90), lat=rng.uniform(50, 51, 90), survey_weight=rng.uniform(1, 9, 90), same=1
    )
    table.assign(**{"no": [1, 2] * 44 + [7, 9], "a: b #c": rng.random(90)}).to_excel(
        tmp_path / "my table.xlsx", index=False
    )
    dataset = initialised(tmp_path, "my table.xlsx")
    assert (dataset["id"], dataset["rows"], dataset["survey"]) == (
        "id",
        "people",
        {"weight": "survey_weight"},
    )
    assert dataset["geometry"] == {"longitude": "lon", "latitude": "lat"}
    assert set(dataset["features"]) == {"a", "b", "c", "group", "no", "a: b #c"}
    assert dataset["variables"] == {"no": {"missing": [7, 9]}}
    assert main(["init", "my table.xlsx"]) == 2


def test_init_finds_the_key_to_a_shapefile(tmp_path):
    three_groups().rename(columns={"id": "code"}).to_csv(tmp_path / "t.csv", index=False)
    write_squares(tmp_path / "s.shp", three_groups()["id"][::-1])
    dataset = initialised(tmp_path, "s.shp", "t.csv")
    assert (dataset["id"], dataset["rows"], dataset["geometry"]) == (
        "code",
        "places",
        {"path": "s.shp", "id": "id"},
    )


def test_init_on_real_files(tmp_path, data_dir):
    chicago = initialised(
        tmp_path,
        data_dir / "chicago/Chicago_Health_Statistics.csv",
        data_dir / "chicago/Boundaries - Community Areas (current).geojson",
    )
    assert (chicago["id"], chicago["rows"]) == ("Community Area", "places")
    (tmp_path / "my.yaml").unlink()
    nhanes = initialised(tmp_path, *(data_dir / f"nhanes/{name}.xpt" for name in ("DEMO_J", "BMX_J")))
    assert (nhanes["id"], nhanes["survey"]) == (
        "SEQN",
        {"weight": "WTMEC2YR", "strata": "SDMVSTRA", "units": "SDMVPSU"},
    )


def test_check_lists_every_problem(tmp_path, capsys):
    table = three_groups().astype({"a": object})
    table.loc[4, ["a", "b"]] = "<5", 999
    dataset = entry(tmp_path, table, features=["a", "b", "cc"], outcomes=["grop"], geometry="none.shp")
    assert main(["check", *save_config(tmp_path, {"datasets": {"d": dataset}})]) == 2
    printed = capsys.readouterr().out
    assert "5 problems" in printed
    assert all(part in printed for part in ("'<5'", "999 stands apart", "'cc'", "'grop'", "none.shp"))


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
