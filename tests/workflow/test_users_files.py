"""epiclust removes or overwrites only what it has a record of writing, unchanged."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from support import checksums, entry, rules_run, snakemake

from epiclust.errors import InputError
from epiclust.pipeline.records import RECORD, Record
from epiclust.settings.config import merged
from epiclust.stages import publish

NEW_TITLE = {"datasets": {"d": {"title": "New"}}}


def annotate(path):
    with path.open("a") as file:
        file.write("mine")


def test_her_own_files_survive(first_run, finished):
    (folder, config), hers = finished, first_run[2]
    raw = checksums(folder, "logs/d/2026/week-1.csv")
    assert rules_run(snakemake(folder, config)) == []
    shutil.rmtree(folder / ".snakemake")
    snakemake(folder, merged(config, NEW_TITLE), "--forcerun", "ingest", "publish")
    snakemake(folder, merged(config, NEW_TITLE), "--delete-all-output")
    assert not (folder / "results/d/report.html").exists()
    assert {(folder / name).read_text() for name in hers} == {"mine"}
    assert raw
    assert checksums(folder, "logs/d/2026/week-1.csv") == raw


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("results/d/assignments.csv", ["--forceall"]),
        ("results/d/report.html", ["--delete-all-output"]),
        ("results/index.html", ["--delete-all-output"]),
        ("intermediate/d/cluster/main/mine.txt", ["--forceall"]),
        ("intermediate/d/cluster/main/artifact.json", ["--delete-all-output"]),
        ("logs/d/cluster/*.log", ["--forceall"]),
    ],
)
def test_a_run_refuses_before_it_touches_what_she_changed(finished, name, options):
    folder, config = finished
    annotate(path := next(folder.glob(name), folder / name))
    before = checksums(folder, "[ilr]*/[!.]*/**/*") | checksums(folder / "results")
    output = snakemake(folder, config, *options, succeeds=False)
    assert f"{path.name}', which epiclust has no record of writing" in output
    assert "Traceback" not in output
    assert checksums(folder, "[ilr]*/[!.]*/**/*") | checksums(folder / "results") == before


def test_an_edited_table_stops_the_publishing_and_nothing_is_lost(finished):
    folder, config = finished
    annotate(table := next(folder.glob("results/d/tables/main.*")))
    before = checksums(folder / "results")
    assert table.name in snakemake(folder, merged(config, NEW_TITLE), succeeds=False)[-900:]
    assert checksums(folder / "results") == before
    table.rename(table.with_name("annotated.csv"))
    snakemake(folder, merged(config, NEW_TITLE))
    assert table.exists()


def test_results_without_a_record_are_hers(finished):
    folder, config = finished
    for record in folder.glob(f"results/**/{RECORD}"):
        record.unlink()
    assert "rename `results`" in snakemake(folder, config, succeeds=False)
    (folder / "results").rename(folder / "earlier")
    assert rules_run(snakemake(folder, config)) == ["index", "main", "publish"]


def test_the_record_outlives_the_intermediates_and_a_lost_figure_comes_back(finished):
    folder, config = finished
    before = checksums(folder / "results")
    next(folder.glob("results/d/figures/*.png")).unlink()
    snakemake(folder, config)
    assert checksums(folder / "results") == before
    shutil.rmtree(folder / "intermediate")
    snakemake(folder, config)
    assert checksums(folder / "results") == before


def test_a_download_outlives_a_failed_fetch_and_one_that_she_changed_is_left_alone(tmp_path):
    (served := tmp_path / "served").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = {"datasets": {"d": entry(served, path=f"http://127.0.0.1:{server.server_port}/table.csv")}}
        snakemake(tmp_path, config, "--until", "download")
        (download,) = tmp_path.glob("downloads/*/table*")
        (served / "table.csv").unlink()
        snakemake(tmp_path, config, "--forceall", succeeds=False)
        server.shutdown()
    assert download.read_text().startswith("id,")
    annotate(download)
    snakemake(tmp_path, config, "--delete-all-output")
    assert download.read_text().endswith("mine")


def built(folder, **texts):
    (folder / "tables").mkdir(parents=True)
    for name, text in texts.items():
        (folder / "tables" / name).write_text(text)
    return folder


def test_publishing_drops_an_old_file_unless_she_changed_it(tmp_path):
    results = tmp_path / "results"
    publish.replace_files(results, built(tmp_path / "1", a="1", b="1", c="1"), "first")
    (results / "tables/c").write_text("mine")
    publish.replace_files(results, built(tmp_path / "2", a="2"), "second")
    assert {path.name: path.read_text() for path in results.glob("tables/*")} == {"a": "2", "c": "mine"}


def test_publishing_writes_through_no_link_of_hers(tmp_path):
    results, new = tmp_path / "results", built(tmp_path / "1", a="1")
    publish.replace_files(results, new, "first")
    (results / "tables/a").rename(tmp_path / "kept")
    (results / "tables/a").symlink_to(tmp_path / "kept")
    with pytest.raises(InputError, match="tables/a"):
        publish.replace_files(results, built(tmp_path / "2", a="2"), "second")
    assert (results / "tables/a").is_symlink()
    assert (tmp_path / "kept").read_text() == "1"


def test_publishing_that_stopped_midway_can_be_finished_with_any_version(tmp_path, monkeypatch):
    results, copy = tmp_path / "results", shutil.copyfile
    publish.replace_files(results, built(tmp_path / "1", a="1", b="1"), "first")

    def copy_only_a(source, target):
        if source.name != "a":
            raise KeyboardInterrupt
        copy(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", copy_only_a)
        publish.replace_files(results, built(tmp_path / "2", a="22", b="22"), "second")
    assert not any(Record.read(results).is_complete(source) for source in ("first", "second"))
    publish.replace_files(results, built(tmp_path / "3", b="333"), "third")
    assert checksums(results) == checksums(tmp_path / "3")
