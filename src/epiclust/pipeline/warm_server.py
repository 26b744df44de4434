"""Imports the libraries once, and forks for each job that `warm.hand_over` sends.

It runs no job itself and starts no thread, so each fork is as a fresh process would be after its imports.
"""

import gc
import marshal
import os
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.context import ForkProcess
from pathlib import Path
from typing import NoReturn

from epiclust.pipeline.execution import execute, set_up_process
from epiclust.pipeline.folders import Instructions
from epiclust.pipeline.warm import STATUS, STREAMS, is_same_user

# What nearly every run needs. They are imported one by one, whenever no job is waiting.
_AHEAD = (
    "numpy",
    "pandas",
    "pyarrow.parquet",
    "pyarrow.dataset",
    "pandas.core.arrays.arrow.extension_types",
    "epiclust.report.plot.style",
    "matplotlib.backends.backend_svg",
    "epiclust.stages.draw",
    "epiclust.stages.report",
)
_SHELLS_OFFSET_FOR_SIGNALS = 128


@dataclass(frozen=True)
class Request:
    client: socket.socket
    streams: list[int]
    arguments: list[str]
    folder: str
    environment: dict[str, str]

    def answer(self, status: int) -> None:
        with suppress(ConnectionError):
            self.client.sendall(STATUS.pack(status))


class Server:
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        self.jobs: dict[ForkProcess, Request] = {}

    def serve(self) -> NoReturn:
        """Until stdin closes, as it does however the parent ends. A client says nothing more until it ends, too."""
        ahead = list(_AHEAD)
        while True:
            watched = [sys.stdin.fileno(), self.listener.fileno()]
            for job, request in self.jobs.items():
                watched += [job.sentinel, request.client.fileno()]
            ready = wait(watched, 0 if ahead else None)
            if sys.stdin.fileno() in ready:
                self.stop()
            for job, request in list(self.jobs.items()):
                if job.sentinel in ready or request.client.fileno() in ready:
                    self._end(job)
            if self.listener.fileno() in ready:
                self._accept()
            elif ahead:
                _preload(ahead.pop(0))

    def stop(self, *_: object) -> NoReturn:
        for job in list(self.jobs):
            self._end(job)
        os._exit(0)

    def _accept(self) -> None:
        client, _ = self.listener.accept()
        if not (request := _read_request(client)):
            client.close()
            return
        # The job will meet any fault here again, and report it.
        with suppress(Exception):
            _preload(f"epiclust.stages.{Instructions.read(Path(request.folder, request.arguments[0])).stage}")
        # A collection in the fork would copy every page that it looked at.
        gc.freeze()
        job = ForkProcess(target=self._run, args=(request,))
        job.start()
        self.jobs[job] = request
        for stream in request.streams:
            os.close(stream)

    def _run(self, request: Request) -> NoReturn:
        """In the fork, which takes the client's place."""
        for stopping in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stopping, signal.SIG_DFL)
        for inherited in (self.listener, *(other.client for other in self.jobs.values())):
            inherited.close()
        for theirs, ours in zip(request.streams, STREAMS, strict=True):
            os.dup2(theirs, ours)
            os.close(theirs)
        os.chdir(request.folder)
        os.environ.clear()
        os.environ.update(request.environment)
        tempfile.tempdir = None
        status = execute(*request.arguments)
        # The server may be busy importing.
        request.answer(status)
        os._exit(status)

    def _end(self, job: ForkProcess) -> None:
        """The client takes the first answer, so this one counts only for a job that died without giving its own."""
        request = self.jobs.pop(job)
        job.kill()
        job.join()
        assert job.exitcode is not None
        request.answer(job.exitcode if job.exitcode >= 0 else _SHELLS_OFFSET_FOR_SIGNALS - job.exitcode)
        request.client.close()
        job.close()


def _read_request(client: socket.socket) -> Request | None:
    """None from another user, or from a client that was killed as it wrote."""
    with suppress(EOFError, ConnectionError), client.makefile("rb") as sent:
        if is_same_user(client):
            _, streams, _, _ = socket.recv_fds(client, 1, len(STREAMS))
            return Request(client, streams, *marshal.load(sent))
    return None


def _preload(module: str) -> None:
    with suppress(Exception):
        import_module(module)
        # numba imports half of itself only when the first kernel is called.
        if registry := sys.modules.get("numba.core.registry"):
            registry.cpu_target.target_context.refresh()


if __name__ == "__main__":
    server = Server(socket.socket(fileno=int(sys.argv[1])))
    # Ctrl-C reaches the jobs and the parent for itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, server.stop)
    set_up_process()
    server.serve()
