"""One shard of a simulation study."""

from dataclasses import asdict

from epiclust.artifacts.simulated import Scored
from epiclust.parallel import spread
from epiclust.parameters.experiments import SimulateParameters
from epiclust.simulate.greve import score_replicate


def run(parameters: SimulateParameters) -> Scored:
    geometry, replicates, design = (
        parameters.geometry,
        range(parameters.first, parameters.stop),
        asdict(parameters.design),
    )
    scores = spread(lambda number: score_replicate(geometry, number, parameters.seed, **design), replicates, geometry)
    return Scored(geometry, dict(zip(replicates, scores, strict=True)))
