"""Summarising ten million rows: the ingest job against a plain pandas script, each in a process of its own.

    python benchmarks/long_tables.py [--rows 10000000] [--threads 2] [--shuffled]

The job's time includes starting Python, every check of the file, its checksum and writing the result.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

PANDAS_SCRIPT = """
import pandas as pd
foods = pd.read_csv("foods.csv")
foods["group"] = foods["code"] // 10_000_000
people = foods.groupby("id").agg(energy=("kcal", "sum"), foods=("kcal", "size"), portion=("grams", "mean"))
by_group = foods.groupby(["id", "group"])["kcal"].sum().unstack(fill_value=0).add_prefix("kcal_")
people.join(by_group).to_parquet("pandas.parquet")
"""
SUMMARIES = {
    "energy": "sum(kcal)",
    "foods": "count()",
    "portion": "mean(grams)",
    "kcal": {"of": "sum(kcal)", "by": "floor(code / 10000000)"},
}
ROWS_PER_PERSON = 50


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def prepare(rows: int, shuffled: bool) -> None:
    """Writes a food diary, and the job's instructions."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    from epiclust.pipeline.workflow import Plan

    rng = np.random.default_rng(0)
    ids = 1_000_000 + rng.integers(rows // ROWS_PER_PERSON, size=rows)
    columns = {
        "id": ids if shuffled else np.sort(ids),
        "day": rng.integers(1, 5, rows),
        "meal": pa.array(["Breakfast", "Lunch", "Dinner", "Snack"]).take(rng.integers(4, size=rows)),
        "code": rng.choice(rng.integers(11_000_000, 95_000_000, 5000), rows),
        "grams": rng.gamma(2, 80, rows).round(1),
        "kcal": rng.gamma(2, 70, rows).round(),
        "protein": rng.gamma(2, 3, rows).round(2),
        "fat": rng.gamma(2, 3, rows).round(2),
    }
    csv.write_csv(pa.table(columns), "foods.csv", csv.WriteOptions(quoting_style="none"))
    dataset = {"id": "id", "tables": [{"path": "foods.csv", "summarise": SUMMARIES}], "features": ["energy"]}
    (job,) = Plan({"datasets": {"d": dataset}}, [], remember=False).datasets["d"].preparing.tables.values()
    replace(job.instructions(), output="out").write(Path("job.json"))


def cost_of(*arguments: str) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[:2]} failed")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def check_same() -> None:
    import numpy as np
    import pandas as pd

    from epiclust.pipeline.store import load

    theirs = pd.read_parquet("pandas.parquet")
    ours = load(Path("out")).frame.astype({"id": int}).set_index("id").sort_index()
    np.testing.assert_allclose(ours[theirs.columns], theirs, rtol=1e-12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", default="2", help="the job's threads; pandas uses one")
    parser.add_argument("--shuffled", action="store_true", help="scatter each person's rows through the file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        # A child's peak memory starts at its parent's, so this process must stay small.
        writer = get_context("spawn").Process(target=prepare, args=(options.rows, options.shuffled))
        writer.start()
        writer.join()
        job = ("-m", "epiclust.stages", "job.json", options.threads, "job.log")
        runs = [(cost_of("-c", PANDAS_SCRIPT), cost_of(*job)) for _ in range(3)]
        check_same()
    theirs, ours = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*runs, strict=True))
    for name, cost in (("pandas", theirs), ("epiclust", ours)):
        print(f"{name:9}{cost.seconds:6.2f} s {cost.cpu_seconds:6.2f} s of CPU {cost.megabytes:7,.0f} MB")
    print(
        f"{theirs.seconds / ours.seconds:.1f} times as fast, in {ours.megabytes / theirs.megabytes:.2f} of the memory"
    )


if __name__ == "__main__":
    main()
