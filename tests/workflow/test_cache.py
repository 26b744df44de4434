"""Each edit reruns what depends on it, and nothing else."""

import copy
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support import (
    NO_EVIDENCE,
    ROOT,
    checksums,
    entry,
    evaluation,
    planned,
    rules_run,
    save_config,
    snakemake,
    snakemake_command,
    three_groups,
    write_squares,
)

from epiclust.pipeline import fingerprints
from epiclust.pipeline.folders import instructions_of, keep_recent
from epiclust.pipeline.reasons import because
from epiclust.pipeline.records import RECORD, Record
from epiclust.pipeline.store import load
from epiclust.settings.config import merged

FITS = {"cluster main", "evaluate main", "cluster tree", "evaluate tree", "som map"}
MAIN_DRAWN, TREE_DRAWN = {"draw main", "map main"}, {"draw tree", "map tree"}
BOTH_DRAWN = {"draw_comparison analyses", "report results"}
DRAWN = MAIN_DRAWN | TREE_DRAWN | BOTH_DRAWN
ESTIMATED = DRAWN | {"estimate main", "estimate tree"}
SHOWN = ESTIMATED | {"compare analyses"}
MORAN = {"autocorrelation moran", "draw_data data"}
DESCRIBED = ESTIMATED | MORAN | {"describe variables"}
TREE_REFITTED = TREE_DRAWN | BOTH_DRAWN | {"cluster tree", "evaluate tree", "estimate tree", "compare analyses"}
CLEANED = DESCRIBED | SHOWN | FITS | {"clean rows", "transform zscore"}


@pytest.fixture
def study(tmp_path):
    table = three_groups()
    write_squares(tmp_path / "areas.shp", table["id"])
    table[["id", "c"]].to_csv(tmp_path / "more.csv", index=False)
    analyses = {"main": {"k": 3, "via_som": True}, "tree": {"method": "ward", "k": 3}}
    return entry(
        tmp_path,
        table.drop(columns="c"),
        path=None,
        tables=["table.csv", "more.csv"],
        rows="places",
        geometry="areas.shp",
        analyses=analyses,
    )


def jobs(folder, dataset, **top):
    return {
        job.output: f"{job.stage} {job.label}" for job in planned(folder, dataset, **top).reports["d"].lineage.values()
    }


def rerun(before, after):
    return {name for output, name in after.items() if output not in before}


def links(folder):
    return {
        path.relative_to(folder): path.readlink() for path in folder.glob("intermediate/d/*/*") if path.is_symlink()
    }


def replace_unnoticeably(path, old, new):
    """The same size, and an older timestamp."""
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"title": "New"}, {"report results"}),
        ({"colours": ["#112233"]}, DRAWN),
        ({"variables": {"a": {"label": "Lead"}}}, DESCRIBED),
        ({"outcomes": ["group"], "variables": {"group": {"missing": [2]}}}, DESCRIBED),
        ({"analyses": {"tree": {"k": 4}}}, TREE_REFITTED),
        ({"analyses": {"main": {"k": 4}}}, SHOWN | {"cluster main", "evaluate main"}),
        ({"analyses": {"tree": {"names": {1: "Old"}}}}, TREE_DRAWN | BOTH_DRAWN),
        ({"analyses": {"tree": None}}, {"report results"}),
        ({"som": {"rule": "batch"}}, SHOWN | {"som map", "cluster main", "evaluate main"}),
        ({"evidence": {"bootstraps": 5}}, SHOWN | {"evaluate main", "evaluate tree"}),
        ({"coding": "range"}, SHOWN | FITS | {"transform range"}),
        ({"buffer": 500}, ESTIMATED),
        ({"filters": ["a > 0"]}, CLEANED),
    ],
)
def test_one_setting(tmp_path, study, changes, expected):
    assert rerun(jobs(tmp_path, study), jobs(tmp_path, merged(study, changes))) == expected


def test_a_new_k_reuses_the_spatial_patterns_and_a_label_reuses_the_test(tmp_path, study):
    study = merged(study, {"layers": {"lake": {"path": "areas.shp"}}, "evidence": {"spatial_nulls": 9}})
    before = jobs(tmp_path, study)
    assert "patterns places" in before.values()
    new_k = rerun(before, jobs(tmp_path, merged(study, {"analyses": {"main": {"k": 4}}})))
    assert new_k == SHOWN | {"cluster main", "evaluate main", "nearness main"}
    labelled = rerun(before, jobs(tmp_path, merged(study, {"layers": {"lake": {"label": "Water"}}})))
    assert labelled == {"map main", "map tree", "draw_data data", "report results"}


