"""The graphs on which cuts are trained, as adjacency matrices. These may name an edge one way only, and have loops."""

import networkx as nx
import numpy as np
from scipy.linalg import block_diag

from .shapes import grown_graph

_KINDS = "grown", "rings", "thin", "random"
_HUB_SHARE = 0.15  # of loose or regular clusters, in which one node joins all
_LARGEST_DENSE = 14  # nodes in a cluster
_GOLDEN_STEPS = 0.618034, 0.754878  # multiples of these spread evenly
_MOST_ALIKE = 10  # clusters
_DEGREES = 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, *range(7, 14)


def _loose(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """A grown graph, a random one, or rings laid over each other. The least cut often parts off one node.

    Rings that visit the nodes in nearly the same order make a long, thin cluster, which only looks easy to cut.
    """
    kind, adjacent = _KINDS[rng.integers(len(_KINDS))], np.zeros((nodes, nodes), bool)
    if kind == "grown":
        return nx.to_numpy_array(grown_graph(nodes, rng, hubs=rng.random() < 0.5), dtype=bool)
    blur = rng.uniform(2, 8) if kind == "thin" else nodes**2
    for _ in range(1 if kind == "random" else rng.integers(1 + (kind == "thin"), 4)):
        ring = np.argsort(np.arange(nodes) + blur * rng.random(nodes))
        adjacent[ring, np.roll(ring, 1)] = True
    if kind == "random":
        adjacent |= rng.random((nodes, nodes)) < rng.uniform(0, 8) / nodes
    adjacent[0] |= rng.random() < _HUB_SHARE
    return adjacent


def _dense(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return rng.random((nodes, nodes)) < rng.uniform(0.3, 0.9)


def sturdy_cluster(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Points in a square, each joined to three or four others. Graphs favour near or popular ones to any degree."""
    places, popularity = rng.random((nodes, 2)), rng.exponential(size=nodes) * rng.uniform(0, 1.5)
    distances = np.linalg.norm(places[:, None] - places, axis=2) * rng.exponential(4)
    appeal = popularity - distances + rng.gumbel(size=(nodes, nodes)) - 1e9 * np.eye(nodes)
    return appeal >= np.sort(appeal)[:, -rng.integers(3, 5), None]


def mixed_clusters(nodes: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One to five of one kind."""
    match rng.choice(["loose", "dense", "sturdy"], p=[0.4, 0.2, 0.4]):
        case "loose":
            draw, count, fewest, most = _loose, int(rng.choice([1, 1, 1, 1, 2, 2, 3, 4, 5])), 3, nodes
        case "dense":
            draw, count, fewest, most = _dense, int(rng.integers(1, 6)), 4, _LARGEST_DENSE
        case _:
            draw, count, fewest, most = sturdy_cluster, int(rng.integers(2, 4)), 6, nodes
    return [draw(size, rng) for size in rng.integers(fewest, min(most, nodes // count) + 1, count)]


def even_cluster(nodes: int, rng: np.random.Generator, longest: float) -> np.ndarray:
    """Points spread over a box that wraps around, each joined to its nearest. Few cycles may be short.

    The box is up to `longest` times as long as wide. In a long one, values even out as slowly as in a larger cluster.
    """
    axes = rng.choice([2, 2, 2, 3])
    jitter = rng.random((nodes, axes)) * rng.random() ** 3 / np.ceil(nodes ** (1 / axes))
    places = (np.outer(np.arange(nodes), [1 / nodes, *_GOLDEN_STEPS][:axes]) + jitter) % 1
    gaps = abs(places[:, None] - places)
    sides = [rng.uniform(1, longest), 1, 1][:axes]
    distances = np.linalg.norm(np.minimum(gaps, 1 - gaps) * sides, axis=2) + longest * np.eye(nodes)
    return distances <= np.sort(distances)[:, rng.choice([3, 3, 4, 5]), None]


def linked(clusters: list[np.ndarray], links: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The graph, with this many edges from each cluster to the one before, and each node's cluster."""
    owner, adjacent = np.arange(len(clusters)).repeat(list(map(len, clusters))), block_diag(*clusters)
    for cluster in np.arange(len(clusters)).repeat(links):
        a, b = (rng.choice(np.flatnonzero(owner == each % len(clusters))) for each in (cluster, cluster - 1))
        adjacent[a, b] = True
    return adjacent, owner


def alike_clusters(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Dense clusters in a row, in a ring, around a hub, or in a row with a long bridge."""
    size, density, spread = rng.integers(3, 13), rng.uniform(0.6, 1.6), rng.choice([0, 0, 2])
    count = rng.integers(2, np.clip(330 // size**2, 2, _MOST_ALIKE) + 1)
    sizes = np.maximum(3, size + rng.integers(-spread, spread + 1, count))
    clusters, way = [rng.random((n, n)) < density for n in sizes], str(rng.choice(["row", "ring", "hub", "bridge"]))
    clusters[1:1] = [np.zeros((1, 1), bool)] * {"hub": 1, "bridge": int(rng.integers(1, 12))}.get(way, 0)
    links = np.full(len(clusters), rng.choice([1, 1, 1, 2]) * (way != "hub"))
    links[0] *= way == "ring"
    adjacent, owner = linked(clusters, links, rng)
    if way == "hub":
        adjacent[sizes[0]] = rng.random(len(owner)) < rng.uniform(0.3, 1.8)
    return adjacent, owner


def regular_cluster(most_nodes: int, most_edges: int, rng: np.random.Generator) -> np.ndarray:
    """Nodes on a circle with nearly equal degrees. Near pairs are joined first, to any degree, and some have a hub."""
    degree = int(rng.choice(_DEGREES))
    nodes = int(rng.integers(degree + 1, min(most_nodes, 2 * most_edges // degree) + 1))
    pairs = np.column_stack(np.triu_indices(nodes, 1))
    gaps = np.minimum(apart := pairs[:, 1] - pairs[:, 0], nodes - apart)
    blurred = gaps + rng.random(len(pairs)) * rng.choice([1, 2, 4, 8, 1000, 1000])
    adjacent, missing = np.eye(nodes, dtype=bool), [degree] * nodes
    for a, b in pairs[blurred.argsort()[: 8 * nodes * degree]].tolist():
        if missing[a] and missing[b]:
            adjacent[a, b], missing[a], missing[b] = True, missing[a] - 1, missing[b] - 1
    for a in np.flatnonzero(missing):
        adjacent[a, rng.permutation(np.flatnonzero(~(adjacent[a] | adjacent[:, a])))[: missing[a]]] = True
    if rng.random() < 0.4:
        adjacent |= rng.random(adjacent.shape) < rng.uniform(0, 0.6) / nodes
    adjacent[0] |= rng.random() < _HUB_SHARE
    return adjacent
