"""A URL to a file in the cache."""

from epiclust.read.downloads import download
from epiclust.stages.task import Task


def run(task: Task) -> None:
    download(task.settings["url"], task.settings["sha256"], task.output)
