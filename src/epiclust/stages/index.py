"""results/index.html: every dataset and its verdicts."""

from epiclust.report.page import write_page
from epiclust.stages.task import Task


def run(task: Task) -> None:
    datasets = {name: task.read(name, "summary") for name in task.inputs}
    write_page(task.output, "index.html", title="Are the clusters real?", synthetic=False, datasets=datasets)
