"""The table of clustering methods. A new method is one module in `cluster/` and one row here.

The module provides:

`fit(x, ks, weights, seed, **options) -> dict[int, Fit]`
    One partition for each k. A k that cannot be fitted (a singular mixture) is left out.
`assign(model, x) -> labels`
    The cluster of each new row.
`deviations(model, x, labels) -> (distances, parts)`
    Each row's distance from its cluster, and for each feature a signed part whose size says how much it adds.
`draw(model, labels, rng) -> x`
    For a method with a likelihood, a random row from each label's cluster.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

if TYPE_CHECKING:
    from epiclust.arrays import Ints

Criterion = Literal["bic", "icl"]
Linkage = Literal["ward", "flexible"]
ColumnKind = Literal["measurements", "amounts", "categories", "mixed"]

# `auto` chooses between the plain method and the model that suits the columns.
AUTO = "auto"
PLAIN_METHOD = "kmeans"
MODELS: dict[ColumnKind, str] = {
    "measurements": "gmm",
    "amounts": "two_part",
    "categories": "latent_class",
    "mixed": "mixed",
}


class GaussianOptions(TypedDict, total=False):
    starts: int | None
    models: str | Sequence[str]
    criterion: Criterion
    prior: bool


class Options(GaussianOptions, total=False):
    """The keyword arguments of the methods' `fit`. All but `neighbours` are JSON values."""

    fallback: str | None
    search: bool
    decay: Literal["pass", "record"]
    max_iter: int
    linkage: Linkage
    beta: float
    threshold: float | None
    min_size: int
    tie_seed: int
    neighbours: "Ints"


class SomOptions(TypedDict, total=False):
    """The keyword arguments of `train_som`."""

    shape: Sequence[int] | None
    grid: str
    rule: str
    epochs: int | None
    gains: Sequence[float] | None
    final_radius: float


class Citation(NamedTuple):
    """`key` stands in the text, and `reference` follows it in the list of references."""

    key: str
    reference: str


@dataclass(frozen=True, kw_only=True)
class Method:
    module: str
    """Its place in `epiclust.cluster`."""
    title: str
    """Its name in headings and legends."""
    phrase: str
    """What completes "We clustered with"."""
    citation: Citation | None
    options: tuple[str, ...]
    """The settings of an analysis that go to its `fit`."""
    stated_defaults: dict[str, str] = field(default_factory=dict)
    """For an option that was left unset, what the methods text says."""
    model_sentence: str | None = None
    """For a method that chooses among models, a sentence with a place for `scores["model"]`."""
    needs: Literal["scaled", "amounts", "categories", "mixed"] = "scaled"
    """The kind of columns that it takes."""
    linkage: Linkage | None = None
    has_likelihood: bool = False
    uses_weights: bool = True
    can_be_contiguous: bool = False
    scales: bool = False
    """Whether a million rows take seconds, without a map."""

    @property
    def is_tree(self) -> bool:
        """A tree draws nothing from its seed, and takes `tie_seed`."""
        return self.linkage is not None

    @property
    def can_use_som(self) -> bool:
        """A map's units are averages of rows, which amounts and categories do not survive."""
        return self.needs == "scaled"

    @property
    def takes_gaps(self) -> bool:
        """Whether its likelihood can pass over a missing value."""
        return self.needs in ("categories", "mixed")

    @property
    def choose_by(self) -> Literal["davies_bouldin", "bic"]:
        return "bic" if self.has_likelihood else "davies_bouldin"


METHODS = {
    "kmeans": Method(
        module="kmeans.kmeans",
        title="k-means",
        phrase="k-means",
        citation=Citation("Lloyd 1982", "Least squares quantization in PCM. IEEE Trans Inf Theory 28:129–137."),
        options=("starts", "search"),
        scales=True,
    ),
    "macqueen": Method(
        module="kmeans.macqueen",
        title="MacQueen's k-means",
        phrase="MacQueen's k-means",
        citation=Citation(
            "MacQueen 1967",
            "Some methods for classification and analysis of multivariate observations. "
            "Proc 5th Berkeley Symp 1:281–297.",
        ),
        options=("starts",),
        scales=True,
    ),
    "fes_kmeans": Method(
        module="kmeans.fes_kmeans",
        title="FES-k-means",
        phrase="a reconstruction of FES-k-means",
        citation=Citation(
            "Oyana 2010",
            "A new-fangled FES-k-means clustering algorithm for disease discovery and visual analytics. "
            "EURASIP J Bioinform Syst Biol 2010:746021.",
        ),
        options=("starts", "search", "decay"),
        scales=True,
    ),
    "ward": Method(
        module="trees.hierarchy",
        title="Ward's method",
        phrase="Ward's method",
        citation=Citation(
            "Ward 1963", "Hierarchical grouping to optimize an objective function. J Am Stat Assoc 58:236–244."
        ),
        options=("threshold", "min_size"),
        linkage="ward",
        can_be_contiguous=True,
    ),
    "flexible": Method(
        module="trees.hierarchy",
        title="flexible-beta linkage",
        phrase="flexible-beta linkage",
        citation=Citation(
            "Lance and Williams 1967", "A general theory of classificatory sorting strategies. Comput J 9:373–380."
        ),
        options=("beta", "threshold", "min_size"),
        stated_defaults={"beta": "β = −0.25"},
        linkage="flexible",
        uses_weights=False,
    ),
    "gmm": Method(
        module="mixtures.gmm",
        title="Gaussian mixture",
        phrase="a Gaussian mixture",
        citation=Citation(
            "Fraley and Raftery 2002",
            "Model-based clustering, discriminant analysis, and density estimation. J Am Stat Assoc 97:611–631.",
        ),
        options=("starts", "models", "criterion", "prior"),
        model_sentence="The covariance model {} was selected.",
        has_likelihood=True,
    ),
    "two_part": Method(
        module="mixtures.two_part",
        title="two-part mixture",
        phrase="a two-part mixture",
        citation=None,
        options=("starts",),
        needs="amounts",
        has_likelihood=True,
    ),
    "latent_class": Method(
        module="mixtures.latent_class",
        title="latent class model",
        phrase="a latent class model",
        citation=Citation(
            "Goodman 1974",
            "Exploratory latent structure analysis using both identifiable and unidentifiable models. "
            "Biometrika 61:215–231.",
        ),
        options=("starts",),
        needs="categories",
        has_likelihood=True,
    ),
    "mixed": Method(
        module="mixtures.mixed",
        title="mixed-data mixture",
        phrase="a mixture in which measurements are normal, categories multinomial and counts Poisson, "
        "all independent within a cluster",
        citation=Citation(
            "Hunt and Jorgensen 1999",
            "Mixture model clustering using the MULTIMIX program. Aust N Z J Stat 41:154–171.",
        ),
        options=("starts",),
        needs="mixed",
        has_likelihood=True,
    ),
}
