"""The result of the test of whether outliers lie near each layer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from epiclust.report.exhibits import Exhibits
from epiclust.report.wording import in_words, interval, p_value


def nearness_table(exhibits: Exhibits, result: Mapping[str, Any], layers: Mapping[str, Any]) -> None:
    if result["skipped"]:
        return exhibits.text("maps", f"Whether outliers lie near the layers was not tested: {result['skipped']}.")
    table = pd.DataFrame(result["tests"])
    untested = [layer["label"] for name, layer in layers.items() if name not in set(table["layer"])]
    shown = pd.DataFrame(
        {
            "Layer": [layers[name]["label"] for name in table["layer"]],
            "Outliers' mean distance (m)": table["observed"],
        }
    )
    shown["By chance (95% range)"] = [
        interval(row.null_mean, row.null_low, row.null_high) for row in table.itertuples()
    ]
    shown["p"] = table["p"].map(p_value)
    caption = (
        f"From the centre of each place. Chance is {table['draws'].max()} random maps (the less favourable of "
        "two kinds) with the same spatial autocorrelation, each clustered and searched for outliers in the same way. "
        "p is one-sided, and not adjusted for the number of layers."
    )
    caption += f" Not tested, as a feature measures the distance to it: {in_words(untested)}." * bool(untested)
    return exhibits.table(
        "maps",
        "outlier_nearness",
        table,
        "Do the outliers lie nearer than chance?",
        caption,
        shown,
        (table["p"] <= 0.05).tolist(),
    )
