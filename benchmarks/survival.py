"""The weighted Cox model against R's svycoxph, in CPU seconds on one thread. Needs Rscript and the survey package.

R's time leaves out building the design. Ours includes that, the global test and the check of proportional hazards.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from cohorts import COVARIATES, design_of, follow_up_of, nhanes, synthetic
from threadpoolctl import threadpool_limits

from epiclust.estimate.cox import fit_cox


def run_r(table: pd.DataFrame, repeats: int, patience: float) -> tuple[float, list[float]]:
    """R's seconds and answers. If it is still fitting after `patience`, the seconds so far and no answers."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "cohort.csv"), index=False)
        command = ["Rscript", str(Path(__file__).with_suffix(".R")), str(path), str(repeats)]
        with psutil.Popen(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, stdout=subprocess.PIPE) as r:
            preparing = float(r.stdout.readline())
            try:
                r.wait(patience)
            except psutil.TimeoutExpired:
                used = r.cpu_times()
                r.kill()
                return used.user + used.system - preparing, []
            seconds, *answers = map(float, r.stdout.read().split())
    return seconds, answers


def compare(title: str, table: pd.DataFrame, repeats: int, patience: float) -> None:
    groups, covariates = table["group"].to_numpy(), table[COVARIATES].to_numpy(dtype=float)
    seconds = np.inf
    for _ in range(repeats):
        start = time.process_time()
        ours = fit_cox(design_of(table), follow_up_of(table), groups, 0, covariates=covariates).hazard_ratios
        seconds = min(seconds, time.process_time() - start)
    theirs, answers = run_r(table, repeats, patience)
    if answers:
        gap = np.abs(np.r_[np.log(ours.estimate[1:]), ours.se[1:]] - answers).max()
        cells = f"{theirs:.3f} | {theirs / seconds:.1f}× | {gap:.0e}"
    else:
        cells = f"over {theirs:.0f} | over {theirs / seconds:.0f}× | R was stopped"
    print(f"| {title} | {ours.counts.rows.sum():,} | {seconds:.3f} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[30_000, 1_000_000])
    parser.add_argument("--patience", type=float, default=120, help="seconds to wait for svycoxph")
    options = parser.parse_args()
    print("| Data | Rows | epiclust | `svycoxph` | Ratio | Largest difference |\n|---|---|---|---|---|---|")
    with threadpool_limits(1):
        if folder := os.environ.get("EPICLUST_DATA"):
            compare("NHANES 2005–2006", nhanes(Path(folder)), 10, options.patience)
        for rows in options.rows:
            compare("Synthetic", synthetic(rows), 1, options.patience)


if __name__ == "__main__":
    main()
