"""Starting a local run's server of warm processes, and handing it a job.

Imports take longer than most jobs, so the server makes them once and forks for each job. That is only done on Linux:
macOS's own libraries are not safe to fork. Every job imports this module, so it must stay light.
"""

import marshal
import os
import socket
import struct
import sys

ADDRESS = "EPICLUST_SERVER"
STATUS = struct.Struct("i")
STREAMS = (1, 2)
_CREDENTIALS = struct.Struct("iII")


def start_server() -> None:
    """For the jobs of this process and its children, unless `ADDRESS` is set. It ends when this process does."""
    if sys.platform != "linux" or ADDRESS in os.environ:
        return
    import atexit
    import subprocess

    # An abstract socket is no file, so a crash leaves nothing behind. Jobs can queue at it while the server starts.
    name = f"epiclust-{os.urandom(16).hex()}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")
        listener.listen()
        command = [sys.executable, "-P", "-m", "epiclust.pipeline.warm_server", str(listener.fileno())]
        server = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[listener.fileno()]
        )
    atexit.register(server.communicate)
    atexit.register(server.terminate)
    os.environ[ADDRESS] = name


def is_same_user(connection: socket.socket) -> bool:
    """An abstract socket has no permissions, so each end checks the other."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    _, user, _ = _CREDENTIALS.unpack(credentials)
    return bool(user == os.geteuid())


def hand_over(arguments: list[str]) -> int | None:
    """The job's exit status, as a shell would give it, or None if there is no server to run it."""
    if not (name := os.environ.get(ADDRESS)):
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(f"\0{name}") or not is_same_user(connection):
            return None
        try:
            socket.send_fds(connection, [b"\0"], STREAMS)
            folder = os.getcwd()  # noqa: PTH109, since pathlib would be the slowest import here
            connection.sendall(marshal.dumps((arguments, folder, dict(os.environ))))
            answer = connection.recv(STATUS.size, socket.MSG_WAITALL)
        except ConnectionError:
            # The server went before it had read the job.
            return None
    if not answer:
        print("The job was stopped, along with the process that started it.", file=sys.stderr, flush=True)
        return 1
    return int(STATUS.unpack(answer)[0])
