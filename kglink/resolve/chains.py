"""The way from one member of a cluster to another, along its links."""

import numpy as np
import polars as pl
from scipy.sparse.csgraph import dijkstra

from kglink.core.arrays import Ids, incidence
from kglink.core.pairs import Pairs


def paths(links: Pairs, cluster: Ids, starts: Ids, ends: Ids) -> pl.DataFrame:
    """`path` and `entity`: for each start and end in one cluster, the entities from the one to the other, in order."""
    roots = np.unique(cluster, return_index=True)[1][np.unique(cluster[starts])]
    tree = incidence(links.source, links.target, (len(cluster), len(cluster)))
    depth, parent, _ = dijkstra(tree, directed=False, indices=roots, return_predecessors=True, min_only=True)
    path, up, down = np.arange(len(starts)), [], []
    while len(path):  # the deeper end climbs, until the two meet
        climbs = depth[starts] >= depth[ends]
        up.append(np.column_stack([path, starts])[climbs])
        down.append(np.column_stack([path, ends])[~climbs])
        apart = starts != ends
        starts, ends = np.where(climbs, parent[starts], starts)[apart], np.where(climbs, ends, parent[ends])[apart]
        path = path[apart]
    steps = pl.DataFrame(np.concatenate([*up, *down[::-1]]), ["path", "entity"], orient="row")
    return steps.sort("path", maintain_order=True)
