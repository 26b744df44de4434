"""The analysed rows, with every variable that the report mentions and what each is for."""

from dataclasses import dataclass

from epiclust.arrays import Floats
from epiclust.estimate.outcomes import Regressions
from epiclust.estimate.rates import RateCounts
from epiclust.estimate.survey import Design
from epiclust.estimate.variables import Described
from epiclust.parameters.estimating import Roles


@dataclass(frozen=True, kw_only=True)
class Study:
    """`features` are those of all the analyses."""

    described: Described
    design: Design
    is_weighted: bool
    roles: Roles
    features: list[str]
    food_groups: list[str]
    rates: list[RateCounts]

    @property
    def regressions(self) -> Regressions:
        return Regressions(self.described, self.design, self.roles.adjust_for, self.roles.case)

    def profiled(self, features: list[str]) -> list[str]:
        """The variables of an analysis's profile, with its own features first."""
        roles = self.roles
        others = [*self.features, *self.food_groups, *roles.outcomes, *roles.flags, *roles.describe, *roles.adjust_for]
        return list(dict.fromkeys([*features, *others]))


@dataclass(frozen=True)
class Attrition:
    """Variables before any gap is filled: in the analysed rows, and in those of the population that were left out."""

    analysed: dict[str, Floats]
    left_out: dict[str, Floats]
