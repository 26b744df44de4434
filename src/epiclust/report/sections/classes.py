"""What a paper prints of a mixture: its fit at each k, its items in each class, and how sure the classes are."""

import math

import numpy as np
import pandas as pd

from epiclust.estimate.classes import Classes
from epiclust.evidence.class_fits import LEVEL, MOST_DRAWS, MOST_ROWS, STARTS, ClassFit, ClassTable, RatioTest
from epiclust.methods import Citation
from epiclust.report.naming import Legend
from epiclust.report.plot.classes import MOST_LINES, Panel, item_profiles
from epiclust.report.sheet import Sheet
from epiclust.report.wording import HIDDEN, in_words, interval, only_first, p_value, sentences, signed

MCLACHLAN = Citation(
    "McLachlan 1987",
    "On bootstrapping the likelihood ratio test statistic for the number of components in a normal mixture. "
    "Appl Stat 36:318–324.",
)
BESAG = Citation("Besag and Clifford 1991", "Sequential Monte Carlo p-values. Biometrika 78:301–304.")
_SECTION = "classes"
_CRITERIA = {"aic": "AIC", "bic": "BIC", "adjusted_bic": "adjusted BIC", "icl": "ICL"}
_MOST_ANSWERS_ABREAST = 6


def add(sheet: Sheet, classes: Classes, k: int, legend: Legend, is_weighted: bool) -> None:
    table = pd.DataFrame([_row(fit, classes.table.size) for fit in classes.table.fits])
    if len(table) > 1:
        sheet.text(_SECTION, _reading(table, classes.table, k))
    _fit_table(sheet, table, classes.table, k, is_weighted)
    if len(classes.items):
        _items(sheet, classes.items, legend)
    if len(legend.keys) > 1:
        _posteriors(sheet, classes, legend)
    if any(fit.test for fit in classes.table.fits):
        sheet.method(
            f"Each k was tested against k − 1 by a parametric bootstrap of the likelihood ratio ({MCLACHLAN.key}), "
            f"with up to {MOST_DRAWS} draws. Drawing stopped once five reached the observed ratio ({BESAG.key}), "
            "or once that lay far beyond them all.",
            MCLACHLAN,
            BESAG,
            paragraph=sheet.prefix,
        )


def _row(fit: ClassFit, size: float) -> dict[str, float | str | None]:
    deviance = -2 * fit.loglik
    bic = deviance + fit.parameters * math.log(size)
    return {
        "k": fit.k,
        "model": fit.model,
        "log_likelihood": fit.loglik,
        "parameters": fit.parameters,
        "aic": deviance + 2 * fit.parameters,
        "bic": bic,
        "adjusted_bic": deviance + fit.parameters * math.log((size + 2) / 24),
        "icl": bic + fit.uncertainty,
        "entropy": fit.entropy,
        "smallest_percent": None if fit.smallest_share is None else 100 * fit.smallest_share,
        "smallest_rows": fit.smallest_rows,
        "starts": STARTS if fit.restarts else None,
        "starts_at_best": fit.restarts.reached if fit.restarts else None,
        "starts_higher": fit.restarts.higher if fit.restarts else None,
        "p": fit.test.p if fit.test else None,
        "p_is_upper_bound": fit.test.is_bound if fit.test else None,
        "draws": fit.test.draws if fit.test else None,
    }


def _reading(table: pd.DataFrame, found: ClassTable, k: int) -> str:
    lowest: dict[int, list[str]] = {}
    for column, name in _CRITERIA.items():
        lowest.setdefault(int(table.set_index("k")[column].idxmin()), []).append(name)
    parts = [
        f"{in_words(names)} {'is' if len(names) == 1 else 'are'} lowest at k = {best}"
        + (" (the most tried)" if best == found.fits[-1].k else "")
        for best, names in lowest.items()
    ]
    tests = {fit.k: fit.test for fit in found.fits if fit.test}
    idle = next((tried for tried, test in tests.items() if test.p > LEVEL), None)
    tested = f"first finds no gain at k = {idle}" if idle else "finds a gain at every k tested"
    restarts = next(fit.restarts for fit in found.fits if fit.k == k)
    doubt = None
    if restarts and restarts.higher:
        doubt = f"At k = {k} a new start ended higher than the fit that is reported: raise `starts`."
    elif restarts and not restarts.reached:
        doubt = f"At k = {k} no new start reached the fit's likelihood, so a better fit may exist: raise `starts`."
    return sentences(
        f"{'; '.join(parts)}.",
        f"The bootstrap test {tested}." if tests else None,
        doubt,
        "These figures say how many classes the model needs to describe the data. They cannot show that the classes "
        "are distinct kinds: a skewed or graded continuum also needs several, and can have a high entropy. "
        "The verdict answers that.",
    )


def _test_cell(test: RatioTest | None) -> str | None:
    return f"{f'< {test.p}' if test.is_bound else p_value(test.p)}\n({test.draws} draws)" if test else None


def _starts_cell(fit: ClassFit) -> str | None:
    if fit.restarts is None:
        return None
    return f"{fit.restarts.reached}/{STARTS}" + (f"\n({fit.restarts.higher} higher)" if fit.restarts.higher else "")


def _smallest_cell(fit: ClassFit, is_shared: bool) -> str:
    if fit.smallest_share is None:
        return HIDDEN
    if is_shared:
        return f"{fit.smallest_share:.0%}" if fit.smallest_share else "< 1%"
    return f"{fit.smallest_share:.1%}\n(n = {fit.smallest_rows:,})"


