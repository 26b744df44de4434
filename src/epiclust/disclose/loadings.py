"""What may be passed on of a continuum."""

from dataclasses import replace

import numpy as np

from epiclust.disclose.audit import FEWEST
from epiclust.disclose.rounding import rounded, unit_above
from epiclust.estimate.loadings import Loadings
from epiclust.estimate.variables import Described
from epiclust.evidence.components import Components

_FINEST = 0.01
_COARSEST = 0.5


def release_loadings(exact: Loadings | None, components: Components | None, described: Described) -> Loadings | None:
    """Coarse enough to leave the share of any few people in doubt, as correlations are."""
    if exact is None or components is None:
        return None
    unit = unit_above(np.maximum((FEWEST - 1) * components.sway, _FINEST))
    is_location = np.array([described.variable(name).is_location for name in exact.names])
    values = np.where((unit > _COARSEST) | is_location[:, None], np.nan, rounded(exact.values, unit).round(2))
    return replace(exact, values=values, explained=exact.explained.round(2))
