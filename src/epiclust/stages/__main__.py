"""Runs one job: `python -m epiclust.stages INSTRUCTIONS THREADS LOG OUTPUT [INPUT ...]`."""

import gc
import json
import os
import resource
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from epiclust.errors import InputError
from epiclust.parallel import use_threads
from epiclust.stages.task import Task

USER_ERROR = 2
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_FITTING_STAGES = ("cluster", "resample", "evaluate", "nearness", "draw", "map")


def main(instructions: str, threads: str, log: str, output: str, *inputs: str) -> int:
    # The package spreads its own work. Threads in BLAS would compete with it, and could change rounding.
    os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1"))
    # Nearly all that a job makes, its imports above all, lasts until it ends.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    told = json.loads(Path(instructions).read_text(encoding="utf-8"))
    stage, sources = told["stage"], dict(zip(told["roles"], map(Path, inputs), strict=True))
    task = Task(told["dataset"], told["settings"], sources, Path(output), told.get("files", {}))
    subject = f"dataset '{task.dataset}'" + (f", analysis '{told['label']}'" if stage in _FITTING_STAGES else "")
    status, start = 0, time.perf_counter()
    try:
        with use_threads(int(threads)):
            import_module(f"epiclust.stages.{stage}").run(task)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        message = f"Finished {stage} for {subject} in {time.perf_counter() - start:.1f} s and {peak:,.0f} MB"
    except InputError as error:
        status, message = USER_ERROR, f"Error in {subject}: {error}"
    except MemoryError:
        status, message = 1, f"Error in {subject}: {stage} ran out of memory. Give it more, or use `via_som`."
    except OSError as error:
        status, message = (
            1,
            f"Error in {subject}: {error}. Check the free space and permissions, and run again.",
        )
    except Exception:
        status, message = 1, f"A fault in epiclust stopped {stage} for {subject}.\n{traceback.format_exc()}"
    if status:
        print(f"\n{message}\n", file=sys.stderr, flush=True)
    with suppress(OSError):
        Path(log).write_text(message + "\n", encoding="utf-8")
    return status


if __name__ == "__main__":
    # Skipping the interpreter's teardown saves each job a fifth of a second. Every file is closed by now.
    os._exit(main(*sys.argv[1:]))
