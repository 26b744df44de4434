"""Downloads, against a server on the loopback address."""

import gzip
import hashlib
import json
import threading
import time
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import entry, planned, rules_run, snakemake, three_groups

from epiclust.errors import InputError
from epiclust.read import downloads
from epiclust.read.replies import refuse_bad_reply
from epiclust.stages import download

DATA = three_groups().to_csv(index=False).encode()
PACKED = gzip.compress(DATA)
FEATURE = {"type": "Feature", "properties": {"id": 1}, "geometry": {"type": "Point", "coordinates": [0, 0]}}
WHOLE = {"type": "FeatureCollection", "features": [FEATURE]}
FIRST_PAGE = json.dumps(WHOLE | {"properties": {"exceededTransferLimit": True}}).encode()
ERROR = json.dumps({"error": {"code": 499, "message": "Token Required"}}, indent=1).encode()


@dataclass
class Reply:
    body: bytes = DATA
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


CUT = Reply(DATA[:100], headers={"Content-Length": str(len(DATA))})


@pytest.fixture
def server(monkeypatch):
    """Gives its `replies` in turn, and the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            serving.requests.append(self.path)
            reply = serving.replies[: len(serving.requests)][-1]
            self.send_response(reply.status)
            for header in ({"Content-Length": str(len(reply.body))} | reply.headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.url = f"http://127.0.0.1:{serving.server_port}"
        serving.replies = []
        serving.requests = []
        serving.waits = []
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads._fetch.retry, "sleep", serving.waits.append)
        threading.Thread(target=serving.serve_forever, args=(0.01,), daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def cached(tmp_path):
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache" / "file_"


@pytest.fixture
def fetch(server, tmp_path, cached):
    def run(name="table.csv", id="id", **file):
        dataset = entry(tmp_path, id=id, path=None, tables=[{"path": f"{server.url}/{name}", **file}])
        (job,) = planned(tmp_path, dataset).downloads.values()
        download.run(job.parameters, output=cached)
        return cached.read_bytes()

    return run


@pytest.mark.parametrize(
    ("before", "waits"),
    [
        ([], []),
        ([Reply(status=302, headers={"Location": "/moved"})], []),
        ([Reply(status=503), CUT], [0.5, 1]),
        ([Reply(b"Being generated", 202)], [0.5]),
        ([Reply(status=429, headers={"Retry-After": "30"}), Reply(status=503, headers={"Retry-After": "?"})], [30, 1]),
    ],
)
def test_arrives_whole(server, fetch, before, waits):
    server.replies += [*before, Reply()]
    assert fetch(sha256=hashlib.sha256(DATA).hexdigest()) == DATA
    assert server.waits == waits


def test_a_wait_may_be_given_as_a_date(server, fetch, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    server.replies += [Reply(status=503, headers={"Retry-After": formatdate(1e9 + 40, usegmt=True)}), Reply()]
    fetch()
    assert server.waits == [40]


def test_a_long_wait_is_left_to_the_user(server, fetch):
    server.replies.append(Reply(status=429, headers={"Retry-After": "3600"}))
    with pytest.raises(InputError, match="wait of 3,600 seconds"):
        fetch()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "settings", "message"),
    [
        (Reply(status=404), {}, "404"),
        (CUT, {}, "could not"),
        (Reply(status=202), {}, "still being generated"),
        (Reply(b"\n<!DOCTYPE html><p>Moved"), {}, "web page"),
        (Reply(ERROR), {}, "Token Required"),
        (Reply(ERROR), {"name": "areas.geojson"}, "Token Required"),
        (Reply(b"Busy, try later\n"), {}, "Busy, try later"),
        (Reply(FIRST_PAGE), {"name": "areas.geojson"}, "only its first features"),
        (Reply(), {"sha256": "0" * 64}, "checksum"),
    ],
)
def test_failures_leave_nothing(server, fetch, cached, reply, settings, message):
    server.replies.append(reply)
    with pytest.raises(InputError, match=message):
        fetch(**settings)
    assert not list(cached.parent.iterdir())


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [
        ("table.csv", b"We are sorry, the site is down.\nPlease, come back later.\nThank you, all.\n", DATA),
        ("table.csv.gz", PACKED[:-50], PACKED),
        ("areas.geojson", json.dumps(WHOLE, indent=1).encode()[:-30], json.dumps(WHOLE).encode()),
    ],
)
def test_what_cannot_be_read_is_asked_for_again(server, fetch, cached, name, bad, good):
    server.replies += [Reply(bad), Reply(good)]
    with pytest.raises(InputError, match="could not be read"):
        fetch(name)
    assert not cached.exists()
    assert fetch(name) == good
    assert list(cached.parent.iterdir()) == [cached]


def test_an_apology_is_no_table_even_where_no_id_is_asked_for(server, fetch):
    server.replies.append(Reply(b"We are sorry, the site is down.\nPlease, come back later.\nThank you, all.\n"))
    with pytest.raises(InputError, match="could not be read"):
        fetch(id=None)


def test_a_wrong_column_does_not_cost_the_download(server, fetch):
    server.replies.append(Reply())
    assert fetch(id="nowhere") == DATA


def test_a_file_that_needs_a_setting_is_not_fetched_twice(server, fetch):
    words = b"id,kind\nA,mill\nB,mine\n"
    server.replies.append(Reply(words))
    with pytest.raises(InputError, match="nowhere"):
        fetch(id="nowhere")
    assert fetch() == words
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "sent", "kept"),
    [("t.csv.gz", PACKED, PACKED), ("t.csv.gz", gzip.compress(PACKED), PACKED), ("t.csv", PACKED, DATA)],
    ids=["labelled", "packed twice", "packed on the way"],
)
def test_gzip_as_a_content_encoding(server, fetch, name, sent, kept):
    server.replies.append(Reply(sent, headers={"Content-Encoding": "gzip"}))
    assert fetch(name, sha256=hashlib.sha256(kept).hexdigest()) == kept


@pytest.mark.parametrize(("name", "bad", "good"), [("t.csv", ERROR, DATA), ("t.csv.gz", DATA, PACKED)], ids=range(2))
def test_a_bad_reply_in_the_cache_is_replaced(server, fetch, cached, name, bad, good):
    server.replies.append(Reply(good))
    cached.write_bytes(bad)
    with pytest.raises(InputError, match="Run again"):
        refuse_bad_reply(cached, name)
    assert not cached.exists()
    fetch(name)
    refuse_bad_reply(cached, name)
    assert cached.read_bytes() == good


def test_a_study_downloads_once_and_then_runs_offline(server, tmp_path):
    server.replies.append(Reply())
    config = {
        "datasets": {"d": entry(tmp_path, path=None, tables=[{"path": "absent.csv", "url": f"{server.url}/table.csv"}])}
    }
    assert "download" in rules_run(snakemake(tmp_path, config))
    assert rules_run(snakemake(tmp_path, config)) == []
    config["datasets"]["d"]["tables"][0]["missing"] = [-1]
    assert "ingest" in rules_run(snakemake(tmp_path, config, "--until", "ingest"))
    assert server.requests == ["/table.csv"]
