"""Runs one job: `python -m epiclust.stages INSTRUCTIONS THREADS LOG`."""

import os
import sys

from epiclust.pipeline.warm import hand_over


def main(arguments: list[str]) -> int:
    if (status := hand_over(arguments)) is not None:
        return status
    from epiclust.pipeline.execution import execute

    return execute(*arguments)


if __name__ == "__main__":
    # Skipping the interpreter's teardown saves each job a fifth of a second. Every file is closed by now.
    os._exit(main(sys.argv[1:]))
