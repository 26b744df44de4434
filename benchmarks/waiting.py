"""Times what a user waits for: whole runs of the workflow, on synthetic data. Prints a Markdown table.

With `--against`, it times the everyday edits of a small table here and in another installation, turn about.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
import yaml
from cases import blobs, flags

from epiclust.bundle import BUNDLE, EXAMPLES
from epiclust.pipeline.folders import RESULTS, Instructions
from epiclust.pipeline.rules import Orders
from epiclust.pipeline.workflow import Plan
from epiclust.report.geopackage import write_shapes
from epiclust.stages.publish import replace_files


class Cost(NamedTuple):
    """The memory is the peak of the largest process. The CPU time is that of them all, the server of jobs too."""

    seconds: float
    megabytes: float
    cpu_seconds: float


def cost_of(command, environment):
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert status == 0, log.read().decode()[-2000:]
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def timed(command, **environment):
    cost = cost_of(command, os.environ | environment)
    return cost.seconds, cost.megabytes


def snakemake(folder, config=None, *options, snakefile=BUNDLE / "Snakefile", **environment):
    folder.mkdir(exist_ok=True)
    if config:
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        options = (*options, "--configfile", folder / "config.yaml")
    return timed(
        [sys.executable, "-m", "snakemake", "-s", snakefile, "-d", folder, "--cores", "8", *options], **environment
    )


def table(folder, x, **columns):
    folder.mkdir(exist_ok=True)
    frame = pd.DataFrame(x.round(4)).add_prefix("v")
    frame.assign(id=np.arange(len(x)), **columns).to_csv(folder / "t.csv", index=False)
    return {"path": "t.csv", "id": "id", "features": list(frame)}


def print_costs(folder):
    costs = {path.parent.name: path.read_text().partition(" in ")[2] for path in folder.glob("logs/d/*/*.log")}
    print("  ", *(f"{stage} {cost.strip()};" for stage, cost in sorted(costs.items())), file=sys.stderr)


def default_run(scratch, first_time=False):
    folder, cache = scratch / "examples", {"NUMBA_CACHE_DIR": str(scratch / "compiled")} if first_time else {}
    shutil.rmtree(folder, ignore_errors=True)
    yield "The default run, the very first time" if first_time else "The default run", *snakemake(folder, **cache)
    if first_time:
        return
    (scratch / "Snakefile").write_text('rule all:\n    input: "Snakefile"\n')
    trivial = min(snakemake(scratch, snakefile=scratch / "Snakefile") for _ in range(3))
    nothing = min(snakemake(folder) for _ in range(3))
    yield f"Nothing to do: {nothing[0] / trivial[0]:.2f}× a trivial Snakefile's {trivial[0]:.2f} s", *nothing
    for name in ("example_lead", "example_asthma"):
        config = {"datasets": {name: yaml.safe_load(EXAMPLES.read_text())["datasets"][name]}}
        config["datasets"][name]["analyses"]["main"]["k"] = 3
        yield f"A new k in `{name}`, to the report", *snakemake(folder, config)


def first_run(scratch):
    yield from default_run(scratch, first_time=True)


def many_datasets(scratch):
    """Small files on record stand in for the outputs, which is all that a run with nothing to do looks at."""
    folder = scratch / "many"
    config = {"datasets": {f"d{number}": table(folder, blobs(50, 3, 2)) for number in range(100)}}
    os.chdir(folder)
    plan = Plan(config, [])
    (stand_in := scratch / "stand_in").mkdir()
    for part in ("report.html", "summary.json", "flow.csv", "assignments.csv", "outliers.csv", "exclusions.csv"):
        (stand_in / part).write_text(part)
    for name, report in plan.reports.items():
        for output in report.lineage:
            replace_files(Path(output), stand_in, "")
        replace_files(RESULTS / name, stand_in, report.output)
    (index := scratch / "index").mkdir()
    (index / "index.html").touch()
    replace_files(RESULTS, index, Orders(plan).index_source())
    snakemake(folder, config, "--touch", "--forceall")
    yield "Nothing to do, with 100 datasets", *min(snakemake(folder, config) for _ in range(2))


def evidence(scratch):
    analyses = {method: {"method": method} for method in ("kmeans", "fes_kmeans", "ward")}
    dataset = table(scratch / "evidence", blobs(4000, 20, 4, 0.3))
    yield (
        "4,000 × 20 with three methods and all the evidence",
        *snakemake(scratch / "evidence", {"datasets": {"d": dataset | {"analyses": analyses}}}),
    )


def many_rows(scratch):
    for rows in (100_000, 1_000_000):
        folder, (lon, lat) = (
            scratch / f"rows_{rows}",
            np.random.default_rng(0).normal((-87.7, 41.8), 0.05, (rows, 2)).round(5).T,
        )
        dataset = table(folder, blobs(rows, 16, 5), lon=lon, lat=lat)
        dataset |= {
            "geometry": {"longitude": "lon", "latitude": "lat"},
            "analyses": {"main": {"method": "fes_kmeans", "via_som": True}},
        }
        seconds, memory = snakemake(folder, {"datasets": {"d": dataset}})
        yield f"A CSV of {rows:,} × 16 with coordinates, to the report", seconds, memory
        print_costs(folder)


# What a job would run without epiclust: the same coded rows, weights and values of k.
PEER_JOBS = {
    "kmeans": "from sklearn.cluster import KMeans\nfor k in ks: KMeans(k, n_init=10).fit(x, sample_weight=weights)",
    "ward": "from scipy.cluster.hierarchy import fcluster, linkage\n"
    "tree = linkage(x, 'ward')\nfor k in ks: fcluster(tree, k, 'maxclust')",
}


def untuned_shapes(scratch):
    """Each shape to its report, and then its clustering job alone, beside a peer's process."""
    several, weights = [2, 3, 4, 5, 6], np.random.default_rng(0).lognormal(size=30_000)
    shapes = {
        "200 × 5": (blobs(200, 5, 3), "kmeans", several, {}),
        "200 × 5, Ward": (blobs(200, 5, 3), "ward", several, {}),
        "5,000 × 200": (blobs(5000, 200, 5, 0.2), "kmeans", several, {}),
        "5,000 × 200, Ward": (blobs(5000, 200, 5, 0.2), "ward", several, {}),
        "20,000 × 8, k = 50": (blobs(20_000, 8, 50, 2), "kmeans", [50], {}),
        "100,000 × 8 flags": (flags(100_000, 8), "kmeans", several, {}),
        "30,000 × 10, weighted": (blobs(30_000, 10, 5), "kmeans", several, {"w": weights}),
    }
    for number, (title, (x, method, ks, columns)) in enumerate(shapes.items()):
        folder = scratch / f"shape_{number}"
        dataset = table(folder, x, **columns) | {"analyses": {"main": {"method": method, "k": ks}}}
        whole = snakemake(folder, {"datasets": {"d": dataset | ({"survey": {"weight": "w"}} if columns else {})}})
        print_costs(folder)
        told = Instructions.read(next(folder.glob("intermediate/d/.epiclust/cluster/*.json")))
        coded = folder / told.inputs["coded"]
        alone = replace(told, inputs={"coded": str(coded)}, output=str(scratch / "fits"), link=None)
        alone.write(scratch / "job.json")
        job = ["-m", "epiclust.stages", scratch / "job.json", "8", scratch / "log"]
        loading = f"import numpy\nstored = numpy.load({str(coded / 'arrays.npz')!r})\n"
        script = f"{loading}x, weights, ks = stored['0'], stored['1'], {ks}\n{PEER_JOBS[method]}"
        ours, peer = (min(timed([sys.executable, *words])[0] for _ in range(3)) for words in (job, ["-c", script]))
        yield f"{title}: the clustering job takes {ours:.2f} s, and its peer {peer:.2f} s ({peer / ours:.1f}×)", *whole


