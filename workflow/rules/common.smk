import gc
import os
import re
import sys
from pathlib import Path

from epiclust.errors import InputError
from epiclust.machine import available_cores
from epiclust.plan.jobs import INTERMEDIATE, STAGES
from epiclust.plan.workflow import Plan

# What has been imported lives as long as the run, and searching it for garbage would slow the planning.
gc.freeze()

# Jobs use the Python that planned them. As a parameter, its path would rerun them all when it moved.
os.environ.update(EPICLUST_PYTHON=sys.executable)
RUN = '"$EPICLUST_PYTHON" -P -m epiclust.stages {params.instructions:q} {threads} {log:q} {output.main:q} {input:q}'

try:
    PLAN = Plan(
        config,
        [Path(file).parent for file in workflow.configfiles] + [Path(workflow.workdir_init)],
    )
except InputError as error:
    sys.exit(f"\n{error}\n")

# However many cores were asked for, no more jobs run here at once than this machine has.
workflow.register_resource("local_jobs", available_cores())


resource_scopes:
    local_jobs="local",


def untracked(function):
    """A parameter that Snakemake takes to follow from the output. It imports pandas to compare any other kind."""
    return lambda wildcards, output: function(wildcards)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"
