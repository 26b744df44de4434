"""The numbers of one analysis: exact, and so for people confidential."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from epiclust.arrays import Floats, Ints
from epiclust.artifacts.cleaned import Cleaned
from epiclust.artifacts.coded import Coded
from epiclust.artifacts.estimated import CONFIDENT, Description, Estimates, Findings, Fitting, RowsBehind
from epiclust.artifacts.fitted import Partition, TrainedMap
from epiclust.errors import InputError
from epiclust.estimate import models, surroundings
from epiclust.estimate.added import added_values
from epiclust.estimate.classes import Responses, classes_of, items_of
from epiclust.estimate.clusters import Members, tabulate
from epiclust.estimate.corrected import corrected_outcomes
from epiclust.estimate.groups import groups_of
from epiclust.estimate.loadings import loadings_of
from epiclust.estimate.profiles import as_clustered, profile, with_differences_of
from epiclust.estimate.replication import UNASSIGNED, replicate
from epiclust.estimate.study import Study
from epiclust.estimate.survival_tables import curves
from epiclust.estimate.variables import Described
from epiclust.evidence.class_fits import ClassTable
from epiclust.evidence.embedding import embed
from epiclust.parameters.estimating import EstimateParameters

if TYPE_CHECKING:
    from epiclust.artifacts.located import Located


def run(
    parameters: EstimateParameters,
    *,
    description: Description,
    coded: Coded,
    partition: Partition,
    primary: Partition | None = None,
    som: TrainedMap | None = None,
    class_table: ClassTable | None = None,
    located: "Located | None" = None,
    assigned: Path | None = None,
    cleaned: Cleaned | None = None,
    original: Estimates | None = None,
    original_cleaned: Cleaned | None = None,
) -> Estimates:
    study, features, flagged = description.study, partition.features, partition.outliers
    described = study.described
    groups, index = groups_of(partition.numbers, primary.numbers - 1 if primary else None)
    if (reference := groups.position(parameters.reference)) is None:
        raise InputError(
            f"`reference` is cluster {parameters.reference}, but there are {partition.numbers.max()}. Change it."
        )
    members = Members(index, partition.distances, flagged)
    # The leaves of a tree of a map are the units that hold rows.
    leaves = np.unique(som.units, return_index=True)[1] if som else np.arange(len(index))
    around = _Surroundings(parameters, study, flagged, located, description.rows)
    main_features = Counter(_phrases(partition.drivers, described, features, described.labels(features))[:, 0])
    responses = None
    if class_table and partition.probabilities is not None:
        items = items_of(coded.codes, described, coded.coder.needs)
        responses = Responses(items=items, weights=coded.weights, probabilities=partition.probabilities)
    points = embed(coded.x, "mixed") if coded.coder.needs == "mixed" else coded.x
    transformed = _transformed(coded, described)
    clusters = tabulate(study, groups, members, features=features, reference=reference, shown=described)
    if transformed:
        scaled = as_clustered(described, transformed)
        theirs = profile(scaled, [variable.name for variable in scaled.variables], study.design, index, groups.keys)
        clusters = replace(clusters, profile=with_differences_of(clusters.profile, theirs))
    corrected = None
    if partition.probabilities is not None and partition.probabilities.shape[1] == len(groups) > 1:
        corrected = corrected_outcomes(
            study, partition.probabilities, groups.keys, features=features, reference=reference
        )
    endpoints = study.tested_endpoints(features) if clusters.survival else []
    findings = Findings(
        fitting=_fitting(partition, coded, som, described),
        clusters=clusters,
        transformed=list(transformed),
        curves=[curves(study, endpoint, index, groups.keys) for endpoint in endpoints],
        corrected=corrected,
        added_value=added_values(study, index, features, transformed, parameters.seed) if len(groups) > 1 else None,
        coded=[models.coded_feature(code, described) for code in coded.codes],
        outlier_features=dict(sorted(main_features.items(), key=lambda item: (-item[1], item[0]))),
        doubtful_outliers=partition.doubtful_outliers,
        unsure=None
        if partition.probabilities is None
        else int((partition.probabilities.max(axis=1) < CONFIDENT).sum()),
        classes=classes_of(class_table, responses, index) if class_table and responses else None,
        bounds=partition.bounds,
        unit_map=_unit_map(som, index, coded.blocks, described.labels(features)) if som else None,
        tree=None if partition.tree is None else models.tree_top(partition.tree, index[leaves]),
        plane=models.plane(points, described, features, index, flagged) if len(coded.blocks) > 1 else None,
        loadings=loadings_of(partition.components, features, described) if partition.components else None,
        layer_distances=around.distances,
        buffer=around.buffer,
    )
    hues = np.array(groups.hues)[index]
    rows = RowsBehind(
        members=members,
        untrained=None if partition.untrained is None else groups_of(partition.untrained, hues),
        reasons=["; ".join(filter(None, row)) for row in _phrases(partition.drivers, described, features, features)],
        transformed=transformed,
        risky=models.risk_flags(coded.codes, described),
        responses=responses,
        tree=partition.tree,
        leaves=None if partition.tree is None else leaves,
        metres=around.metres,
        sides=around.sides,
        components=partition.components,
    )
    replication = None
    if parameters.replicates and assigned and cleaned and original:
        ids = _ids(cleaned)
        written = pd.read_csv(assigned / "assignments.csv", converters={0: str})
        carried = written.iloc[:, 1].set_axis(written.iloc[:, 0].str.removeprefix("'"))
        if not ids.isin(carried.index).any():
            raise InputError(f"The filters of {parameters.replicates} leave none of these rows. Remove `replicates`.")
        earlier = pd.Series(dtype=np.int64)
        if original_cleaned:
            numbers = np.concatenate(original.findings.clusters.groups.numbers)
            earlier = pd.Series(numbers[original.rows.members.index], _ids(original_cleaned))
        replication = replicate(
            study,
            parameters.replicates,
            original.findings.clusters,
            features=original.findings.fitting.features,
            carried=carried.reindex(ids, fill_value=UNASSIGNED).to_numpy(np.int64),
            fresh=partition.numbers,
            earlier=earlier.reindex(ids, fill_value=UNASSIGNED).to_numpy(np.int64),
        )
    return Estimates(findings, rows, replication)


def _ids(cleaned: Cleaned) -> pd.Index:
    """Without a leading apostrophe, which a CSV file adds to an id that looks like a formula."""
    return pd.Index(cleaned.ledger["id"].iloc[cleaned.rows].astype("str").str.removeprefix("'"))


def _transformed(coded: Coded, described: Described) -> dict[str, Floats]:
    """The measurements that were clustered on another scale than their own, on that scale."""
    return {
        code["name"]: coded.x[:, coded.blocks == block][:, 0]
        for block, code in enumerate(coded.codes)
        if code.get("transform", "none") != "none" and described.variable(code["name"]).kind == "number"
    }


def _fitting(partition: Partition, coded: Coded, som: TrainedMap | None, described: Described) -> Fitting:
    options = partition.options.copy()
    is_contiguous = options.pop("neighbours", None) is not None
    return Fitting(
        method=partition.method,
        options=options,
        is_contiguous=is_contiguous,
        features=partition.features,
        coding=coded.coder.coding,
        is_by_location=any(described.variable(name).is_location for name in partition.features),
        som=som.summary if som else None,
        untrained_ari=partition.untrained_ari,
        evidence=partition.evidence,
        choice=partition.choice,
        jaccard=partition.jaccard,
        scores=partition.scores,
        sensitivity=partition.sensitivity,
    )


def _phrases(drivers: Ints, described: Described, features: list[str], names: list[str]) -> np.ndarray:
    """Such as "high lead", in place of the signed positions that `outliers.drivers` gives."""
    is_category = [described.variable(name).kind == "category" for name in features]
    high, low = (
        [f"{'unusual' if unordered else word} {name}" for unordered, name in zip(is_category, names, strict=True)]
        for word in ("high", "low")
    )
    return np.array(["", *high, *low[::-1]], dtype=object)[drivers]


def _unit_map(som: TrainedMap, index: Ints, blocks: Ints, labels: list[str]) -> models.UnitMap:
    groups, widths = np.full(len(som.hits), models.MIXED), np.bincount(blocks)
    groups[som.units] = index
    planes = {labels[block]: som.codebook[:, column] for column, block in enumerate(blocks) if widths[block] == 1}
    return models.UnitMap(som.positions, som.u_matrix, som.hits, groups, planes)


class _Surroundings:
    """Empty unless some outliers have a place."""

    def __init__(
        self, parameters: EstimateParameters, study: Study, flagged: np.ndarray, located: "Located | None", rows: Ints
    ) -> None:
        self.metres: dict[str, Floats] = {}
        self.distances: pd.DataFrame | None = None
        self.sides: Ints | None = None
        self.buffer: surroundings.Buffer | None = None
        if located and (flagged & (places := located.places.take(rows)).placed).any():
            self.metres = {
                name: surroundings.metres_to(places.layers[name], places, flagged) for name in parameters.near
            }
            self.distances = (
                surroundings.layer_distances(self.metres, parameters.near, flagged) if self.metres else None
            )
            self.sides = surroundings.sides_of_buffer(places, flagged, parameters.buffer)
            self.buffer = surroundings.buffer(study, self.sides, parameters.buffer)
