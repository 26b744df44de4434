"""Settings for an analysis: the method, its options and the evidence gathered about it."""

from typing import TYPE_CHECKING, Annotated, Literal, Self, cast

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from epiclust.limits import MAX_K
from epiclust.methods import AUTO, METHODS, PLAIN_METHOD, Options
from epiclust.settings.base import Columns, Settings, shorthand
from epiclust.settings.variables import CodingEntry

CovarianceModel = Literal[
    "EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"
]
if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[(AUTO, *METHODS)]
ClusterCounts = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_K, strict=True)]],
    Field(min_length=1),
    shorthand(lambda k: [k], list[int] | int),
    AfterValidator(lambda ks: sorted(set(ks))),
]


class SelfOrganisingMap(Settings):
    """The map whose units are clustered when an analysis has `via_som`."""

    shape: tuple[Annotated[int, Field(ge=1, le=200)], Annotated[int, Field(ge=1, le=200)]] | None = None
    """Rows and columns. The default is about 5√n units."""
    grid: Literal["hexagonal", "rectangular"] = "hexagonal"
    """The layout of the units."""
    rule: Literal["mil", "kohonen", "batch"] = "mil"
    """The training rule. `mil` is a reconstruction of MIL-SOM."""
    epochs: PositiveInt | None = None
    """Passes over the rows. The default depends on the size of the map and the data."""
    gains: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """MIL-SOM's derivative and integral gains. `[0, 0]` is Kohonen's rule."""
    final_radius: PositiveFloat = 0.4
    """The neighbourhood's width at the end of training, in units. The SOM Toolbox's 1 gives a smoother, looser map."""


class Evidence(Settings):
    """How much evidence to gather on whether the clusters are real."""

    bootstraps: NonNegativeInt = 100
    """Resamples for the stability of each cluster. With 0, replication is not measured either."""
    nulls: NonNegativeInt = 39
    """Data sets without clusters to compare the gaps with. With fewer than 19, groups are not tested for."""
    spatial_nulls: NonNegativeInt = 59
    """Random maps, of each of two kinds, for testing whether outlying places lie near a layer."""
    sensitivity: bool = True
    """Refit without each variable or domain, with other codings and with other seeds."""
    shards: PositiveInt = Field(1, le=1000)
    """Jobs to split the resamples over. The result is the same for any number."""


class Analysis(Settings):
    """One clustering of a dataset."""

    method: MethodName = "kmeans"
    """The clustering method. `auto` chooses one that suits the columns and the evidence, and says why."""
    k: ClusterCounts = Field(default=[2, 3, 4, 5, 6])
    """The number of clusters, or several to choose from. The default grows if the evidence points to its edge."""
    choose_by: Literal["davies_bouldin", "silhouette", "bic", "icl", "stability"] | None = None
    """An index that alone chooses k. By default the evidence does: the groups, or else what reproduces."""
    via_som: bool = False
    """Cluster the units of a self-organising map, and carry the labels back to the rows."""
    features: Columns | None = None
    """Overrides the dataset's features."""
    coding: CodingEntry | None = None
    """Overrides the dataset's coding."""
    som: SelfOrganisingMap | None = None
    """Overrides the dataset's map."""
    evidence: Evidence | None = None
    """Overrides the dataset's evidence."""
    seed: NonNegativeInt | None = Field(None, lt=2**31)
    """Overrides the config's seed."""
    starts: PositiveInt | None = Field(None, le=1_000_000)
    """k-means and mixtures: how many starts to try."""
    search: bool | None = None
    """`kmeans`, `fes_kmeans`: `false` gives plain restarts, without moving centres to poorly served regions."""
    decay: Literal["pass", "record"] | None = None
    """`fes_kmeans`: lower the rate once per `pass` (the default), or per `record` as the paper's listing reads."""
    beta: float | None = Field(None, ge=-1, le=0)
    """`flexible`: the Lance–Williams β; −0.25 by default."""
    threshold: PositiveFloat | None = None
    """`ward`, `flexible`: cut the tree at this height, in place of k."""
    min_size: PositiveInt | None = None
    """`ward`, `flexible`: smaller clusters go to the residual group; 4 by default."""
    contiguous: bool = False
    """`ward`: merge only neighbouring places, so that each cluster is one region."""
    models: Literal["all", "greve"] | list[CovarianceModel] | None = None
    """`gmm`: the covariance models to try: `all` 14 (the default), `greve`'s ten, or a list."""
    criterion: Literal["bic", "icl"] | None = None
    """`gmm`: what picks the model; BIC by default. If given, it picks k too."""
    prior: bool | None = None
    """`gmm`: use the conjugate prior, which keeps covariances from becoming singular."""
    fence: PositiveFloat = 1.5
    """A row is an outlier beyond the third quartile of its cluster's distances plus this many IQRs."""
    reference: PositiveInt = 1
    """The cluster that outcomes are compared with; 1 is the largest."""
    names: dict[int, str] = Field(default={})
    """Names for clusters, by number, in place of those made from their profiles."""

    @model_validator(mode="after")
    def _suits_its_method(self) -> Self:
        method = METHODS[self.first_method]
        if self.method == AUTO and (self.via_som or self.search is not None or self.choose_by in ("bic", "icl")):
            raise ValueError("`via_som`, `search`, and `choose_by` bic or icl suit only some methods. Name a `method`.")
        for option in sorted({option for other in METHODS.values() for option in other.options}):
            if getattr(self, option) is not None and option not in method.options:
                raise ValueError(f"`{option}` is not an option of {self.method}. Remove it.")
        if self.via_som and (not method.can_use_som or self.contiguous):
            raise ValueError("`via_som` averages rows, which this analysis cannot use. Remove it.")
        if self.contiguous and not method.can_be_contiguous:
            raise ValueError("`contiguous` needs `method: ward`.")
        if self.threshold and "k" in self.model_fields_set:
            raise ValueError("Give `k` or `threshold`, not both.")
        if self.choose_by in ("bic", "icl") and not method.has_likelihood:
            raise ValueError(f"{self.method} has no likelihood, so k cannot be chosen by {self.choose_by}.")
        return self

    @property
    def first_method(self) -> str:
        """The method for which the features are first coded and checked."""
        return PLAIN_METHOD if self.method == AUTO else self.method

    @property
    def options(self) -> Options:
        """The keyword arguments of the method's `fit`."""
        given = self.only(*METHODS[self.first_method].options)
        return cast(Options, {name: value for name, value in given.items() if value is not None})
