"""One job, from its instructions to its record, its log and its exit status."""

import gc
import os
import resource
import shutil
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from epiclust.errors import InputError
from epiclust.parallel import use_threads
from epiclust.pipeline.fingerprints import digest_of_files
from epiclust.pipeline.folders import Instructions, draft_of, point
from epiclust.pipeline.records import Entry, Record, files_under
from epiclust.pipeline.runner import run_stage

USER_ERROR = 2
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_FITTING_STAGES = ("cluster", "choose", "resample", "classes", "evaluate", "nearness", "estimate", "draw", "map")


def set_up_process() -> None:
    """Before any numerical library is imported."""
    # The package spreads its own work. Threads in BLAS would compete with it, and could change rounding.
    os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1"))
    # Nearly all that a job makes, its imports above all, lasts until it ends.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def execute(instructions: str, threads: str, log: str) -> int:
    set_up_process()
    told = Instructions.read(Path(instructions))
    stage, subject = told.stage, f"dataset '{told.dataset}'"
    if stage in _FITTING_STAGES:
        subject += f", analysis '{told.label}'"
    status = 0
    try:
        with use_threads(int(threads)):
            message = _run(told, subject)
    except InputError as error:
        status, message = USER_ERROR, f"Error in {subject}: {error}"
    except MemoryError:
        status, message = 1, f"Error in {subject}: {stage} ran out of memory. Give it more, or use `via_som`."
    except OSError as error:
        status, message = 1, f"Error in {subject}: {error}. Check the free space and permissions, and run again."
    except Exception:
        status, message = 1, f"A fault in epiclust stopped {stage} for {subject}.\n{traceback.format_exc()}"
    if status:
        print(f"\n{message}\n", file=sys.stderr, flush=True)
    with suppress(OSError):
        Path(log).write_text(message + "\n", encoding="utf-8")
    return status


def _run(told: Instructions, subject: str) -> str:
    """Runs the stage, puts what it wrote on record, and returns the line for its log."""
    start, output = time.perf_counter(), Path(told.output)
    # A folder gets its name only once it is whole and on record.
    written = draft_of(output) if told.link else output
    if told.link:
        shutil.rmtree(written, ignore_errors=True)
    source = digest_of_files(told.made_by_rules)
    run_stage(
        told.stage, told.parameters, {role: Path(path) for role, path in (told.inputs | told.files).items()}, written
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    message = f"Finished {told.stage} for {subject} in {time.perf_counter() - start:.1f} s and {peak:,.0f} MB"
    if told.link:
        Record(written, [Entry.of(written, name) for name in files_under(written)], source, f"{message}\n").write()
        output.parent.mkdir(parents=True, exist_ok=True)
        point(Path(told.link), written.rename(output))
    elif told.stage == "download":
        Record(output.parent, [Entry.of(output.parent, output.name)]).write()
    return message