def test_the_seed_and_swapped_values(tmp_path, study):
    before = jobs(tmp_path, study)
    assert rerun(before, jobs(tmp_path, study, seed=1)) == SHOWN | FITS | MORAN
    wide, tall = (jobs(tmp_path, study | {"som": {"shape": shape}}) for shape in ([4, 5], [5, 4]))
    assert "som map" in rerun(wide, tall)


def test_reordered_keys_spelled_out_defaults_and_touches_change_nothing(tmp_path, study):
    def backwards(value):
        return {key: backwards(value[key]) for key in reversed(value)} if isinstance(value, dict) else value

    before = jobs(tmp_path, study)
    (tmp_path / "table.csv").touch()
    assert jobs(tmp_path, backwards(study) | {"coding": "zscore"}) == before


def test_raw_files(tmp_path, study):
    before = jobs(tmp_path, study)
    replace_unnoticeably(tmp_path / "areas.prj", b"-87", b"-81")
    after = jobs(tmp_path, study)
    assert rerun(before, after) == DESCRIBED | {"ingest areas_shp", "locate places"}
    replace_unnoticeably(tmp_path / "more.csv", b",2", b",3")
    assert rerun(after, jobs(tmp_path, study)) == CLEANED | {"ingest more_csv", "locate places"}


def test_a_food_group_table(tmp_path):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    dataset = {"like": "idefics", "tables": ["example:food_questionnaire/children.csv"]}
    before = jobs(tmp_path, dataset)
    replace_unnoticeably(tmp_path / "resources/idefics_items.csv", b",cheese,", b",sweets,")
    assert set(before.values()) - rerun(before, jobs(tmp_path, dataset)) == {
        "example files",
        "ingest children_csv",
    }


def test_a_remembered_checksum_notices_an_unnoticeable_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "_SETTLED_NS", -1)
    (path := tmp_path / "raw").write_text("1,2")
    os.utime(path, (1e9, 1e9))
    first = fingerprints.remembered_sha256(path, tmp_path / "memory")
    changed_at = path.stat().st_ctime_ns
    while path.stat().st_ctime_ns == changed_at:
        replace_unnoticeably(path, b"2", b"3")
    assert first != fingerprints.remembered_sha256(path, tmp_path / "memory") == fingerprints.file_sha256(path)


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("epiclust/cluster/trees/ward.py", TREE_REFITTED),
        ("epiclust/report/plot/maps.py", {"map main", "map tree", "draw_data data", "report results"}),
        ("epiclust/report/page_files/style.css", {"report results"}),
        ("epiclust/cli.py", set()),
        ("matplotlib-99.dist-info/METADATA", DRAWN | {"draw_data data"}),
    ],
)
def test_source_and_libraries(tmp_path, study, edited, expected):
    shutil.copytree(ROOT / "src/epiclust", tmp_path / "site/epiclust", ignore=shutil.ignore_patterns("__pycache__"))
    before = jobs(tmp_path, study)
    (tmp_path / "site" / edited).parent.mkdir(exist_ok=True)
    with (tmp_path / "site" / edited).open("a") as file:
        file.write("Name: matplotlib\nVersion: 99\n" if "dist-info" in edited else "# edited\n")
    program = f"""from epiclust.pipeline.workflow import Plan
for job in Plan({{"datasets": {{"d": {study!r}}}}}, []).reports["d"].lineage.values():
    print(job.output, job.stage, job.label)"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert rerun(before, dict(line.split(" ", 1) for line in printed.splitlines())) == expected


def test_the_fingerprint_follows_every_form_of_import(tmp_path):
    package = tmp_path / "epiclust"
    shutil.copytree(ROOT / "src/epiclust", package, ignore=shutil.ignore_patterns("__pycache__"))
    start = """
'''
import epiclust.room.quoted
'''
import os, epiclust.room.second
from . import sibling
from ..deep.leaf import thing
if TYPE_CHECKING:
    from .. import typed
def later(): from epiclust.room import lazy
"""
    reached = ["__init__", "second", "lazy", "exported", "a/__init__", "a/sibling", "deep/__init__", "deep/leaf"]
    sources = dict.fromkeys([*reached, "quoted", "typed"], "") | {
        "a/start": start,
        "deep/__init__": "from .. import exported",
    }
    for name, text in sources.items():
        (package / "room" / name).parent.mkdir(exist_ok=True)
        (package / "room" / f"{name}.py").write_text(text)
    program = f"""
