"""MinCut as people ask it: with leaves, bridges, hubs, and many cuts that tie."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from scipy.linalg import block_diag

from dnc_src.tasks import Problem
from dnc_src.tasks.mincut import LESSONS, Lesson, MinCut, MinCutWarmUp, minimum_cut_weight

from .shapes import WithShapes, cut_problem, grown_graph

_KINDS = "grown", "rings", "thin", "random"
_HUB_SHARE = 0.15  # of loose clusters, in which one node joins all
_LARGEST_DENSE = 14  # nodes in a cluster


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


def _clusters(nodes: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Adjacency matrices, which may name an edge in one direction only."""
    match rng.choice(["loose", "dense", "sturdy"], p=[0.4, 0.2, 0.4]):
        case "loose":
            draw, count, fewest, most = _loose, int(rng.choice([1, 1, 1, 1, 2, 2, 3, 4, 5])), 3, nodes
        case "dense":
            draw, count, fewest, most = _dense, int(rng.integers(1, 6)), 4, _LARGEST_DENSE
        case _:
            draw, count, fewest, most = sturdy_cluster, int(rng.integers(2, 4)), 6, nodes
    return [draw(size, rng) for size in rng.integers(fewest, min(most, nodes // count) + 1, count)]


class AnyCut(WithShapes, MinCut):
    name, title = "any_cut", "Any Cut"
    ordered = True  # from the side that is cut off: among cuts that tie, the second label must follow from the first
    lessons: Sequence[Lesson] = (Lesson((3, 64), (1, 10), 63, (2, 150)),)
    trained_lengths = lessons[-1].cut_size
    papers_lesson, papers_share = LESSONS[-1]._replace(nodes=(20, 64), edges=(1, 150)), 0.25

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        """With up to 2.5% fewer edges, since only one large graph in a hundred has the exact number."""
        return super().lesson_with(edges, labels)._replace(edges=(edges - edges // 40, edges))

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        """One to five clusters, thinly joined."""
        while True:
            clusters = _clusters(self.most_nodes, rng)
            owner, adjacent = np.arange(len(clusters)).repeat(list(map(len, clusters))), block_diag(*clusters)
            for cluster in np.arange(1, len(clusters)).repeat(rng.integers(1, 4, len(clusters) - 1)):
                a, b = (rng.choice(np.flatnonzero(ends)) for ends in (owner == cluster, owner < cluster))
                adjacent[a, b] = True
            if problem := self.cutting_off(adjacent, owner, labels, rng):
                return problem

    def cutting_off(
        self, adjacent: np.ndarray, owner: np.ndarray, labels: int, rng: np.random.Generator
    ) -> Problem | None:
        """If the graph suits the lesson, and a least cut parts off one node or one cluster."""
        _, (_, largest_cut), _, (_, most_edges) = self.lessons[-1]
        adjacent = (adjacent | adjacent.T) & ~np.eye(len(owner), dtype=bool)
        if adjacent.sum() > 2 * most_edges:
            return None
        sides = np.vstack([np.eye(len(owner), dtype=bool), owner == np.unique(owner)[:, None]])
        least = minimum_cut_weight(adjacent.astype(np.int64))
        best = sides[((sides.astype(np.float32) @ adjacent) * ~sides).sum(1) == least]
        return cut_problem(adjacent, rng.choice(best), labels, rng) if len(best) and 0 < least <= largest_cut else None


class AnyCutWarmUp(AnyCut):
    """The first lessons of MinCut's warm-up, and then the same shapes at half the size and a third of the cost."""

    name, title = "any_cut_warm_up", "Any Cut warm-up"
    lessons = (*MinCutWarmUp.lessons[:3], Lesson((3, 32), (1, 10), 31, (2, 75)))
    papers_lesson = LESSONS[-1]
