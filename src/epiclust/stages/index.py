"""results/index.html: every dataset under results/, whichever config it came from, and its verdicts."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from epiclust.plan.fingerprints import digest
from epiclust.plan.store import published_datasets
from epiclust.report.page import write_page
from epiclust.stages.publish import replace_files
from epiclust.stages.task import Task


def run(task: Task) -> None:
    sources = published_datasets()
    datasets = {name: json.loads((task.output / name / "summary.json").read_bytes()) for name in sources}
    with TemporaryDirectory() as scratch:
        page = Path(scratch, "index.html")
        write_page(page, page.name, title="Are the clusters real?", synthetic=False, datasets=datasets)
        replace_files(task.output, page.parent, digest(sources))
