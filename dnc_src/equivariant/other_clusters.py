"""MinCut between clusters of shapes that no model is trained on."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.spatial import Delaunay

from dnc_src.tasks import Problem
from dnc_src.tasks.mincut import Lesson, MinCut, minimum_cut_weight

from .shapes import cut_problem


def _mesh(edges: int, rng: np.random.Generator) -> nx.Graph:
    triangles = Delaunay(rng.random((edges // 3 + 3, 2))).simplices
    return nx.Graph(zip(triangles.ravel().tolist(), np.roll(triangles, 1, 1).ravel().tolist(), strict=True))


# From about this many edges, and a random generator. Nearly every node has four edges or more.
SHAPES: dict[str, Callable[[int, np.random.Generator], nx.Graph]] = {
    "small worlds": lambda edges, rng: nx.watts_strogatz_graph(edges // 3, 6, 0.3, rng),
    "hub clusters": lambda edges, rng: nx.barabasi_albert_graph(edges // 4 + 2, 4, rng, nx.complete_graph(5)),
    "tori": lambda edges, rng: nx.grid_2d_graph(side := math.isqrt(edges // 2), edges // 2 // side, periodic=True),
    "regular clusters": lambda edges, rng: nx.random_regular_graph(5, edges // 5 * 2, rng),
    "meshes": _mesh,
}


@dataclass(frozen=True)
class OtherClusters(MinCut):
    """Two or three clusters in a row, each joined to the next by two or three edges."""

    shape: str

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        problems: list[Problem] = []
        while len(problems) < count:
            joins = rng.integers(2, 4, rng.integers(1, 3))
            size = (lesson.edges[1] - joins.sum()) // (len(joins) + 1)
            clusters = [SHAPES[self.shape](int(size), rng) for _ in range(len(joins) + 1)]
            adjacent = nx.to_numpy_array(nx.disjoint_union_all(clusters), dtype=bool)
            owner = np.arange(len(clusters)).repeat(list(map(len, clusters)))
            for left, edges in enumerate(joins):
                a, b = (rng.choice(np.flatnonzero(owner == each), edges, replace=False) for each in (left, left + 1))
                adjacent[a, b] = adjacent[b, a] = True
            if minimum_cut_weight(adjacent.astype(np.int64)) == joins.min():
                problems.append(cut_problem(adjacent, owner <= joins.argmin(), max(labels, len(owner)), rng))
        return problems
