"""Tests whether the coded rows hold groups. Analyses with the same coding share the test."""

from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import GroupSearch
from epiclust.evidence.groups import look_for_groups
from epiclust.parameters.fitting import GroupsParameters


def run(parameters: GroupsParameters, *, coded: Coded) -> GroupSearch:
    return GroupSearch(look_for_groups(coded.sample, coded.coder.needs, parameters.seed))
