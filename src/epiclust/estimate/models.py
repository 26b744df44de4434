"""What a fitted model looks like: its coding, its map, the top of its tree and its rows in a plane."""

from dataclasses import dataclass

import numpy as np

from epiclust.arrays import Floats, Ints
from epiclust.estimate.variables import Described
from epiclust.evidence.embedding import principal_plane, without_gaps
from epiclust.names import code_key
from epiclust.prepare.coding import Code, is_risky

MIXED = -1
_LEAVES = 60
_MOST_POINTS = 6000


@dataclass(frozen=True)
class Risk:
    """A risk flag marks some `categories`, or one `side` of a `cut`, which may be a category's name."""

    categories: list[str]
    side: str | None
    cut: float | str | None
    percent: float


@dataclass(frozen=True)
class CodedFeature:
    """A flag without its `risk` is one whose rule was withheld."""

    name: str
    label: str
    kind: str
    transform: str | None
    weight: float
    risk: Risk | None


@dataclass(frozen=True, kw_only=True)
class SomSummary:
    shape: tuple[int, int]
    grid: str
    rule: str
    quantisation_error: float
    topographic_error: float
    suggested_k: int


@dataclass(frozen=True)
class UnitMap:
    """By unit of a self-organising map. `groups` is MIXED for an empty one, and `planes` are by feature label."""

    positions: Floats
    u_matrix: Floats
    hits: Ints
    groups: Ints
    planes: dict[str, Floats]


@dataclass(frozen=True)
class TreeTop:
    """`lines` (branches × 3 × 2) run from a child up and across to its parent. `sizes` are the leaves', in order."""

    lines: Floats
    groups: list[int]
    sizes: list[int]
    height: float


@dataclass(frozen=True)
class Plane:
    """A sample of the rows, on two features or, if there are `shares` of the variance, on two components."""

    points: Floats
    labels: list[str]
    shares: list[float]
    index: Ints
    flagged: np.ndarray


def coded_feature(code: Code, described: Described) -> CodedFeature:
    variable, risk = described.variable(code["name"]), None
    if code["kind"] == "flag":
        names = {code_key(value): level.name for level in variable.levels for value in level.codes if level.name}
        listed = zip(code.get("values", []), code.get("named", []), strict=True)
        cut = code.get("cut")
        categories = [names.get(code_key(value), name) for value, name in listed]
        risk = Risk(categories, code.get("side"), names.get(code_key(cut), cut), 100 * code["share"])
    kind = code["kind"] if risk else code.get("modelled_as", code["kind"])
    return CodedFeature(code["name"], variable.label, kind, code.get("transform"), code["weight"], risk)


def risk_flags(codes: list[Code], described: Described) -> dict[str, np.ndarray]:
    return {code["name"]: is_risky(described[code["name"]][1], code) for code in codes if code["kind"] == "flag"}


def tree_top(tree: Floats, index: Ints, fewest: int = 1) -> TreeTop:
    """`index` has each leaf's group. No branch is opened if that would show one of fewer than `fewest` leaves."""
    count, children = len(tree) + 1, tree[:, :2].astype(np.int64)
    root, sizes = 2 * count - 2, np.r_[np.ones(count), tree[:, 3]]
    opened, leaves, most = [], {root}, max(_LEAVES, int(index.max()) + 1)
    for node in range(root, count - 1, -1):
        if len(leaves) >= most:
            break
        if node in leaves and sizes[children[node - count]].min() >= fewest:
            opened.append(node)
            leaves = leaves - {node} | set(children[node - count].tolist())
    group = np.r_[index, np.empty(len(tree), dtype=np.int64)]
    for step, (left, right) in enumerate(children.tolist()):
        group[count + step] = group[left] if group[left] == group[right] else MIXED
    order, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if node in leaves:
            order.append(node)
        else:
            waiting += children[node - count].tolist()
    at = {node: (float(place), 0.0) for place, node in enumerate(order)}
    lines, groups = [], []
    for node in reversed(opened):
        height, pair = tree[node - count, 2], children[node - count].tolist()
        at[node] = ((at[pair[0]][0] + at[pair[1]][0]) / 2, height)
        lines += [[at[child], (at[child][0], height), at[node]] for child in pair]
        groups += group[pair].tolist()
    return TreeTop(np.reshape(lines, (-1, 3, 2)), groups, sizes[order].round().astype(int).tolist(), tree[:, 2].max())


def plane(x: Floats, described: Described, features: list[str], index: Ints, flagged: np.ndarray) -> Plane:
    rows = np.random.default_rng(0).permutation(len(x))[:_MOST_POINTS]
    labels, points = Described(described.variables, described.values[rows]).expanded(features)
    if len(labels) == 2:
        return Plane(points, labels, [], index[rows], flagged[rows])
    points, shares = principal_plane(without_gaps(x))
    return Plane(points[rows], [], shares.tolist(), index[rows], flagged[rows])
