"""One shard of an analysis's bootstraps and nulls."""

from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits
from epiclust.evidence.resampling import Resampled, resample
from epiclust.parameters.fitting import Resampling


def run(parameters: Resampling, *, coded: Coded, fits: Fits) -> Resampled:
    return resample(fits.procedure, coded.sample, fits.by_k, parameters)
