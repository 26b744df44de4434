"""How one analysis was fitted: its coding, its self-organising map and its tree."""

from collections import Counter

import pandas as pd

from epiclust.artifacts.estimated import Findings
from epiclust.estimate.models import CodedFeature, Risk, SomSummary, UnitMap
from epiclust.methods import METHODS, Citation
from epiclust.report.naming import Legend
from epiclust.report.plot import clusters as cluster_plots
from epiclust.report.plot import som as som_plots
from epiclust.report.sections.verdict import why_this_method
from epiclust.report.sheet import Sheet
from epiclust.report.wording import HIDDEN, counted, in_words, number, only_first, sentences, signed

_RULES = {
    "mil": (
        "a reconstruction of MIL-SOM",
        Citation(
            "Oyana, Achenie and Heo 2012",
            "The new and computationally efficient MIL-SOM algorithm. Comput Math Methods Med 2012:683265.",
        ),
    ),
    "kohonen": (
        "Kohonen's online rule",
        Citation(
            "Kohonen 1982", "Self-organized formation of topologically correct feature maps. Biol Cybern 43:59–69."
        ),
    ),
    "batch": ("the batch rule", None),
}
GREVE = Citation(
    "Greve et al. 2015",
    "A comparison of heuristic and model-based clustering methods for dietary pattern analysis. "
    "Public Health Nutr, published online 20 January 2015.",
)
_KINDS = {"as_is": "as it is", "one_hot": "one-hot", "flag": "risk flag", "number": "number"}
_FAMILIES = {"measurement": "normal", "categories": "categorical", "count": "Poisson"}
_SCALES = {"zscore": "scaled to unit variance", "range": "scaled to the range 0 to 1", "none": "left unscaled"}
_CHANGES = {
    "log": "log-transformed",
    "log1p": "transformed to log(1 + x)",
    "sqrt": "square-root transformed",
    "rank": "replaced by ranks",
    "one_hot": "coded one-hot",
}


def add(sheet: Sheet, findings: Findings, legend: Legend) -> None:
    fitting = findings.fitting
    _coding(sheet, findings.coded)
    if fitting.som and findings.unit_map:
        _som_text(sheet, fitting.som, fitting.untrained_ari)
        _som_figures(sheet, findings.unit_map, fitting.som.grid, legend)
    if findings.tree:
        axis_label = f"{'Map units' if fitting.som else 'Rows'} in each branch"
        caption = sentences(
            "The top of the tree; each leaf stands for a whole branch. "
            "Long stems under the cut mean well-separated clusters.",
            "Sizes are rounded down to a multiple of 5." if sheet.is_shared else None,
        )
        figure = cluster_plots.dendrogram(findings.tree, legend, axis_label)
        sheet.figure("model", "dendrogram", figure, title="The tree", caption=caption)


def add_methods(sheet: Sheet, analysis: str, findings: Findings) -> None:
    fitting, own = findings.fitting, sheet.prefix
    method, features = METHODS[fitting.method], len(fitting.features)
    sheet.method(f"In the analysis “{analysis}”, {features} features were {_coding_text(findings)}.", paragraph=own)
    if som := fitting.som:
        rule, citation = _RULES[som.rule]
        sheet.method(
            f"A {som.shape[0]} × {som.shape[1]} {som.grid} self-organising map "
            f"was trained by {_cited(rule, citation)}; "
            "its units, weighted by their hits, stood in for the rows.",
            *filter(None, [citation]),
            paragraph=own,
        )
    options = [_option_text(name, value) for name, value in fitting.options.items()]
    options += [text for name, text in method.stated_defaults.items() if name not in fitting.options]
    options += ["only neighbouring places merged"] if fitting.is_contiguous else []
    text = (
        f"We clustered with {_cited(method.phrase, method.citation)}{', with ' + in_words(options) if options else ''}."
    )
    model = method.model_sentence and method.model_sentence.format(fitting.scores[fitting.evidence.k]["model"])
    citations = filter(None, [method.citation, GREVE if fitting.options.get("models") == "greve" else None])
    sheet.method(sentences(text, why_this_method(fitting.choice), model), *citations, paragraph=own)


def _option_text(name: str, value: object) -> str:
    match name, value:
        case "starts", int(count):
            return counted(count, "start")
        case "search", _:
            return "a search that moves centres to poorly served regions" if value else "plain restarts"
        case "decay", _:
            return f"the learning rate lowered after each {value}"
        case "beta", _:
            return signed(f"β = {value}")
        case "threshold", _:
            return f"the tree cut at a height of {value}"
        case "min_size", _:
            return f"clusters of under {value} rows set aside"
        case "models", "all":
            return "all 14 covariance models"
        case "models", "greve":
            return f"the ten covariance models of {GREVE.key}"
        case "models", list(models):
            return f"the covariance model{'s' if len(models) > 1 else ''} {in_words(models)}"
        case "criterion", str(criterion):
            return f"the model chosen by {criterion.upper()}"
        case "prior", _:
            return "a conjugate prior" if value else "no prior"
    return f"{name} = {value}"


