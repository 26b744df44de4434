"""The generators that a path such as `example:blood_lead/housing.csv` names."""

from collections.abc import Callable

import numpy as np

from epiclust.simulate.city import Files, asthma, blood_lead, million, points
from epiclust.simulate.surveys import food_questionnaire, risk_factors

EXAMPLES: dict[str, Callable[[np.random.Generator], Files]] = {
    generator.__name__: generator
    for generator in (asthma, blood_lead, food_questionnaire, million, points, risk_factors)
}
