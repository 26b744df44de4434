"""For `method: auto`: fits the methods that suit the columns, and keeps one."""

from contextlib import suppress
from dataclasses import fields, replace

import numpy as np

from epiclust.arrays import Floats
from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.coded import Coded
from epiclust.artifacts.fitted import GroupSearch, Picked
from epiclust.errors import InputError
from epiclust.evidence.choice import choose_method, methods_to_fit
from epiclust.evidence.contest import GroupTest
from epiclust.methods import METHODS, PLAIN_METHOD, ColumnKind
from epiclust.parameters.fitting import ClusterParameters
from epiclust.prepare.coding import Coder, apply_coding
from epiclust.stages import cluster

_MANY_ZEROS = 0.1
_MOST_STEPS_OF_A_SCALE = 10


def run(parameters: ClusterParameters, *, cleaned: Cleaned, coded: Coded, groups: GroupSearch | None = None) -> Picked:
    return pick(parameters, cleaned.values[:, coded.positions], coded, groups.test if groups else None)


def pick(parameters: ClusterParameters, values: Floats, coded: Coded, test: GroupTest | None) -> Picked:
    """`parameters` and `coded` are those of k-means, and `values` the features before coding."""
    columns = kind_of_columns(values, coded.coder)
    codings = {PLAIN_METHOD: coded}
    tried = {PLAIN_METHOD: cluster.run(parameters, coded=coded)}
    for method in set(methods_to_fit(columns, test)) - {PLAIN_METHOD}:
        with suppress(InputError):
            codings[method] = _coded_for(METHODS[method].needs, values, coded)
            tried[method] = cluster.run(replace(parameters, method=method), coded=codings[method])
    choice = choose_method({name: one.by_k for name, one in tried.items() if one.by_k}, columns, test, coded.weights)
    coding = {field.name: getattr(codings[choice.method], field.name) for field in fields(Coded)}
    return Picked(tried[choice.method].procedure, tried[choice.method].by_k, choice, **coding)


def kind_of_columns(values: Floats, coder: Coder) -> ColumnKind:
    levels = np.array([len(np.unique(column)) for column in values.T])
    is_category = (levels <= 2) | [feature.is_unordered for feature in coder.features]
    if coder.coding.scale == "risk" or is_category.all():
        return "categories"
    if is_category.any():
        return "mixed"
    is_amount = ((values == 0).mean(axis=0) >= _MANY_ZEROS) & (levels > _MOST_STEPS_OF_A_SCALE)
    return "amounts" if values.min() >= 0 and 2 * is_amount.sum() >= len(is_amount) else "measurements"


def _coded_for(needs: str, values: Floats, coded: Coded) -> Coded:
    if needs == coded.coder.needs:
        return coded
    coder = replace(coded.coder, needs=needs)
    codes = coder.fit(values, coded.weights)
    x, blocks = apply_coding(values, codes)
    return replace(coded, x=x, blocks=blocks, coder=coder, codes=codes)
