"""Small synthetic studies, and ways to run them."""

import hashlib
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import yaml

from epiclust.commands.direct import artifact_of, build
from epiclust.pipeline.workflow import Plan
from epiclust.report.geopackage import write_shapes

ROOT = Path(__file__).parents[1]
NO_EVIDENCE = {"bootstraps": 0, "nulls": 0, "sensitivity": False, "spatial_nulls": 0}


def three_groups(rows=90, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    a, b, c = (np.array([[0, 0, 0], [8, 0, 8], [0, 8, 8]])[group] + rng.normal(20, 1, (rows, 3))).round(3).T
    return pd.DataFrame(
        {"id": [f"0{7_310_000 + 7 * row}" for row in range(rows)], "a": a, "b": b, "c": c, "group": group}
    )


def write_squares(path, ids, crs="EPSG:32616"):
    """A grid of 1 km squares, ten across, in Chicago."""
    west, south = 440_000 + 1000 * (np.arange(len(ids)) % 10), 4_630_000 + 1000 * (np.arange(len(ids)) // 10)
    write_shapes(
        path,
        path.stem,
        pd.DataFrame({"id": list(ids)}),
        shapely.box(west, south, west + 1000, south + 1000),
        crs,
    )


def entry(folder, table=None, **settings):
    """A dataset of `table`, saved in `folder`, that is quick to run."""
    (three_groups() if table is None else table).to_csv(folder / "table.csv", index=False)
    defaults = {
        "path": "table.csv",
        "id": "id",
        "features": ["a", "b", "c"],
        "evidence": NO_EVIDENCE,
        "analyses": {"main": {"k": 3}},
    }
    return {key: value for key, value in (defaults | settings).items() if value is not None}


def planned(folder, dataset, **top):
    with chdir(folder):
        return Plan({"datasets": {"d": dataset}, **top}, [], remember=False)


def built(folder, job):
    with chdir(folder):
        return build(job, folder / "built")


def artifact(folder, job):
    with chdir(folder):
        return artifact_of(job, folder / "built")


def preparing(folder, dataset):
    return planned(folder, dataset).datasets["d"].preparing


def evaluation(folder, dataset, analysis="main"):
    """The job that chooses an analysis's partition."""
    return planned(folder, dataset).datasets["d"].fittings[analysis].evaluate


def results_of(folder, dataset):
    """The folder that would be published as results/d, built in this process."""
    return built(folder, planned(folder, dataset).reports["d"])


def cleaned(folder, dataset):
    """The features of the analysed rows by id, in the file's order, and the reasons for the others."""
    stored = artifact(folder, preparing(folder, dataset).clean)
    features = pd.DataFrame(stored.values, stored.rows, stored.names).sort_index()
    reasons = stored.ledger.dropna(subset="reason").set_index("id")["reason"]
    return features.set_axis(stored.ledger["id"][features.index]), reasons


def snakemake_command(folder, *options):
    return [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(ROOT / "Snakefile"),
        "--directory",
        str(folder),
        "--cores",
        "8",
        *options,
    ]


def save_config(folder, config):
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
    return ["--configfile", str(folder / "config.yaml")]


def snakemake(folder, config=None, *options, succeeds=True):
    """What Snakemake printed."""
    arguments = [*options, *(save_config(folder, config) if config else [])]
    done = subprocess.run(snakemake_command(folder, *arguments), capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stderr[-3000:]
    return done.stdout + done.stderr


def rules_run(output):
    return sorted(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", output))


def checksums(folder, pattern="**/*"):
    files = (path for path in sorted(folder.glob(pattern)) if path.is_file() and not path.name.startswith("."))
    return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def shareable_text(results):
    """All the text that may be passed on, without the embedded images."""
    files = [
        results / "report.html",
        results / "summary.json",
        results / "flow.csv",
        *results.glob("tables/*"),
    ]
    return re.sub(r"base64,[\w+/=]+", "", "\n".join(path.read_text(encoding="utf-8") for path in files))