def _cited(phrase: str, citation: Citation | None) -> str:
    return f"{phrase} ({citation.key})" if citation else phrase


def _coding_text(findings: Findings) -> str:
    coding, needs = findings.fitting.coding, METHODS[findings.fitting.method].needs
    if all(feature.kind == "as_is" for feature in findings.coded):
        return f"taken as {needs}"
    if coding.scale == "risk":
        return f"coded as risk flags (named categories, or the cut nearest to {coding.risk_share:.0%})"
    counts = Counter(feature.transform or feature.kind for feature in findings.coded)
    changes = [f"{counts[name]} {words}" for name, words in _CHANGES.items() if counts[name]]
    if needs == "mixed":
        kinds = Counter(feature.kind for feature in findings.coded)
        families = in_words([f"{words} ({kinds[name]})" for name, words in _FAMILIES.items() if kinds[name]])
        return f"modelled as {families}" + (f", with {in_words(changes)}" if changes else "")
    text = _SCALES[coding.scale] + (f" ({in_words(changes)})" if changes else "")
    return f"{text}, with equal weight for each domain" if coding.equal_domains else text


def _rule(risk: Risk) -> str:
    if risk.cut is None:
        return ", ".join(risk.categories)
    return f"{'≥' if risk.side == 'high' else '≤'} {risk.cut if isinstance(risk.cut, str) else number(risk.cut, 4)}"


def _coding(sheet: Sheet, coded: list[CodedFeature]) -> None:
    words = _KINDS | _FAMILIES
    table = pd.DataFrame({"feature": [one.label for one in coded], "coded_as": [words[one.kind] for one in coded]})
    caption = "What was done to each feature before it was scaled."
    if any(one.kind == "flag" for one in coded):
        table["risky"] = [_rule(one.risk) if one.risk else HIDDEN for one in coded]
        table["percent_flagged"] = [one.risk and round(one.risk.percent, 1) for one in coded]
        caption = sentences(
            "Equal values are never split, so the share flagged can miss its target.",
            "Shares are rounded, and so is a cut that few people lie on." if sheet.is_shared else None,
        )
    if any(one.transform not in (None, "none") for one in coded):
        table["transform"] = [one.transform for one in coded]
    if any(one.weight != 1 for one in coded):
        table["weight"] = [one.weight for one in coded]
    if len(table.columns) > 2 or coded[0].kind in _FAMILIES:
        sheet.table("model", "coding", table, title="How the features were coded", caption=caption)
    else:
        sheet.csv("coding", table)


def _som_text(sheet: Sheet, som: SomSummary, untrained: float | None) -> None:
    trained = (
        f"A {som.shape[0]} × {som.shape[1]} {som.grid} map was trained by {_RULES[som.rule][0]}, with a "
        f"quantisation error of {number(som.quantisation_error)} and a topographic error of "
        f"{som.topographic_error:.0%}. Its U-matrix suggests k = {som.suggested_k}."
    )
    agreement = "Clustering the untrained rows gives a partition that agrees with this one at an adjusted Rand index of"
    sheet.text("model", sentences(trained, None if untrained is None else f"{agreement} {untrained:.2f}."))


def _som_figures(sheet: Sheet, units: UnitMap, grid: str, legend: Legend) -> None:
    outlines = som_plots.unit_outlines(units.positions, grid)
    caption = sentences(
        "Each cell is a unit, and neighbouring units hold similar rows. "
        "Real clusters show as pale basins divided by dark ridges with few hits.",
        "Hits are rounded down to a multiple of 5, and a unit with fewer has no colour." if sheet.is_shared else None,
    )
    figure = som_plots.som_overview(outlines, units, legend)
    sheet.figure("model", "som", figure, title="The self-organising map", caption=caption)
    if planes := dict(list(units.planes.items())[: som_plots.MOST_PLANES]):
        caption = sentences(
            "Each feature across the same map. Planes that look alike belong to features that go together.",
            "Shades are by rank, and units of fewer than five people are grey." if sheet.is_shared else None,
            only_first(len(planes), len(units.planes), "features"),
        )
        figure = som_plots.component_planes(outlines, planes)
        sheet.figure("model", "som_planes", figure, title="Component planes", caption=caption)
