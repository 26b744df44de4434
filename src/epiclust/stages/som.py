"""Trains a self-organising map."""

from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import TrainedMap
from epiclust.cluster.som.quality import describe_som
from epiclust.cluster.som.training import train_som
from epiclust.estimate.models import SomSummary
from epiclust.parameters.fitting import SomParameters


def run(parameters: SomParameters, *, coded: Coded) -> TrainedMap:
    som = train_som(coded.x, coded.weights, parameters.seed, **parameters.options)
    quality = describe_som(som, coded.x, coded.weights)
    summary = SomSummary(
        shape=som.shape,
        grid=som.grid,
        rule=parameters.options["rule"],
        quantisation_error=quality.quantisation_error,
        topographic_error=quality.topographic_error,
        suggested_k=quality.suggested_k,
    )
    return TrainedMap(
        summary=summary,
        codebook=som.codebook,
        positions=som.positions,
        u_matrix=quality.u_matrix,
        hits=quality.hits,
        units=quality.units,
    )
