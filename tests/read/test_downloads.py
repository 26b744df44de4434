"""Downloads, against a server on the loopback address."""

import hashlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import entry, rules_run, snakemake, three_groups

from epiclust.errors import InputError
from epiclust.read import downloads

DATA = three_groups().to_csv(index=False).encode()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests, waits = Counter(), []
    monkeypatch.setattr(downloads._fetch.retry, "sleep", waits.append)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests[self.path] += 1
            early = requests[self.path] < 3
            self.send_response({"/moved": 302, "/gone": 404, "/busy": 503 if early else 200}.get(self.path, 200))
            body = b"\n<!DOCTYPE html><p>Moved" if self.path == "/page" else DATA
            self.send_header("Location", "/table.csv")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if self.path == "/cut" or (self.path == "/flaky" and early) else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,), daemon=True).start()
        serving.url, serving.requests, serving.waits = (
            f"http://127.0.0.1:{serving.server_port}",
            requests,
            waits,
        )
        yield serving
        serving.shutdown()


@pytest.mark.parametrize(
    ("path", "waits"), [("/table.csv", []), ("/moved", []), ("/busy", [0.5, 1]), ("/flaky", [0.5, 1])]
)
def test_arrives_whole(server, tmp_path, path, waits):
    downloads.download(server.url + path, hashlib.sha256(DATA).hexdigest(), tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == DATA
    assert server.waits == waits


@pytest.mark.parametrize(
    ("path", "checksum", "message"),
    [
        ("/gone", None, "404"),
        ("/cut", None, "could not"),
        ("/page", None, "web page"),
        ("/table.csv", "0" * 64, "checksum"),
    ],
)
def test_failures_leave_nothing(server, tmp_path, path, checksum, message):
    with pytest.raises(InputError, match=message):
        downloads.download(server.url + path, checksum, tmp_path / "file")
    assert not list(tmp_path.iterdir())


def test_a_study_downloads_once_and_then_runs_offline(server, tmp_path):
    config = {
        "datasets": {"d": entry(tmp_path, path=None, tables=[{"path": "absent.csv", "url": f"{server.url}/table.csv"}])}
    }
    assert "download" in rules_run(snakemake(tmp_path, config))
    assert rules_run(snakemake(tmp_path, config)) == []
    config["datasets"]["d"]["tables"][0]["missing"] = [-1]
    assert "ingest" in rules_run(snakemake(tmp_path, config, "--until", "ingest"))
    assert server.requests == {"/table.csv": 1}
