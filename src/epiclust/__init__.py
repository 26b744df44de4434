"""Clusters, outliers and maps from raw health data, with a verdict on whether the clusters are real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from epiclust.estimators.hierarchical import Hierarchical
    from epiclust.estimators.kmeans import FESKMeans, KMeans
    from epiclust.estimators.mixtures import GaussianMixture, LatentClass, MixedMixture, TwoPartMixture
    from epiclust.estimators.scan import SpatialScan
    from epiclust.estimators.som import SOM
    from epiclust.read.results import load_results

__version__ = "0.3.0"
__all__ = [
    "SOM",
    "FESKMeans",
    "GaussianMixture",
    "Hierarchical",
    "KMeans",
    "LatentClass",
    "MixedMixture",
    "SpatialScan",
    "TwoPartMixture",
    "load_results",
]

# Imported on first use: every workflow job imports this package, and scikit-learn takes a second to load.
_MODULES = {
    "SOM": "estimators.som",
    "FESKMeans": "estimators.kmeans",
    "GaussianMixture": "estimators.mixtures",
    "Hierarchical": "estimators.hierarchical",
    "KMeans": "estimators.kmeans",
    "LatentClass": "estimators.mixtures",
    "MixedMixture": "estimators.mixtures",
    "SpatialScan": "estimators.scan",
    "TwoPartMixture": "estimators.mixtures",
    "load_results": "read.results",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'epiclust' has no attribute {name!r}")
    return getattr(import_module(f"epiclust.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
