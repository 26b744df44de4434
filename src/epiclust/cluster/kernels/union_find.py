"""Disjoint sets, held as each node's parent."""

from epiclust.arrays import Ints
from epiclust.compiled import inner


@inner
def find_root(parent: Ints, node: int) -> int:
    """The root above `node`, halving the path to it on the way."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node
