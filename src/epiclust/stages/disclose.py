"""For people: all of a dataset's estimates through the gate, together."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from epiclust.artifacts.disease import Scans
from epiclust.artifacts.estimated import Compared, Description, Estimates
from epiclust.artifacts.released import Release
from epiclust.disclose.gate import release
from epiclust.parameters.estimating import DiscloseParameters

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located


def run(
    parameters: DiscloseParameters,
    *,
    description: Description,
    estimates: Mapping[str, Estimates] | None = None,
    scans: Scans | None = None,
    compared: Compared | None = None,
    located: "Located | None" = None,
) -> Release:
    return release(
        description,
        {name: estimates[name] for name in parameters.analyses} if estimates else {},
        compared.agreement if compared else None,
        located.places.take(description.rows) if located else None,
        scans.alarms if scans else (),
    )
