"""Features to the matrix that a method clusters."""

from dataclasses import replace

from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.coded import Coded
from epiclust.names import find
from epiclust.parameters.preparing import FeatureCoding, TransformParameters
from epiclust.prepare.coding import Coder, Feature, apply_coding


def run(parameters: TransformParameters, *, cleaned: Cleaned) -> Coded:
    coder, design, rows = coder_of(parameters, cleaned), cleaned.design, cleaned.rows
    positions = [cleaned.names.index(feature.name) for feature in coder.features]
    values = cleaned.values[:, positions]
    codes = coder.fit(values, cleaned.weights)
    x, blocks = apply_coding(values, codes)
    return Coded(
        x=x,
        weights=cleaned.weights,
        rows=rows,
        strata=None if design is None or design.strata is None else design.strata[rows],
        units=None if design is None or design.units is None else design.units[rows],
        blocks=blocks,
        positions=positions,
        coder=coder,
        codes=codes,
    )


def coder_of(parameters: TransformParameters, cleaned: Cleaned) -> Coder:
    """Where the config does not say what kind of feature it is, the file may."""
    features = []
    for name in parameters.features or cleaned.group_features:
        own = parameters.variables.get(find(name, parameters.variables) or "", FeatureCoding())
        is_unordered = own.unordered or (name in cleaned.nominal and not own.ordered)
        own = replace(own, unordered=is_unordered, named=own.named or name in cleaned.named)
        filled = min(cleaned.gaps[cleaned.names.index(name)], cleaned.imputed) + int(cleaned.suppressed.sum())
        features.append(Feature(name, cleaned.recipe["levels"][name], own, filled))
    return Coder(parameters.coding, parameters.needs, features)
