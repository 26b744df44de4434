"""The analysed rows, with every variable that the report mentions and what each is for."""

from dataclasses import dataclass

from epiclust.arrays import Floats
from epiclust.estimate.endpoints import Endpoint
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
    endpoints: list[Endpoint]

    @property
    def regressions(self) -> Regressions:
        return Regressions(self.described, self.design, self.roles.adjust_for, self.roles.case, self.roles.odds_ratios)

    @property
    def survey(self) -> Design | None:
        """None where a model's own variance holds."""
        return self.design if self.is_weighted else None

    @property
    def outcomes(self) -> list[str]:
        return list(dict.fromkeys([*self.roles.outcomes, *filter(None, [self.roles.case])]))

    def is_clustered_on(self, name: str, features: list[str]) -> bool:
        return bool(self.described.sources(features) & self.described.sources([name]))

    def tested_outcomes(self, features: list[str]) -> list[str]:
        return [name for name in self.outcomes if not self.is_clustered_on(name, features)]

    def tested_endpoints(self, features: list[str]) -> list[Endpoint]:
        return [one for one in self.endpoints if not self.is_clustered_on(one.event, features)]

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
