# What the rules share. A job's folder, `{job}`, is its label and a digest of its settings, its code and its inputs,
# so a change to any of them asks for a new folder. epiclust.pipeline works those out from the config.

import gc
import json
import os
import re
import sys
import threading
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from snakemake.persistence import ParamsChange

from epiclust.cli import USER_ERROR
from epiclust.errors import InputError
from epiclust.machine import available_cores
from epiclust.pipeline import warm
from epiclust.pipeline.folders import RESULTS, VERSION, linked_version
from epiclust.pipeline.rules import (
    Orders,
    declarable,
    failures,
    for_attempt,
    has_read_another_file,
    is_published,
    matrix_megabytes,
)
from epiclust.pipeline.workflow import Plan
from epiclust.settings.config import read_yaml

# Nearly all that planning makes lasts as long as the run, and searching it for garbage would only slow it.
gc.freeze()
gc.set_threshold(100_000)

STARTED = time.time()
# Half of the usual `--cores 8`, so that one job can import and read while another computes.
SEVERAL = 4
# Jobs of one thread go first, since those of several can take up whatever cores are left idle.
FIRST = 1
# Below this, a second thread reads a file no sooner, and keeps another job waiting.
LARGE_FILE_MEGABYTES = 50
# Jobs use the Python that planned them. As a parameter, its path would rerun them all when it moved.
os.environ.update(EPICLUST_PYTHON=sys.executable)
RUN = '"$EPICLUST_PYTHON" -P -m epiclust.stages {params.order.path:q} {threads} {log:q}'
# Snakemake has moved to --directory by now, and keeps no note of where it was started.
LAUNCHED_IN = os.environ.get("PWD", ".") if workflow.overwrite_workdir else workflow.workdir_init
os.environ.setdefault("EPICLUST_LAUNCHED_IN", LAUNCHED_IN)
# For --list-changes, Snakemake would list every output whose parameters it compared, changed or not.
ParamsChange.__iter__ = lambda change: iter(change.files if change else ())


@contextmanager
def refusing_plainly():
    try:
        yield
    except InputError as error:
        print(f"\nError: {error}\n", file=sys.stderr)
        sys.exit(USER_ERROR)


@refusing_plainly()
def make_orders(is_made=None):
    for file in workflow.configfiles:
        # Some slips, such as a key given twice, show only in the text.
        read_yaml(Path(file))
    folders = [*(Path(file).parent for file in workflow.configfiles), Path(os.environ["EPICLUST_LAUNCHED_IN"])]
    made = Orders(Plan(config, folders, remember=not workflow.output_settings.dryrun, is_made=is_made))
    if workflow.is_main_process:
        made.check_folders()
    return made


FIRST_ORDERS = make_orders()
PLAN = FIRST_ORDERS.plan
RAW_FILES = sorted({path for job in PLAN.jobs.values() for path in filter(declarable, job.files.values())})


@cache
def orders():
    """Only once all the Snakefiles have been read is it known whether another workflow makes a raw file."""
    others = [output for other in workflow.rules if other.shellcmd != RUN for output in other.output]

    def is_made(path):
        return any(output.match(str(path)) for output in others)

    final = make_orders(is_made) if any(map(is_made, PLAN.finder.sought)) else FIRST_ORDERS
    if is_running() and workflow.is_main_process and (listed := os.environ.get("EPICLUST_LIST_RESULTS")):
        Path(listed).write_text(json.dumps({name: job.output for name, job in final.plan.finals.items()}))
    if not (workflow.is_main_process and workflow.local_exec):
        # A scheduler's job stays in the process that it was given, even on the machine that submitted it.
        os.environ.pop(warm.ADDRESS, None)
    return final


def is_running():
    return workflow.executor_plugin is not None and not workflow.dryrun


def rerun(path):
    """For a change that shows in no timestamp."""
    workflow.dag.forcefiles.add(str(path))


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def job_of(wildcards):
    return orders().jobs[wildcards.dataset, wildcards.job]


def made_by(stage):
    """The folders that a job takes from an earlier stage: none, one or several, as the config has it."""
    return lambda wildcards: job_of(wildcards).outputs_of(stage)


def raw_files(wildcards):
    """The job is named for a file's checksum, so its date counts for nothing, unless another workflow makes it."""
    job = job_of(wildcards)
    paths = list(filter(declarable, job.files.values()))
    if not job.made_by_rules:
        return ancient(paths)
    if workflow.is_main_process and has_read_another_file(job):
        rerun(job.output)
    return paths


def results_of(names, file):
    return lambda wildcards: [
        path for name in names for path in (orders().plan.finals[name].output, f"results/{name}/{file}")
    ]


def final_job(*outputs):
    """The folder to publish. `outputs` are those of the rule, which Snakemake may remove."""

    @refusing_plainly()
    def folder(wildcards):
        source = orders().plan.finals[wildcards.name].output
        if not is_published(RESULTS / wildcards.name, outputs, source):
            rerun(RESULTS / wildcards.name / outputs[0])
        return source

    return folder


@refusing_plainly()
def summaries(wildcards):
    if not is_published(RESULTS, ["index.html"], orders().index_source()):
        rerun(RESULTS / "index.html")
    return [f"results/{name}/summary.json" for name in PLAN.reports]


@refusing_plainly()
def current_version(wildcards):
    link = f"intermediate/{wildcards.dataset}/{wildcards.stage}/{wildcards.label}"
    version = orders().linked_job(link).output
    if linked_version(Path(link)) != Path(version):
        rerun(link)
    return version


# Snakemake takes a parameter whose function has `input` or `output` to follow from those. To compare any other
# kind it imports pandas, which would slow every run.
def stage_order(wildcards, input):
    job = job_of(wildcards)
    if undeclared := {source.output for source in job.inputs.values()}.difference(input):
        raise ValueError(f"Add these to the `input` of {job.stage} in workflow/rules: {undeclared}")
    return Issued(lambda: orders().stage(job))


def download_order(wildcards, output):
    return Issued(lambda: orders().download(wildcards.key))


def publish_order(wildcards, output):
    return Issued(lambda: orders().publish(wildcards.name))


def index_order(wildcards, output):
    return Issued(lambda: orders().index())


class Issued:
    """An order that is worked out and written only for a job that runs. Snakemake asks for every job's parameters."""

    def __init__(self, make_order):
        self.make_order = cache(make_order)

    @property
    def message(self):
        return self.make_order().message

    @property
    def path(self):
        order = self.make_order()
        if is_running():
            order.instructions.write(order.path)
            if workflow.is_main_process and workflow.local_exec and not workflow.touch:
                warm.start_server()
        return order.path


def scaled(base, per_megabyte):
    """Memory or minutes, from the size of the raw files behind a job, and doubled on each retry."""
    return lambda wildcards, attempt: for_attempt(base + per_megabyte * job_of(wildcards).megabytes, attempt)


def scaled_for_fits(base, per_megabyte):
    def memory(wildcards, threads, attempt):
        job = job_of(wildcards)
        return for_attempt(base + per_megabyte * job.megabytes + matrix_megabytes(job, threads), attempt)

    return memory


# However many cores were asked for, no more jobs run here at once than this machine has.
workflow.register_resource("local_jobs", available_cores())


onsuccess:
    # Snakemake would sit out the second for which it last set the timer that limits its rate of jobs.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


resource_scopes:
    local_jobs="local",


envvars:
    "EPICLUST_LAUNCHED_IN",


wildcard_constraints:
    dataset="[^/]+",
    job=VERSION,
