import csv

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.cluster.hierarchy import fcluster, linkage
from support import entry, results_of, three_groups, write_squares

from epiclust.artifacts.estimated import Agreement
from epiclust.estimate.models import tree_top
from epiclust.report.plot.clusters import cut_stems
from epiclust.report.sections.comparison import consensus_text

pytestmark = pytest.mark.xdist_group("page")
TABLE = three_groups().assign(noise=np.random.default_rng(1).normal(size=90), cases=["*", *range(5, 94)])
VARIABLES = {"cases": {"suppressed": [{"code": "*", "between": [1, 4]}]}, "rate": {"formula": "10 * cases"}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    write_squares(folder / "areas.gpkg", TABLE["id"])
    filters = [{"drop": "a > 1000", "reason": "Removes nobody"}, {"drop": "a > 29.5", "reason": "=Too large"}]
    analyses = {"main": {"k": 3, "names": {1: "=1+1"}}, "tree": {"method": "ward", "k": 3}}
    return results_of(
        folder,
        entry(
            folder,
            TABLE,
            rows="places",
            geometry="areas.gpkg",
            filters=filters,
            analyses=analyses,
            describe=["rate"],
            variables=VARIABLES,
        ),
    )


def test_a_consensus_is_described_only_if_the_analyses_agree():
    def text(*indices):
        pairs = pd.DataFrame({"analyses": ["a – b", "a – c", "b – c"], "ari": indices})
        return consensus_text(Agreement(pairs=pairs, by_k=pairs, clusters=2, unanimous=2591, confidence=0.93), 3264)

    assert "only −0.01 for a – c" in text(0.11, -0.01, 0.01)
    assert "2,591" not in text(0.11, -0.01, 0.01)
    assert "2,591 of the 3,264" in text(0.8, 0.9, 0.7)


@pytest.mark.parametrize("k", [2, 3, 6])
def test_the_trees_cut_lies_between_the_merges_that_give_k_clusters(k):
    tree = linkage(TABLE[["a", "b", "c"]], "ward")
    _, feet, heads = cut_stems(tree_top(tree, fcluster(tree, k, "maxclust") - 1)).T
    assert len(feet) == k
    assert (feet.max(), heads.min()) == (tree[-k, 2], tree[1 - k, 2])


def test_the_page_leads_with_the_main_analysis_and_hides_nothing_unannounced(results, browse):
    page = browse(results / "report.html")
    assert page.locator("h2").all_inner_texts()[:2] == ["Findings", "Analysis: main"]
    assert page.inner_text("#picture b") == "Figure 1. Where the clusters are."
    assert "Removes nobody" not in page.inner_text("#data") + (results / "figures/flow.svg").read_text("utf-8")
    assert "Too large" in page.inner_text("#data")
    assert not page.locator("#analysis-2 img").first.is_visible()
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for width in (1920, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            "[...document.querySelectorAll('.scrolls')].every(frame => "
            "frame.scrollWidth > frame.clientWidth + 1 === frame.classList.contains('is-cut'))"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert bool(page.locator(".is-cut").count()) == (width == 390)
        assert not page.locator(".is-cut img").count()


def test_tables_and_figures_download_as_shown(results, browse):
    page = browse(results / "report.html")
    table = page.locator("figure.tabular").first
    with page.expect_download() as download:
        table.get_by_text("Download CSV").click()
    header, *rows = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    assert header == table.locator("th").all_inner_texts()
    assert rows[0][1] == "'=1+1"
    assert rows[1] == table.locator("tbody tr").nth(1).locator("td").all_inner_texts()
    table.get_by_text("Copy").click()
    copied = page.evaluate("getSelection().toString()")
    assert copied.strip().startswith("Table 1.")
    assert rows[-1][1] in copied
    with page.expect_download() as download:
        page.click("#picture [data-save]")
    with Image.open(download.value.path()) as saved, Image.open(results / "figures/main.map_clusters.png") as drawn:
        assert (saved.format, saved.size) == ("PNG", drawn.size)


def test_the_map_can_be_searched_sorted_and_steered_by_keyboard(results, browse):
    page, wanted = browse(results / "report.html"), TABLE["id"][TABLE["b"].idxmax()]
    page.locator("#map-table th").get_by_text("b", exact=True).click()
    assert wanted in page.inner_text("#map-table td")
    page.fill("#map-search", wanted)
    page.press("#map-search", "Enter")
    page.mouse.move(0, 0)
    assert page.inner_text("#map-selected").startswith(f"id {wanted}\n")
    before = page.get_attribute("#map", "viewBox")
    page.press("#map", "ArrowLeft")
    moved = page.get_attribute("#map", "viewBox")
    assert float(moved.split()[0]) < float(before.split()[0])
    page.hover("#map")
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function("top => scrollY > top", arg=top)
    assert page.get_attribute("#map", "viewBox") == moved


def test_the_map_gives_a_suppressed_value_as_a_range_and_an_outlier_its_reason(results, browse):
    page = browse(results / "report.html")
    page.select_option("#map-theme", label="rate")
    assert page.inner_text("#map-legend").endswith("Suppressed: known only as a range")
    page.fill("#map-search", TABLE["id"][0])
    page.press("#map-search", "Enter")
    assert "rate: 10.0 to 40.0 (suppressed)" in page.inner_text("#map-selected")
    outlier = pd.read_csv(results / "outliers.csv", dtype=str).iloc[0]
    page.fill("#map-search", outlier["id"])
    page.press("#map-search", "Enter")
    assert f"Outlier in {outlier['analysis']}: {outlier['features']}" in page.inner_text("#map-selected")


def test_the_maps_menu_names_the_layer_that_is_drawn_after_back(results, browse):
    page = browse(results / "report.html")
    page.select_option("#map-theme", label="a")
    page.goto((results / "figures/flow.svg").as_uri())
    page.go_back()
    page.wait_for_function(
        "document.getElementById('map-theme').value.startsWith('Clusters') === "
        "document.getElementById('map-legend').textContent.includes('=1+1')"
    )
