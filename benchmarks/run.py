"""Times epiclust beside its peers, each in a process of its own, and prints a Markdown table of ratios."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cases import CASES, OURS

REPEATS, ENOUGH_SECONDS = 20, 2.5


def contend(case, name):
    """The best of a few runs. The first pays for imports and compilation, and counts only if it is very long."""
    x, times = CASES[case].data(), []
    while len(times) < 2 or (len(times) < REPEATS and sum(times[1:]) < ENOUGH_SECONDS):
        start = time.perf_counter()
        score = CASES[case].contenders[name](x)
        times.append(time.perf_counter() - start)
        if name != OURS and times[0] > 20:
            break
    print(json.dumps([min(times), float(score())]))


def measure(case, name, scratch):
    """Seconds, fit and peak memory in MB; None if the contender cannot run here."""
    task = CASES[case].contenders[name]
    command = [sys.executable, __file__, "--contend", case, name]
    if isinstance(task, tuple):
        np.savetxt(scratch / "x.csv", CASES[case].data(), delimiter=",")
        command = [
            "Rscript",
            Path(__file__).with_name("peers.R"),
            task[0],
            scratch / "x.csv",
            *map(str, task[1:]),
        ]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    return None if status else (*json.loads(printed.splitlines()[-1]), usage.ru_maxrss / 1024)


def described(name, result, is_cheaper):
    if not result:
        return f"{name} did not run"
    seconds, fit, memory = result
    return f"({name} {seconds:.3g} s, fit {fit:.7g})" if is_cheaper else f"{name} {seconds:.3g} s, {memory:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--contend", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.contend:
        return contend(*arguments.contend)
    print(
        "| Work | epiclust | Peers | Ratio to the fastest | Target | Fit: "
        "ours, best peer's |\n|---|---|---|---|---|---|"
    )
    for title, case in CASES.items():
        if not re.search(arguments.only, title):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            results = {name: measure(title, name, Path(scratch)) for name in case.contenders}
        ours = results.pop(OURS)
        peers = {name: result for name, result in results.items() if result and name not in case.cheaper}
        if not (ours and peers):
            print(f"| {title} | did not run | | | | |", flush=True)
            continue
        sign = 1 if case.higher_is_better else -1
        best = max((fit for _, fit, _ in peers.values()), key=lambda fit: sign * fit)
        as_good = sign * (ours[1] - best) >= -case.tolerance * abs(best)
        ratio = min(seconds for seconds, _, _ in peers.values()) / ours[0]
        listed = "; ".join(described(name, result, name in case.cheaper) for name, result in results.items())
        fit = f"{case.fit} {ours[1]:.7g}, {best:.7g}" + ("" if as_good else " (**worse**)")
        print(
            (
                f"| {title} | {ours[0]:.3g} s, {ours[2]:.0f} MB | {listed} | {ratio:.1f}× | "
                f"{case.target}×{'' if ratio >= case.target else ' (**missed**)'} | {fit} |"
            ),
            flush=True,
        )
    return None


if __name__ == "__main__":
    main()
