"""Set EPICLUST_ATTACKS to try more than the first few studies."""

import os
import re
from dataclasses import MISSING, fields, is_dataclass

import numpy as np
import pandas as pd
import pytest
from attack import ANALYSES, Reader
from hard_studies import CATEGORIES, NUMBERS, RARE_JOBS, SOUGHT_NAME, study
from support import artifact, built, evaluation, planned, preparing, results_of

from epiclust.artifacts.released import Release

# In this study two clusters differ by six people, none of whom smokes.
UNIFORM_REST = 166


def reader_of(folder, table, dataset, folders):
    cleaned = artifact(folder, preparing(folder, dataset).clean)
    for name in ANALYSES:
        table[name] = pd.Series(artifact(folder, evaluation(folder, dataset, name)).numbers, cleaned.rows)
    files = [file for one in folders for file in one.glob("*.csv")]
    released = {file.stem: pd.read_csv(file, dtype=str, keep_default_na=False) for file in files}
    return Reader(table if "survey" in dataset else table.assign(weight=1.0), released)


def shared_jobs(folder, dataset):
    inputs = planned(folder, dataset).reports["d"].inputs
    return [job for role, job in inputs.items() if role.startswith("exhibits:shared/")]


def words_in(file):
    """What a reader sees, or finds in the source, apart from images, styles and the coordinates of lines."""
    text = re.sub(r"base64,[\w+/=]+|<style.*?</style>", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
    if file.suffix == ".svg":
        return " ".join(re.findall(r"<!--(.*?)-->", text) + re.findall(r">([^<]+)<", text))
    return text.replace(",", " ") if file.suffix == ".csv" else text


def secrets_in(text, table, folder):
    numbers = set(re.findall(r"\d+(?:\.\d+)?", text.replace(",", "")) + re.findall(r"\d+(?:\.\d+)?", text))
    own = [f"{value:.0f}" for name in ("id", "x", "y", "income", "viral_load") for value in table[name].dropna()]
    own += [str(value) for name in ("a", "b", "months") for value in table[name] if len(str(value)) > 6]
    rare = [job for job in RARE_JOBS if (table["job"] == job).sum() < 5]
    # A round number may be a rounded mean or a tick that happens to be someone's value.
    values = [value for value in own if value in numbers and not value.endswith("00") and len(value) > 4]
    return values + [word for word in (*rare, SOUGHT_NAME, str(folder)) if word in text]


@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("EPICLUST_ATTACKS", 6))), UNIFORM_REST}))
def test_no_count_or_value_can_be_worked_out(tmp_path, seed):
    table, dataset = study(tmp_path, seed)
    folders = [built(tmp_path, job) for job in shared_jobs(tmp_path, dataset)]
    reader = reader_of(tmp_path, table, dataset, [folder / "tables" for folder in folders])
    assert len(reader.shown("main.profiles")) >= 5
    for number, name in enumerate(CATEGORIES, 1):
        assert reader.pinned_counts(name, f"cross_table_{number}") == []
    assert min(map(reader.least_doubt, NUMBERS)) > 1
    assert reader.fewest_deaths_told() >= 5
    at_risk = reader.released["main.survival_curves_death"]["at_risk"]
    assert all(int(count) % 5 == 0 for count in at_risk if count)
    for file in (
        file for folder in folders for pattern in ("*/*.svg", "*/*.csv", "*.json") for file in folder.glob(pattern)
    ):
        assert secrets_in(words_in(file), table, tmp_path) == [], file.name
        assert not re.search(r"n = [1-4](?![\d,])", words_in(file)), file.name


def test_the_attack_succeeds_on_the_confidential_tables_and_the_page_holds_no_secret(tmp_path):
    table, dataset = study(tmp_path, 0)
    results = results_of(tmp_path, dataset)
    reader = reader_of(tmp_path, table, dataset, [results / "confidential"])
    assert reader.pinned_counts("job", "cross_table_1")
    assert min(map(reader.least_doubt, NUMBERS)) < 0.1
    assert np.diff(np.unique(reader.event_totals().sum(axis=1))).min() == 1
    assert secrets_in(words_in(results / "confidential/report.html"), table, tmp_path)
    for name in ("report.html", "summary.json", "flow.csv"):
        assert secrets_in(words_in(results / name), table, tmp_path) == [], name


def test_what_draws_for_others_is_given_the_release_alone(tmp_path):
    jobs = shared_jobs(tmp_path, study(tmp_path, 3)[1])
    assert {job.stage for job in jobs} >= {"draw", "map", "draw_data", "draw_comparison"}
    assert {(source.stage, *job.files) for job in jobs for source in job.inputs.values()} == {("disclose",)}


def parts_of(value):
    yield value
    if is_dataclass(value):
        inner = [getattr(value, field.name) for field in fields(value)]
    else:
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    for part in inner:
        yield from parts_of(part)


def test_a_release_has_nothing_by_row_and_no_field_that_could_be_forgotten(tmp_path):
    table, dataset = study(tmp_path, 3)
    release = artifact(tmp_path, planned(tmp_path, dataset).datasets["d"].disclose)
    assert isinstance(release, Release)
    lengths = [len(part) for part in parts_of(release) if isinstance(part, np.ndarray | pd.DataFrame | list)]
    assert len(lengths) > 50
    assert max(lengths) < len(table) / 2
    # The gate builds these field by field, so a new field without a rule there is an error.
    findings = release.findings["main"]
    for whole in (release, release.overview, release.agreement, findings, findings.clusters):
        assert all(field.default is MISSING and field.default_factory is MISSING for field in fields(whole))