from epiclust.pipeline import fingerprints as f
def fingerprint():
    for cached in (f.code_fingerprint, f.imports_of, f._source_digest):
        cached.cache_clear()
    return f.code_fingerprint(("epiclust.room.a.start",))
for name in {list(sources)}:
    before = fingerprint()
    with open(f"epiclust/room/{{name}}.py", "a") as file:
        file.write(" # edited")
    if fingerprint() != before:
        print(name)
"""
    noticed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert noticed.split() == [*reached, "a/start"]


def test_snakemake_follows_the_plan_and_spares_raw_files(tmp_path):
    config = {"datasets": {"d": entry(tmp_path)}}
    raw = (tmp_path / "table.csv").read_bytes()
    snakemake(tmp_path, config)
    (tmp_path / "table.csv").touch()
    assert rules_run(snakemake(tmp_path, config)) == []
    # Without Snakemake's own records, too.
    shutil.rmtree(tmp_path / ".snakemake")
    config["datasets"]["d"]["title"] = "A new title"
    config["datasets"]["broken"] = entry(tmp_path, features=["aa"])
    output = snakemake(tmp_path, config, "--keep-going", succeeds=False)
    assert rules_run(output) == ["ingest", "publish", "report"]
    assert "A new title" in (tmp_path / "results/d/report.html").read_text(encoding="utf-8")
    assert (
        "Error in dataset 'broken': There is no column 'aa' in 'table.csv'. The nearest valid name is 'a'."
        in output[-600:]
    )
    assert "Traceback" not in output
    snakemake(tmp_path, config, "--delete-all-output")
    assert (tmp_path / "table.csv").read_bytes() == raw
    assert not (tmp_path / "results/d/report.html").exists()


def test_going_back_to_a_setting_republishes_without_refitting(finished):
    folder, config = finished
    first, first_links = checksums(folder / "results"), links(folder)
    output = snakemake(folder, merged(config, {"datasets": {"d": {"analyses": {"main": {"k": 4}}}}}))
    assert "d: cluster main, because ks changed from [3] to [4]" in output
    assert (folder / "intermediate/d/cluster/main/arrays.npz").exists()
    assert checksums(folder / "results") != first
    shutil.rmtree(folder / ".snakemake")
    assert rules_run(snakemake(folder, config, "results/d/report.html", "results/index.html")) == ["index", "publish"]
    assert checksums(folder / "results") == first
    assert links(folder) == first_links


def test_a_stable_path_is_a_target(finished):
    folder, config = finished
    target, other = "intermediate/d/cluster/main", merged(config, {"datasets": {"d": {"analyses": {"main": {"k": 2}}}}})
    assert rules_run(snakemake(folder, other, target)) == ["cluster", "link"]
    assert list(load(folder / target).by_k) == [2]
    assert rules_run(snakemake(folder, config, target)) == ["link"]
    assert list(load(folder / target).by_k) == [3]
    assert f"The nearest valid name is '{target}'" in snakemake(folder, config, f"{target}e", succeeds=False)


def test_three_earlier_versions_of_each_job_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = Path("intermediate/d")

    def use(label, number):
        version = dataset / f"cluster/{label}-{number:016}"
        Record(version).write()
        for record in dataset.glob(f"cluster/*-*/{RECORD}"):
            os.utime(record, (record.stat().st_mtime - 1,) * 2)
        keep_recent(dataset, {dataset / "cluster" / label: version})
        return sorted(int(path.name[-16:]) for path in dataset.glob("cluster/*-*"))

    assert [use("main", number) for number in (1, 2, 3, 4, 1, 5)][-1] == [1, 3, 4, 5]
    (dataset / f"cluster/main-{3:016}/mine.txt").write_text("mine")
    assert [use(f"renamed{number}", number) for number in range(6, 11)][-1] == [3, 7, 8, 9, 10]
    assert [path.name for path in links(Path())] == ["renamed10"]


def test_the_reason_names_the_file_or_the_code(tmp_path, study, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = evaluation(tmp_path, study, "tree")
    for job in before.lineage.values():
        job.instructions().write(instructions_of(Path(job.output)))
    replace_unnoticeably(tmp_path / "more.csv", b",2", b",3")
    after = evaluation(tmp_path, study, "tree")
    assert because(Path(before.output), after) == ", because the file more.csv changed"
    earlier, told = Path(f"intermediate/d/evaluate/tree-{0:016}"), after.instructions()
    replace(told, code=told.code | {"epiclust.stages.evaluate": "0", "numpy": "1.0"}).write(instructions_of(earlier))
    assert (
        because(earlier, after) == ", because the code of epiclust.stages.evaluate changed; the code of numpy changed"
    )


def test_looking_writes_nothing_and_finds_no_change(finished):
    folder, config = finished
    listing = snakemake_command(folder, "--list-changes", "params", *save_config(folder, config))
    assert subprocess.check_output(listing, text=True) == ""
    for name in ("intermediate", "results"):
        shutil.rmtree(folder / name)
    assert "d: cluster main" in snakemake(folder, config, "--dry-run")
    assert not (folder / "intermediate").exists()
    assert not (folder / "results").exists()


def test_a_second_config_leaves_the_first_in_the_index(finished):
    folder, config = finished
    snakemake(folder, {"datasets": {"e": config["datasets"]["d"]}})
    index = folder / "results/index.html"
    assert all(f'href="{name}/report.html"' in index.read_text(encoding="utf-8") for name in "de")
    assert rules_run(snakemake(folder, config)) == []
    shutil.rmtree(folder / "results/e")
    snakemake(folder, config)
    assert "e/report.html" not in index.read_text(encoding="utf-8")


def test_run_prints_a_graph_alone_and_it_shows_the_raw_files(finished):
    folder, config = finished
    command = [sys.executable, "-m", "epiclust", "run", *save_config(folder, config)]
    graph = subprocess.check_output([*command, "--filegraph"], cwd=folder, text=True)
    assert "week-1.csv" in graph
    assert graph.rstrip().endswith("}")
    assert "k = 3" in subprocess.check_output(command, cwd=folder, text=True)


@pytest.mark.parametrize("name", ["table.csv", "{wave} 1.csv"])
def test_run_finds_a_relative_data_dir_from_where_it_was_started(tmp_path, name):
    for part in ("raw", "configs"):
        (tmp_path / part).mkdir()
    config = save_config(tmp_path / "configs", {"datasets": {"d": entry(tmp_path / "raw", path=name)}})
    # A file from another time zone can be dated in the future.
    os.utime((tmp_path / "raw/table.csv").rename(tmp_path / "raw" / name), (4e9, 4e9) if "{" not in name else None)
    options = ["--until", "clean", "--directory", "work", *config, "--config", "data_dir=raw"]
    subprocess.run([sys.executable, "-m", "epiclust", "run", *options], cwd=tmp_path, check=True)
    assert (tmp_path / "work/intermediate/d/clean/rows").is_dir()


def test_random_edits_end_where_a_clean_build_does(tmp_path, study):
    def edit_cell(_):
        replace_unnoticeably(tmp_path / "more.csv", b",20.", b",21.")

    edits = [
        edit_cell,
        lambda dataset: (
            dataset["analyses"].pop("tree", None) or dataset["analyses"].update(tree={"method": "flexible", "k": 2})
        ),
        lambda dataset: dataset["analyses"]["main"].update(k=rng.choice([2, 4])),
        lambda dataset: dataset.update(rows="people" if dataset["rows"] == "places" else "places"),
        lambda dataset: dataset.pop("geometry", None) or dataset.update(geometry="areas.shp"),
        lambda dataset: dataset.update(
            evidence=NO_EVIDENCE | {"bootstraps": 6, "nulls": 4, "shards": rng.choice([2, 3])}
        ),
    ]
    rng, config = random.Random(0), {"datasets": {"d": copy.deepcopy(study)}}
    snakemake(tmp_path, config)
    for _ in range(int(os.environ.get("EPICLUST_EDIT_ROUNDS", 1))):
        for edit in rng.sample(edits, 4):
            edit(config["datasets"]["d"])
        snakemake(tmp_path, config)
        shutil.rmtree(elsewhere := tmp_path / "else where", ignore_errors=True)
        elsewhere.mkdir()
        snakemake(elsewhere, None, "--cores", "1", *save_config(tmp_path, config))
        assert checksums(tmp_path / "results") == checksums(elsewhere / "results")
        assert links(tmp_path) == links(elsewhere)