def _fit_table(sheet: Sheet, table: pd.DataFrame, found: ClassTable, k: int, is_weighted: bool) -> None:
    def figures(column: str) -> list[str]:
        return [signed(f"{value:,.{0 if sheet.is_shared else 1}f}") for value in table[column]]

    shown = pd.DataFrame(
        {
            "k": table["k"],
            "Model": table["model"],
            "Log likelihood": figures("log_likelihood"),
            "Parameters": table["parameters"],
            **{name[0].upper() + name[1:]: figures(column) for column, name in _CRITERIA.items()},
            "Entropy": [None if fit.entropy is None else f"{fit.entropy:.2f}" for fit in found.fits],
            "Smallest class": [_smallest_cell(fit, sheet.is_shared) for fit in found.fits],
            "Starts at best": [_starts_cell(fit) for fit in found.fits],
            "Bootstrap p": [_test_cell(fit.test) for fit in found.fits],
        }
    ).dropna(axis=1, how="all")
    is_tested = "Bootstrap p" in shown
    caption = sentences(
        "Smaller criteria are better here, as in Mplus; the table of evidence gives BIC with the opposite sign. "
        f"Starts at best counts how many of {STARTS} new starts reached this likelihood.",
        "The bootstrap tests k classes against k − 1, and stops once its answer is plain." if is_tested else None,
        f"Starts and tests used {MOST_ROWS:,} of the rows." if found.is_sampled else None,
        "The likelihood is weighted, and nothing here allows for strata or sampling units." if is_weighted else None,
        "Figures are rounded." if sheet.is_shared else None,
        "The highlighted row is the chosen k.",
    )
    whole = dict.fromkeys(("smallest_rows", "starts", "starts_at_best", "starts_higher", "draws"), "Int64")
    title = "The fit at each number of classes"
    marked = (table["k"] == k).tolist()
    sheet.table(_SECTION, "class_fit", table.astype(whole), title=title, caption=caption, shown=shown, marked=marked)


def _items(sheet: Sheet, items: pd.DataFrame, legend: Legend) -> None:
    count = len(legend.keys)
    panels = _panels(items, count)
    drawn = [panel._replace(labels=panel.labels[:MOST_LINES], values=panel.values[:MOST_LINES]) for panel in panels]
    caption = sentences(
        "Each line is a class. Lines that keep their order on every item suggest degrees of one thing, not kinds.",
        "A break in a line is a hidden figure." if any(np.isnan(panel.values).any() for panel in drawn) else None,
        only_first(MOST_LINES, max(len(panel.labels) for panel in panels), "lines of a panel"),
    )
    sheet.figure(_SECTION, "class_items", item_profiles(drawn, legend), title="The classes' profiles", caption=caption)
    cells = [
        HIDDEN if hidden else f"{value:.2f}" if measure == "probability" else interval(value, math.nan, math.nan)
        for value, measure, hidden in zip(items["estimate"], items["measure"], items["suppressed"], strict=True)
    ]
    shown = pd.DataFrame(np.reshape(cells, (-1, count)), columns=[f"Class {key}" for key in legend.keys])
    shown.insert(0, "Item", items["label"].to_numpy()[::count])
    table = items.assign(cluster=np.array(legend.keys)[items["group"]])
    caption = sentences(
        "The model's probability of each answer, or its mean, in each class. Each row counts in every class by its "
        "probability, so these differ from the table of characteristics, which puts each row in one.",
        "Figures are rounded, more so in small classes." if sheet.is_shared else None,
    )
    table = table[["label", "measure", "cluster", "estimate", "suppressed"]]
    sheet.table(_SECTION, "class_items", table, title="The items in each class", caption=caption, shown=shown)


def _panels(items: pd.DataFrame, count: int) -> list[Panel]:
    """Items that all have the same few answers get a panel for each answer."""

    def panel(title: str, rows: pd.DataFrame, label: str) -> Panel:
        is_probability = rows["measure"].iloc[0] == "probability"
        values = rows["estimate" if is_probability else "standardised"].to_numpy(np.float64).reshape(-1, count)
        return Panel(title, rows[label].tolist()[::count], values, is_probability)

    answers = {tuple(rows["answer"][::count]) for _, rows in items.groupby("item")}
    if len(answers) == 1 and 1 < len(next(iter(answers))) <= _MOST_ANSWERS_ABREAST:
        return [panel(str(answer), rows, "item") for answer, rows in items.groupby("answer", sort=False)]
    return [panel("", rows, "label") for _, rows in items.groupby("measure", sort=False)]


def _posteriors(sheet: Sheet, classes: Classes, legend: Legend) -> None:
    table = pd.DataFrame(classes.posteriors, columns=[f"class_{key}" for key in legend.keys])
    shown = table.map(lambda value: HIDDEN if math.isnan(value) else f"{value:.2f}")
    shown.columns = pd.Index([f"Class {key}" for key in legend.keys])
    table.insert(0, "likeliest_class", legend.keys)
    shown.insert(0, "Likeliest class", legend.keys)
    caption = (
        "For the rows whose likeliest class is on the left, the mean probability of each class. "
        "A diagonal above 0.8 means that the model is sure of its labels, not that the model is right."
    )
    sheet.table(_SECTION, "class_posteriors", table, title="Mean posterior probabilities", caption=caption, shown=shown)
