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
from cohorts import COVARIATES, design_of, follow_up_of, nhanes, synthetic
from threadpoolctl import threadpool_limits

from epiclust.estimate.cox import fit_cox


def compare(title: str, table: pd.DataFrame, repeats: int) -> None:
    groups, covariates = table["group"].to_numpy(), table[COVARIATES].to_numpy(dtype=float)
    seconds = np.inf
    for _ in range(repeats):
        start = time.process_time()
        ours = fit_cox(design_of(table), follow_up_of(table), groups, 0, covariates=covariates).hazard_ratios
        seconds = min(seconds, time.process_time() - start)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "cohort.csv"), index=False)
        command = ["Rscript", str(Path(__file__).with_suffix(".R")), str(path), str(repeats)]
        printed = subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}, text=True)
    theirs, *answers = map(float, printed.split())
    gap = np.abs(np.r_[np.log(ours.estimate[1:]), ours.se[1:]] - answers).max()
    rows = ours.counts.rows.sum()
    print(f"| {title} | {rows:,} | {seconds:.3f} | {theirs:.3f} | {theirs / seconds:.1f}× | {gap:.0e} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    print("| Data | Rows | epiclust | `svycoxph` | Ratio | Largest difference |\n|---|---|---|---|---|---|")
    with threadpool_limits(1):
        if folder := os.environ.get("EPICLUST_DATA"):
            compare("NHANES 2005–2006", nhanes(Path(folder)), repeats=10)
        compare("Synthetic", synthetic(rows), repeats=1)


if __name__ == "__main__":
    main()
