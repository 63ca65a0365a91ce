"""The methods that FFNet is compared with. Each picks `count` frames of a view, numbered from 1."""

from collections.abc import Callable

import numpy as np

from common.boxes import Floats, Ints
from common.similarity import similarities

CHUNK = 500  # frames: spectral clustering and SMRS need a square matrix of them
SMRS_ROUNDS = 100

Picker = Callable[[Floats, int], Ints]  # from features and a count, to indices


def uniform(length: int, count: int, phase: float = 0) -> Ints:
    """Evenly spaced, starting `phase` of a stride in."""
    indices: Ints = ((np.arange(count) + phase) * length / count).astype(int)
    return np.unique(indices) + 1


def random_strides(length: int, count: int, rng: np.random.Generator) -> Ints:
    stride = max(round(length / count), 1)
    frames = 1 + np.cumsum([0, *rng.integers(1, 2 * stride, 3 * count)])
    picked: Ints = frames[frames <= length]
    return picked


def online_kmeans(features: Floats, count: int) -> Ints:
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.metrics import pairwise_distances_argmin

    model = MiniBatchKMeans(count, n_init=1, reassignment_ratio=0, random_state=0)
    # The first batch seeds the centres, so it needs several frames for each.
    for batch in np.array_split(features, max(len(features) // (3 * count), 1)):
        model.partial_fit(batch)
    nearest: Ints = np.unique(pairwise_distances_argmin(model.cluster_centers_, features))
    return nearest + 1


def spectral_clustering(features: Floats, count: int) -> Ints:
    from sklearn.cluster import SpectralClustering

    def pick(chunk: Floats, clusters: int) -> Ints:
        alike = similarities(chunk, chunk)
        model = SpectralClustering(clusters, affinity="precomputed", n_init=1, random_state=0)
        labels = model.fit_predict(alike)
        centrality = (alike * (labels[:, None] == labels)).sum(1)
        return np.array([np.argmax(centrality * (labels == each)) for each in set(labels)])

    return _by_chunks(pick, features, count)


def smrs(features: Floats, count: int) -> Ints:
    """Sparse modelling representative selection (Elhamifar, Sapiro and Vidal), solved by ADMM."""

    def pick(chunk: Floats, rows: int) -> Ints:
        centred = (chunk - chunk.mean(0)).astype(np.float64)
        gram, size = centred @ centred.T, len(chunk)
        # Over this weight on the rows' norms, one frame alone would represent them all.
        largest = np.linalg.norm(np.diag(gram)[:, None] - gram, axis=1).max()
        gram *= 5 / max(largest, 1e-12)
        penalty = 5.0
        inverse = np.linalg.inv(gram + penalty * (np.eye(size) + 1)).astype(np.float32)
        fixed = (gram + penalty).astype(np.float32)
        sparse, dual = np.zeros_like(inverse), np.zeros_like(inverse)
        sum_dual = np.zeros(size, np.float32)
        for _ in range(SMRS_ROUNDS):
            dense = inverse @ (fixed + penalty * (sparse - dual - sum_dual))
            shifted = dense + dual
            norms = np.linalg.norm(shifted, axis=1, keepdims=True)
            sparse = shifted * np.maximum(1 - 1 / (penalty * norms + 1e-12), 0)
            dual, sum_dual = shifted - sparse, sum_dual + dense.sum(0) - 1
        return np.argsort(-norms.ravel(), kind="stable")[:rows]

    return _by_chunks(pick, features, count)


def _by_chunks(pick: Picker, features: Floats, count: int) -> Ints:
    """Each stretch of the view gets its share of `count`."""
    chunks = np.array_split(np.arange(len(features)), -(-len(features) // CHUNK))
    shares = np.diff(np.linspace(0, count, len(chunks) + 1).round()).astype(int)
    picked = [
        chunk[pick(features[chunk], min(share, len(chunk) - 1))]
        for chunk, share in zip(chunks, shares, strict=True)
        if share
    ]
    return np.unique(np.concatenate(picked)) + 1
