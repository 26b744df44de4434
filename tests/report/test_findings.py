"""The key findings against the tables that they summarise."""

import html
import re

import numpy as np
from support import entry, results_of, three_groups

from epiclust import load_results


def test_each_outcome_leads_with_its_test_across_clusters_even_if_that_finds_nothing(tmp_path):
    table, rng = three_groups(300), np.random.default_rng(1)
    table["ill"] = (rng.random(300) < np.array([0.2, 0.25, 0.7])[table["group"]]) * 1
    table["lucky"] = (table.groupby("group").cumcount() % 2).to_numpy()
    table["pulse"] = rng.normal(70 + 9 * table["group"], 5)
    results = results_of(tmp_path, entry(tmp_path, table, rows="places", outcomes=["ill", "lucky", "pulse"]))
    page = html.unescape((results / "report.html").read_text(encoding="utf-8"))
    findings = re.findall("<li>(.*?)</li>", page.partition('<section id="verdict"')[2].partition("</section>")[0])
    ratios = load_results(results).tables["main.outcomes"].query("measure == 'ratio'").set_index(["outcome", "cluster"])
    ill, lucky, pulse = findings[-3:]
    assert ill.startswith("ill differs between the clusters (crude model of 300 rows, p < 0.001).")
    assert f"cluster 3 differs most (prevalence ratio {ratios['estimate']['ill', 3]:.2f}, 95% interval" in ill
    p = ratios["global_p"]["lucky", 2]
    assert lucky == f"lucky: no clear difference between the clusters (crude model of 300 rows, p = {p:.2f})."
    assert pulse.startswith("pulse differs between the clusters")
