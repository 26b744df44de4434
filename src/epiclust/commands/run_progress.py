"""What the user sees of Snakemake's log while it runs."""

import os
import re
from typing import TextIO

from tqdm import tqdm

_TOTAL = re.compile(r"total +(\d+)")
_STARTED = re.compile(r"Job \d+: (.*)")
_FINISHED = re.compile(r"(\d+) of \d+ steps .* done")


class ProgressBar:
    """The jobs done, and the latest to start. It shows only in a terminal, and only once there are jobs."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._unfinished_line = ""

    def follow(self, text: str) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + text).split("\n")
        for line in lines:
            if self._bar is None:
                if total := _TOTAL.fullmatch(line.strip()):
                    layout = "{bar:20} {n}/{total} jobs, {elapsed}  {desc}"
                    self._bar = tqdm(total=int(total[1]), bar_format=layout, leave=False, disable=None)
            elif started := _STARTED.fullmatch(line):
                self._bar.set_description_str(started[1], refresh=False)
            elif finished := _FINISHED.fullmatch(line):
                self._bar.n = int(finished[1])
        if self._bar is not None:
            self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def show(text: str, stream: TextIO) -> None:
    """A reader that has left, as `head` does, is no reason to stop the run or to change its exit status."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        # Python would try what is left in the buffer again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
