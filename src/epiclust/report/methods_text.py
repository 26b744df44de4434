"""The methods paragraphs, written from the settings that ran."""

from collections.abc import Mapping, Sequence
from typing import Any

from epiclust.methods import METHODS
from epiclust.report.wording import in_words

_REFERENCES = {
    "Benjamini and Hochberg 1995": "Controlling the false discovery rate. J R Stat Soc B 57:289–300.",
    "Cole et al. 2000": (
        "Establishing a standard definition for child overweight and obesity worldwide. BMJ 320:1240–1243."
    ),
    "Cole and Lobstein 2012": (
        "Extended international (IOTF) body mass index cut-offs for thinness, overweight and obesity. "
        "Pediatr Obes 7:284–294."
    ),
    "Conley 1999": "GMM estimation with cross sectional dependence. J Econom 92:1–45.",
    "Davies and Bouldin 1979": "A cluster separation measure. IEEE Trans Pattern Anal Mach Intell 1:224–227.",
    "Fraley and Raftery 2002": (
        "Model-based clustering, discriminant analysis, and density estimation. J Am Stat Assoc 97:611–631."
    ),
    "Goodman 1974": (
        "Exploratory latent structure analysis using both identifiable and unidentifiable models. "
        "Biometrika 61:215–231."
    ),
    "Hennig 2007": "Cluster-wise assessment of cluster stability. Comput Stat Data Anal 52:258–271.",
    "Hubert and Arabie 1985": "Comparing partitions. J Classif 2:193–218.",
    "Kohonen 1982": "Self-organized formation of topologically correct feature maps. Biol Cybern 43:59–69.",
    "Lance and Williams 1967": "A general theory of classificatory sorting strategies. Comput J 9:373–380.",
    "Lloyd 1982": "Least squares quantization in PCM. IEEE Trans Inf Theory 28:129–137.",
    "MacQueen 1967": (
        "Some methods for classification and analysis of multivariate observations. Proc 5th Berkeley Symp 1:281–297."
    ),
    "Oyana 2010": (
        "A new-fangled FES-k-means clustering algorithm for disease discovery and visual analytics. "
        "EURASIP J Bioinform Syst Biol 2010:746021."
    ),
    "Oyana, Achenie and Heo 2012": (
        "The new and computationally efficient MIL-SOM algorithm. Comput Math Methods Med 2012:683265."
    ),
    "Tukey 1977": "Exploratory Data Analysis. Addison-Wesley.",
    "Ward 1963": "Hierarchical grouping to optimize an objective function. J Am Stat Assoc 58:236–244.",
}
_CITED = {
    "kmeans": "Lloyd 1982",
    "macqueen": "MacQueen 1967",
    "fes_kmeans": "Oyana 2010",
    "ward": "Ward 1963",
    "flexible": "Lance and Williams 1967",
    "gmm": "Fraley and Raftery 2002",
    "latent_class": "Goodman 1974",
}
_RULES = {
    "mil": "a reconstruction of MIL-SOM (Oyana, Achenie and Heo 2012)",
    "kohonen": "the online rule (Kohonen 1982)",
    "batch": "the batch rule",
}
_SCALES = {
    "zscore": "scaled to unit variance",
    "range": "scaled to the range 0 to 1",
    "none": "left unscaled",
}
_TRANSFORMS = {
    "log": "log-transformed",
    "log1p": "transformed to log(1 + x)",
    "sqrt": "square-root transformed",
    "rank": "replaced by ranks",
}


def method_title(about: Mapping[str, Any]) -> str:
    model = f" ({about['scores']['model']})" if about["method"] == "gmm" else ""
    return METHODS[about["method"]].title + model + " on a self-organising map" * about["via_som"]


def methods_text(
    dataset: Mapping[str, Any],
    flow: Sequence[Mapping[str, Any]],
    analyses: Sequence[Mapping[str, Any]],
    exhibits: set[str],
    version: str,
) -> tuple[list[str], list[str]]:
    """The paragraphs, and the references that they cite. `exhibits` names the tables that were made."""
    paragraphs = [
        _data(dataset, flow),
        *(_analysis(dataset, analysis) for analysis in analyses),
        _afterwards(dataset, exhibits, version),
    ]
    return paragraphs, [
        f"{key}. {title}" for key, title in _REFERENCES.items() if any(key in text for text in paragraphs)
    ]


