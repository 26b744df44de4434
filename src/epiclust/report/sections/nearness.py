"""Whether the outliers lie near each layer."""

import pandas as pd

from epiclust.parameters.presenting import LayerLook
from epiclust.report.sheet import Sheet
from epiclust.report.wording import in_words, interval, p_value, sentences
from epiclust.spatial.layer_test import FEWEST_PLACES, MOST_PLACES, Nearness


def add(sheet: Sheet, nearness: Nearness, layers: dict[str, LayerLook]) -> None:
    if not nearness.is_testable:
        sheet.text(
            "maps",
            f"Whether outliers lie near the layers was not tested: it takes {FEWEST_PLACES} to {MOST_PLACES:,} places, "
            "and a feature that is not measured on the map.",
        )
    if not nearness.tests:
        return
    table = pd.DataFrame(nearness.tests)
    untested = [layer.label for name, layer in layers.items() if name not in set(table["layer"])]
    shown = pd.DataFrame(
        {
            "Layer": [layers[name].label for name in table["layer"]],
            "Outliers' mean distance (m)": table["observed"],
            "By chance (95% range)": [
                interval(test.null_mean, test.null_low, test.null_high) for test in nearness.tests
            ],
            "p": table["p"].map(p_value),
        }
    )
    caption = sentences(
        f"From the centre of each place. Chance is {table['draws'].max()} random maps (the less favourable of "
        "two kinds) with the same spatial autocorrelation, each clustered and searched for outliers in the same way. "
        "p is one-sided, and not adjusted for the number of layers.",
        f"Not tested, as a feature measures the distance to it: {in_words(untested)}." if untested else None,
    )
    title, marked = "Do the outliers lie nearer than chance?", (table["p"] <= 0.05).tolist()
    sheet.table("maps", "outlier_nearness", table, title=title, caption=caption, shown=shown, marked=marked)
    sheet.method(
        "The outliers' distances to map layers were compared with those on random maps of the same spatial "
        "autocorrelation, reclustered each time."
    )
