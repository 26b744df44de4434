"""The shape of the project: which way imports run, what a wheel holds, and what the docs link to."""

import os
import re
import subprocess
import sys
import tomllib
import zipfile

import pandas as pd
import pytest
import yaml
from support import ROOT, entry, rules_run, three_groups

from epiclust.pipeline.fingerprints import imports_of

MAKES_THE_TABLE = """
rule make_table:
    input: "source.csv"
    output: "table.csv"
    shell: "cp {input} {output}"
"""

# Each package may import those that it lists, and the small modules at the top of the package.
MAY_IMPORT = {
    "parameters": "",
    "cluster": "",
    "settings": "parameters",
    "read": "parameters",
    "spatial": "cluster",
    "estimators": "cluster spatial",
    "evidence": "parameters cluster",
    "prepare": "parameters cluster read spatial",
    "estimate": "parameters prepare evidence spatial",
    "simulate": "cluster evidence estimate",
    "artifacts": "parameters prepare cluster evidence estimate spatial",
    "disclose": "prepare evidence estimate spatial artifacts",
    "report": "parameters prepare evidence estimate spatial artifacts disclose",
    "pipeline": "parameters settings disclose",
    "stages": "parameters read prepare cluster evidence estimate spatial simulate artifacts disclose report pipeline",
    "commands": "parameters settings read prepare artifacts pipeline stages",
}


@pytest.mark.parametrize("package", sorted(path.parent.name for path in ROOT.glob("src/epiclust/*/__init__.py")))
def test_imports_run_one_way(package):
    for path in (ROOT / "src/epiclust" / package).rglob("*.py"):
        module = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
        own, libraries = imports_of(module)
        assert {name.split(".")[1] for name in own if name.count(".") > 1} <= {
            package,
            *MAY_IMPORT[package].split(),
        }, path
        assert "snakemake" not in libraries, path
        assert package == "estimators" or "sklearn" not in libraries, path
        assert package != "cluster" or not {"pandas", "pydantic"} & libraries, path


def test_the_workflow_passes_snakemakes_lint(tmp_path):
    """But for its wish for an environment in each rule: jobs run with the Python that planned them."""
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", "--lint", "-s", ROOT / "Snakefile", "-d", tmp_path],
        capture_output=True,
        text=True,
    )
    titles = set(re.findall(r"^    \* (.*):$", done.stderr, re.MULTILINE))
    assert titles == {"Specify a conda environment or container for each rule."}


def test_snakemakes_report_needs_nothing_that_only_the_tests_install():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert any(dependency.startswith("snakemake[reports]") for dependency in dependencies)


def test_a_wheel_runs_as_a_module_of_another_workflow(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert (tmp_path / "site/epiclust/py.typed").exists()
    assert (tmp_path / "site/epiclust/bundled/config/studies/nhanes_ffq.yaml").exists()
    (snakefile,) = re.findall(
        r"```snakemake\n(.*?)```", (ROOT / "docs/clusters.md").read_text(encoding="utf-8"), re.DOTALL
    )
    (tmp_path / "Snakefile").write_text(snakefile + MAKES_THE_TABLE)
    (tmp_path / "my.yaml").write_text(yaml.safe_dump({"datasets": {"d": entry(tmp_path)}}))
    (tmp_path / "table.csv").rename(tmp_path / "source.csv")
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "NUMBA_CACHE_DIR": str(tmp_path / "compiled"),
    }

    def run(*options):
        command = [sys.executable, "-m", "snakemake", "--cores", "2", *options]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    assert {"make_table", "epiclust_cluster"} <= set(rules_run(run()))
    assert len(pd.read_csv(tmp_path / "results/d/assignments.csv")) == 90
    assert rules_run(run()) == []
    three_groups(60).to_csv(tmp_path / "source.csv", index=False)
    run()
    assert len(pd.read_csv(tmp_path / "results/d/assignments.csv")) == 60
    before = (tmp_path / "table.csv").stat()
    three_groups(50).to_csv(tmp_path / "table.csv", index=False)
    os.utime(tmp_path / "table.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "d: cluster main" in run("--dry-run")


def test_links_in_the_docs_lead_somewhere():
    links = [
        (page, link)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("[cd]o*/**/*.md")]
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


def test_the_conda_environment_has_the_pinned_versions():
    pinned = set((ROOT / "constraints.txt").read_text().splitlines())
    listed = yaml.safe_load((ROOT / "workflow/envs/epiclust.yaml").read_text())["dependencies"][-1]["pip"]
    assert len(listed) > 20
    assert set(listed) <= pinned
