"""The default run, on its synthetic examples."""

import base64
import json
import re

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from support import rules_run, shareable_text, snakemake

from epiclust import load_results
from epiclust.read.tables import Reading, read_table

pytestmark = pytest.mark.xdist_group("examples")


def raw(examples, name, file):
    path = examples / "intermediate" / name / "example/files" / file
    frame = read_table(path, Reading(file)).frame.rename(columns=str.lower)
    return frame.set_axis(range(1, len(frame) + 1))


@pytest.mark.parametrize(
    ("name", "file", "rows", "k"),
    [
        ("example_lead", "blood_lead.csv", 2605, 4),
        ("example_asthma", "people.csv", 4910, 4),
        ("example_points", "points.csv", 36_000, 10),
        ("example_survey", "DEMO.xpt", 2600, 3),
        ("example_diet", "children.csv", 2014, 3),
    ],
)
def test_the_planted_clusters_are_found_and_supported(examples, name, file, rows, k):
    found, table = load_results(examples / "results" / name), raw(examples, name, file)
    key = found.summary["id"]
    ids = table[key.lower()] if key.lower() in table else table.index.to_series()
    assigned = pd.to_numeric(found.assignments[key]) if pd.api.types.is_numeric_dtype(ids) else found.assignments[key]
    planted = table["planted"].set_axis(ids)[assigned]
    assert len(found.assignments) + len(found.exclusions) == found.flow["remaining"][0] == rows
    for analysis, about in found.summary["analyses"].items():
        assert (about["k"], about["verdict"]) == (k, "supported"), analysis
        assert adjusted_rand_score(planted, found.assignments[analysis]) > 0.85, analysis
    assert "Synthetic data" in (examples / "results" / name / "report.html").read_text(encoding="utf-8")
    assert all(
        "Synthetic data" in path.read_text(encoding="utf-8") for path in (examples / "results" / name).glob("*/*.svg")
    )


def test_the_outliers_planted_by_the_lake_are_found_near_it(examples):
    p = load_results(examples / "results/example_lead").tables["main.outlier_nearness"].set_index("layer")["p"]
    assert p["lake"] <= 0.05 < p["roads"]


def test_a_second_run_does_nothing(examples):
    assert rules_run(snakemake(examples)) == []


def test_reports_of_people_hold_no_id_or_location(examples):
    people = raw(examples, "example_asthma", "people.csv")
    snakemake(examples, None, "--report", "snakemake.html")
    page = (examples / "snakemake.html").read_text(encoding="utf-8")
    attached = [
        base64.b64decode(data).decode(errors="ignore")
        for data in re.findall(r"data:text/(?:csv|html)[^,\"]*base64,([\w+/=]+)", page)
    ]
    ours = [text for text in attached if "Near the works" in text]
    assert ours
    assert not {"assignments.csv", "outliers.csv", "exclusions.csv"} & set(re.findall(r'"filename": "([^"]+)"', page))
    text = "\n".join(
        [
            shareable_text(examples / "results/example_asthma"),
            *(re.sub(r"base64,[\w+/=]+", "", one) for one in ours),
        ]
    )
    secrets = {*people["person"], *(f"{value:.1f}" for value in [*people["x"], *people["y"]])}
    assert not secrets & set(re.findall(r"P\d{5}|\d+\.\d", text))


@pytest.mark.parametrize("name", ["example_lead", "example_asthma"])
def test_the_report_and_its_map_work_offline(examples, browse, name):
    path = examples / "results" / name / "report.html"
    assert path.stat().st_size < 10e6
    page = browse(path)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.querySelectorAll('nav a')].every(link => document.querySelector(link.hash))")
    shape, views = page.locator("#map .rows path").nth(3), []
    shape.hover()
    assert "main: " in page.inner_text("#map-tip")
    page.mouse.down()
    page.mouse.move(500, 300)
    page.mouse.up()
    for button in ("#map-in", "#map-reset", "#map-out"):
        views.append(page.get_attribute("#map", "viewBox"))
        page.click(button)
    assert len({*views, page.get_attribute("#map", "viewBox")}) == 4
    page.get_by_label("Major roads").uncheck()
    assert page.locator("#map .context path[style*='none']").count() == 1
    if name == "example_lead":
        colour = shape.get_attribute("fill")
        page.select_option("#map-theme", label="Lead in 1997 (%)")
        assert shape.get_attribute("fill") != colour
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_index_lists_every_verdict(examples, browse):
    page = browse(examples / "results/index.html")
    summaries = [json.loads(path.read_text(encoding="utf-8")) for path in examples.glob("results/*/summary.json")]
    assert page.locator(".badge").count() == sum(len(summary["analyses"]) for summary in summaries) == 8
