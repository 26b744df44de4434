"""results/index.html: every dataset under results/, whichever config it came from, and its verdicts."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from epiclust.pipeline.fingerprints import digest
from epiclust.pipeline.folders import published_datasets
from epiclust.report.page import write_page
from epiclust.stages.publish import replace_files


def run(parameters: None, *, output: Path) -> None:
    sources = published_datasets()
    datasets = {name: json.loads((output / name / "summary.json").read_bytes()) for name in sources}
    with TemporaryDirectory() as scratch:
        page = Path(scratch, "index.html")
        write_page(page, page.name, title="Are the clusters real?", synthetic=False, datasets=datasets)
        replace_files(output, page.parent, digest(sources))
