"""Where there are no groups: the continuum's leading components."""

import numpy as np
import pandas as pd

from epiclust.estimate.loadings import Loadings
from epiclust.methods import Citation
from epiclust.report.sheet import Sheet
from epiclust.report.wording import HIDDEN, in_words, sentences, signed

HORN = Citation(
    "Horn 1965", "A rationale and test for the number of factors in factor analysis. Psychometrika 30:179–185."
)
_NOTABLE = 0.3
_MOST_NAMED = 3


def add(sheet: Sheet, loadings: Loadings | None) -> None:
    if loadings is None:
        return
    numbers = range(1, len(loadings.explained) + 1)
    table = pd.DataFrame(loadings.values, columns=[f"component{number}" for number in numbers])
    shown = table.map(_text)
    shown.columns = pd.Index([f"Component {number} ({loadings.explained[number - 1]:.0%})" for number in numbers])
    shown.insert(0, "Feature", loadings.labels)
    table.insert(0, "variable", loadings.names)
    table.insert(1, "label", loadings.labels)
    leading = _leading(loadings)
    sheet.text("continuum", sentences(leading, "continuum.csv has each row's scores, with mean 0 and SD 1."))
    sheet.finding(leading)
    unsigned = [label for label, is_unsigned in zip(loadings.labels, loadings.unsigned, strict=True) if is_unsigned]
    caption = sentences(
        "Each feature's correlation with each principal component, whose share of the variance is in brackets.",
        f"Unordered categories ({in_words(unsigned)}) have a correlation ratio, without a sign." if unsigned else None,
        "Loadings are rounded until a few people could not move them." if sheet.is_shared else None,
    )
    sheet.table(
        "continuum", "loadings", table, title="Loadings of the leading components", caption=caption, shown=shown
    )
    sheet.method(
        "The continuum was described by principal components of the coded features, keeping up to five that "
        f"exceeded those of shuffled data ({HORN.key}), and at least one.",
        HORN,
        paragraph=sheet.prefix,
    )


def _leading(loadings: Loadings) -> str:
    share = f"{loadings.explained[0]:.0%} of the variance"
    if not loadings.beyond_noise:
        return f"The features share no clear pattern: their first component holds {share}, as in shuffled data."
    first = np.nan_to_num(loadings.values[:, 0])
    named = [
        f"{loadings.labels[feature]} ({_text(first[feature])})"
        for feature in np.argsort(-np.abs(first), kind="stable")[:_MOST_NAMED]
        if abs(first[feature]) >= _NOTABLE
    ]
    loads = f", and correlates most with {in_words(named)}" if named else ""
    return f"The first component of the continuum holds {share}{loads}."


def _text(loading: float) -> str:
    return HIDDEN if np.isnan(loading) else signed(f"{round(loading, 2) + 0:.2f}")
