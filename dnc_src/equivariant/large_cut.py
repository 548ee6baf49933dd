"""The last stage of training for cuts: graphs of twice the size, and many small clusters that are all alike."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from dnc_src.tasks import Problem
from dnc_src.tasks.mincut import LESSONS, Lesson

from .any_cut import AnyCut, sturdy_cluster

_GOLDEN_STEPS = 0.618034, 0.754878  # multiples of these spread evenly
_MOST_ALIKE = 10


def _even_cluster(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Points spread over a square or cube that wraps around, each joined to its nearest. Few cycles may be short."""
    axes = rng.choice([2, 2, 3])
    jitter = rng.random((nodes, axes)) * rng.random() ** 2 / np.ceil(nodes ** (1 / axes))
    places = (np.outer(np.arange(nodes), [1 / nodes, *_GOLDEN_STEPS][:axes]) + jitter) % 1
    gaps = abs(places[:, None] - places)
    distances = np.linalg.norm(np.minimum(gaps, 1 - gaps), axis=2) + np.eye(nodes)
    return distances <= np.sort(distances)[:, rng.integers(4, 6), None]


def _linked(clusters: list[np.ndarray], links: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The graph, with this many edges from each cluster to the one before, and each node's cluster."""
    owner, adjacent = np.arange(len(clusters)).repeat(list(map(len, clusters))), block_diag(*clusters)
    for cluster in np.arange(len(clusters)).repeat(links):
        a, b = (rng.choice(np.flatnonzero(owner == each % len(clusters))) for each in (cluster, cluster - 1))
        adjacent[a, b] = True
    return adjacent, owner


def _alike(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Dense clusters in a row, in a ring, around a hub, or in a row with a long bridge."""
    size, density, spread = rng.integers(3, 13), rng.uniform(0.6, 1.6), rng.choice([0, 0, 2])
    count = rng.integers(2, np.clip(330 // size**2, 2, _MOST_ALIKE) + 1)
    sizes = np.maximum(3, size + rng.integers(-spread, spread + 1, count))
    clusters, way = [rng.random((n, n)) < density for n in sizes], rng.choice(["row", "ring", "hub", "bridge"])
    clusters[1:1] = [np.zeros((1, 1), bool)] * {"hub": 1, "bridge": rng.integers(1, 12)}.get(way, 0)
    links = np.full(len(clusters), rng.choice([1, 1, 1, 2]) * (way != "hub"))
    links[0] *= way == "ring"
    adjacent, owner = _linked(clusters, links, rng)
    if way == "hub":
        adjacent[sizes[0]] = rng.random(len(owner)) < rng.uniform(0.3, 1.8)
    return adjacent, owner


class LargeCut(AnyCut):
    name, title = "large_cut", "Large Cut"
    lessons: Sequence[Lesson] = (Lesson((3, 128), (1, 10), 127, (2, 300)),)
    papers_lesson = LESSONS[-1]._replace(nodes=(48, 128), edges=(1, 300))

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        kind = rng.choice(["small", "alike", "even", "sturdy"], p=[0.45, 0.15, 0.1, 0.3])
        if kind == "small":
            return AnyCut().shaped_problem(labels, rng)
        while True:
            if kind == "alike":
                adjacent, owner = _alike(rng)
            else:
                count, draw = rng.integers(2, 4), _even_cluster if kind == "even" else sturdy_cluster
                sizes = rng.integers((most := self.most_nodes // count) // 2, most + 1, count)
                links = np.append(0, rng.choice([1, 2, 2, 3, 3], count - 1))
                adjacent, owner = _linked([draw(size, rng) for size in sizes], links, rng)
            if len(owner) <= self.most_nodes and (problem := self.cutting_off(adjacent, owner, labels, rng)):
                return problem