def imputation(scratch):
    answers = np.clip(blobs(100_000, 45, 3, 0.5).round() + 3, 0, 6)
    answers[np.random.default_rng(0).random(answers.shape) < 0.03] = np.nan
    dataset = table(scratch / "gaps", answers) | {"missing_data": "nearest"}
    yield (
        "Reading and imputing 100,000 × 45, with 3% missing",
        *snakemake(scratch / "gaps", {"datasets": {"d": dataset}}, "--until", "clean"),
    )


def polygons(scratch):
    folder, count = scratch / "polygons", 75_000
    dataset = table(folder, blobs(count, 4, 3, 3)) | {
        "rows": "places",
        "geometry": "s.gpkg",
        "analyses": {"main": {"k": 3}},
    }
    sites = shapely.multipoints(
        np.random.default_rng(0).uniform(0, 200_000, (count, 2)) + np.array([400_000, 4_500_000])
    )
    cells = shapely.clip_by_rect(shapely.get_parts(shapely.voronoi_polygons(sites)), *sites.bounds)
    write_shapes(
        folder / "s.gpkg", "s", pd.DataFrame({"id": np.arange(count)}), shapely.segmentize(cells, 80), "EPSG:32616"
    )
    yield "75,000 polygons, to the mapped report", *snakemake(folder, {"datasets": {"d": dataset}})