def _data(dataset: Mapping[str, Any], flow: Sequence[Mapping[str, Any]]) -> str:
    steps = [f"{step['removed']:,} ({step['step']})" for step in flow if step["removed"]]
    sentences = ["The data are synthetic."] * dataset["synthetic"]
    sentences.append(
        f"Of {flow[0]['remaining']:,} rows we excluded {in_words(steps) or 'none'}, which left "
        f"{flow[-1]['remaining']:,} {dataset['rows']}."
    )
    if form := dataset["questionnaire"]:
        source = f"the {form['neighbours']} nearest respondents" if form["impute"] == "nearest" else "the item's mean"
        sentences.append(
            f"Answers were converted to weekly frequencies, up to {form['max_missing']} missing items were "
            f"imputed from {source}, and items were summed into food groups."
        )
        sentences += ["Each group was divided by the person's total."] * form["relative"]
        sentences += [f"The group {form['reference']} was left out as the reference."] * bool(form["reference"])
    if (gaps := dataset["missing_data"])["method"] != "complete_cases":
        source = f"the {gaps['neighbours']} nearest rows" if gaps["method"] == "nearest" else "the mean"
        sentences.append(f"Missing features were imputed once, from {source}; categories took the commonest value.")
    if any(variable["suppressed"] for variable in dataset["variables"].values()):
        sentences.append(
            "Suppressed values were set to the middle of their intervals, and the clustering was repeated at both ends."
        )
    for edition, cited in (("iotf_2000", "Cole et al. 2000"), ("iotf_2012", "Cole and Lobstein 2012")):
        if any(edition in (variable["formula"] or "") for variable in dataset["variables"].values()):
            sentences.append(f"Overweight and obesity follow the IOTF cut-offs for exact age and sex ({cited}).")
    if survey := dataset["survey"]:
        parts = [
            f"{part} {survey[key]}"
            for key, part in (("weight", "weights"), ("strata", "strata"), ("units", "primary units"))
            if survey[key]
        ]
        analyses = dataset["analyses"].values()
        methods = sorted({analysis["method"] for analysis in analyses})
        weighted = ["the coding", *["the self-organising map"] * any(analysis["via_som"] for analysis in analyses)]
        weighted += [f"the {METHODS[method].title} fit" for method in methods if method != "flexible"]
        unweighted = ["flexible-beta linkage"] * ("flexible" in methods)
        unweighted += ["imputation"] * (bool(form) or gaps["method"] != "complete_cases")
        sentences.append(
            f"The survey design has {in_words(parts)}. Weights, normalised to a mean of one, entered "
            f"{in_words([*weighted, 'cluster shares', 'profiles', 'outcome models'])}. Unweighted were "
            f"{in_words([*unweighted, 'correlations', 'cross-tables', 'outlier fences'])}. "
            "Intervals are by Taylor linearisation, with excluded rows kept in the design."
        )
    return " ".join(sentences)


def _coding(analysis: Mapping[str, Any]) -> str:
    settings, codes = analysis["coding"]["settings"], analysis["coding"]["codes"]
    if settings["needs"] == "amounts" or (settings["needs"] == "categories" and settings["scale"] != "risk"):
        return f"taken as {settings['needs']}"
    if settings["scale"] == "risk":
        return f"coded as risk flags (named categories, or the cut nearest to {settings['risk_share']:.0%})"
    changes = [
        f"{count} {words}"
        for name, words in _TRANSFORMS.items()
        if (count := sum(code.get("transform") == name for code in codes))
    ]
    changes += [f"{count} coded one-hot"] if (count := sum(code["kind"] == "one_hot" for code in codes)) else []
    return (
        _SCALES[settings["scale"]]
        + f" ({in_words(changes)})" * bool(changes)
        + ", with equal weight for each domain" * settings["equal_domains"]
    )


def _analysis(dataset: Mapping[str, Any], analysis: Mapping[str, Any]) -> str:
    about, settings, evidence = (
        analysis["about"],
        dataset["analyses"][analysis["name"]],
        analysis["about"]["evidence"],
    )
    method = about["method"]
    cited = f" ({_CITED[method]})" if method in _CITED else ""
    options = [f"{name} = {value}" for name in METHODS[method].options if (value := settings[name]) is not None]
    options += ["β = −0.25"] * (method == "flexible" and settings["beta"] is None) + [
        "only neighbouring places merged"
    ] * settings["contiguous"]
    sentences = [f"In the analysis “{analysis['name']}”, {len(about['features'])} features were {_coding(analysis)}."]
    if som := analysis["som"]:
        sentences.append(
            f"A {som['shape'][0]} × {som['shape'][1]} {som['grid']} self-organising map was trained by "
            f"{_RULES[som['rule']]}; its units, weighted by their hits, stood in for the rows."
        )
    title = {"fes_kmeans": "a reconstruction of FES-k-means"}.get(
        method, "a " * (METHODS[method].choose_by == "bic") + METHODS[method].title
    )
    sentences.append(f"We clustered with {title}{cited}{', with ' + in_words(options) if options else ''}.")
    sentences += [f"The covariance model {about['scores']['model']} was selected."] if method == "gmm" else []
    sentences.append(
        evidence["reason"].replace("Davies–Bouldin index", "Davies–Bouldin index (Davies and Bouldin 1979)")
    )
    if evidence["bootstraps"]:
        by_design = ", drawn by the survey design" * bool(dataset["survey"])
        sentences.append(
            f"Stability is the mean Jaccard similarity over {evidence['bootstraps']} bootstrap "
            f"samples{by_design} (Hennig 2007)."
        )
    if evidence["nulls"]:
        sentences.append(
            "The gap between clusters was compared with that found by the same procedure in "
            f"{evidence['nulls']} simulated data sets with the same spread, skew, discreteness and "
            "correlation but no clusters."
        )
    sentences.append(
        f"Outliers lie beyond the third quartile of their cluster's distances plus {settings['fence']:g} "
        "interquartile ranges (Tukey 1977)."
    )
    return " ".join(sentences)


def _afterwards(dataset: Mapping[str, Any], exhibits: set[str], version: str) -> str:
    told = {
        "outcomes": (
            "Outcomes were compared with a reference cluster by linear, quasi-Poisson or logistic regression "
            "with a sandwich variance."
        ),
        "rates": (
            "Rates were pooled within clusters, with exact Poisson intervals; "
            "their ratios allow for overdispersion between places."
        ),
        "outlier_nearness": (
            "The outliers' distances to map layers were compared with those on random maps of the same spatial "
            "autocorrelation, reclustered each time."
        ),
        "moran": (
            "Spatial autocorrelation is Moran's I on neighbouring places, with local tests held to a false "
            "discovery rate of 5% (Benjamini and Hochberg 1995)."
        ),
        "associations_1": (
            "Associations between places are least-squares slopes with spatially robust intervals (Conley 1999)."
        ),
        "agreement": "Partitions were compared by the adjusted Rand index (Hubert and Arabie 1985).",
    }
    return " ".join(
        [
            *(sentence for name, sentence in told.items() if name in exhibits),
            f"The analysis used epiclust {version}, with the seed {dataset['seed']}.",
        ]
    )
