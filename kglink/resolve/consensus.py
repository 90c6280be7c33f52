"""A cluster as one record: what most of its members say, without their slips."""

import numpy as np

from kglink.core.arrays import Floats, Ids, Sparse, binary, incidence, scale
from kglink.resolve.partition import best_in_each

AGREED = 0.4  # the share of a cluster's members that must have a term


def membership(cluster: Ids) -> Sparse:
    """Entity by cluster."""
    return incidence(np.arange(len(cluster)), cluster, (len(cluster), int(cluster.max()) + 1))


def consensus(terms: Sparse, cluster: Ids) -> Sparse:
    """Cluster by term. Members without any term have no say."""
    voters = np.bincount(cluster, np.diff(terms.indptr) > 0)
    shares = scale(membership(cluster).T.tocsr() @ terms, rows=1 / np.maximum(voters, 1))
    shares.data *= shares.data >= AGREED
    shares.eliminate_zeros()
    shares.sort_indices()
    return binary(shares)


def representatives(terms: Sparse, agreed: Sparse, weight: Floats, cluster: Ids) -> Ids:
    """Of each cluster, the member that has most of the `agreed` terms and fewest others."""
    return best_in_each(cluster, 2 * (terms.multiply(agreed[cluster]) @ weight) - terms @ weight)


def identical(terms: Sparse) -> Ids:
    """Clusters of the entities that have exactly the same terms."""
    codes = np.random.default_rng(0).integers(2**63, size=terms.shape[1], dtype=np.uint64)
    sums = np.append(np.uint64(0), np.cumsum(codes[terms.indices]))
    cluster: Ids = np.unique(np.diff(sums[terms.indptr]), return_inverse=True)[1]
    return cluster