# Each follows the one before, in the same folder.
EDITS = {
    "A table of 333 × 4, to its report": {"k": 3},
    "A new k": {"k": 4},
    "Back to the k before": {"k": 3},
    "A cluster's name": {"k": 3, "names": {1: "The first"}},
}


def edit_costs(folder, python, environment, edits):
    dataset, config = table(folder, blobs(333, 4, 3)), folder / "config.yaml"
    for analysis in edits:
        config.write_text(yaml.safe_dump({"datasets": {"d": dataset | {"analyses": {"main": analysis}}}}))
        yield cost_of([python, "-P", "-m", "epiclust", "run", "-d", folder, "--configfile", config], environment)


def compare_edits(scratch, other, rounds):
    """`other` is a virtual environment, or a folder with a .venv. Each side first compiles its kernels, untimed."""
    python = next(path for path in (other / "bin/python", other / ".venv/bin/python") if path.exists())
    apart = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    sides = {"ours": (sys.executable, os.environ), "theirs": (python, apart)}
    costs = {side: [] for side in sides}
    for side, installation in sides.items():
        next(edit_costs(scratch / side, *installation, EDITS.values()))
    for number in range(rounds):
        for side, installation in sides.items():
            costs[side].append(list(edit_costs(scratch / f"{side}_{number}", *installation, EDITS.values())))
    print("| Run | Seconds | The other's | Ratio | CPU seconds | The other's | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for step, title in enumerate(EDITS):
        cells = [title]
        for measure in ("seconds", "cpu_seconds"):
            ours, theirs = (median(getattr(run[step], measure) for run in costs[side]) for side in sides)
            cells += [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}×"]
        print(f"| {' | '.join(cells)} |")


def print_runs(only):
    print("| Run | Seconds | Largest process, MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for run in (first_run, default_run, many_datasets, evidence, untuned_shapes, many_rows, imputation, polygons):
            for title, seconds, memory in run(Path(scratch)) if re.search(only, run.__name__) else ():
                print(f"| {title} | {seconds:.1f} | {memory:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the functions to run")
    parser.add_argument("--against", type=Path, help="another installation: its virtual environment, or its checkout")
    parser.add_argument("--rounds", type=int, default=2, help="how often to repeat each edit, for the median")
    options = parser.parse_args()
    if options.against:
        with tempfile.TemporaryDirectory() as scratch:
            compare_edits(Path(scratch), options.against.absolute(), options.rounds)
    else:
        print_runs(options.only)


if __name__ == "__main__":
    main()
