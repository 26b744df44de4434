"""One shard of an analysis's halves, bootstraps and nulls."""

from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import Fits, GroupSearch
from epiclust.evidence.resampling import Resampled, resample
from epiclust.parameters.fitting import Resampling


def run(parameters: Resampling, *, coded: Coded, fits: Fits, groups: GroupSearch | None = None) -> Resampled:
    return resample(fits.procedure, coded.sample, fits.by_k, parameters, groups.test if groups else None)
