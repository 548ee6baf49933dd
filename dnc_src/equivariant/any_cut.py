"""MinCut as people ask it: with leaves, bridges, barbells, and many cuts that tie."""

import networkx as nx
import numpy as np

from dnc_src.tasks import Problem
from dnc_src.tasks.mincut import LESSONS, Lesson, MinCut, minimum_cut_weight

from .shapes import WithShapes, grown_graph

_NODES, _MOST_EDGES, _LARGEST_CUT = 32, 90, 8
_HUB_SHARE = 0.2  # of clusters, in which one node joins all


def _cluster(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """An adjacency matrix: of a grown graph, of rings laid over each other, or of a random graph."""
    kind, adjacent = rng.choice(["grown", "rings", "random"]), np.zeros((nodes, nodes), bool)
    if kind == "grown":
        return nx.to_numpy_array(grown_graph(nodes, rng, hubs=rng.random() < 0.5), dtype=bool)
    for ring in (rng.permutation(nodes) for _ in range(rng.integers(1, 4) if kind == "rings" else 1)):
        adjacent[ring, np.roll(ring, 1)] = True
    adjacent |= rng.random((nodes, nodes)) < (kind == "random") * rng.uniform(0, 8) / nodes
    adjacent[0] |= rng.random() < _HUB_SHARE
    return (adjacent | adjacent.T) & ~np.eye(nodes, dtype=bool)


class AnyCut(WithShapes, MinCut):
    name, title = "any_cut", "Any Cut"
    ordered = True  # from the side that is cut off: among cuts that tie, the second label must follow from the first
    lessons = (Lesson((3, _NODES), (1, _LARGEST_CUT), _NODES - 1, (2, _MOST_EDGES)),)
    trained_lengths = lessons[0].cut_size
    papers_lesson, papers_share = LESSONS[-1], 0.25

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        """One to five clusters, thinly joined. The answer cuts off one of them or one node, whichever is least."""
        while True:
            sizes = rng.integers(3, _NODES // (clusters := rng.choice([1, 1, 1, 2, 2, 3, 4, 5])) + 1, clusters)
            owner, adjacent = np.arange(clusters).repeat(sizes), np.zeros((sum(sizes),) * 2, bool)
            for cluster, size in enumerate(sizes):
                adjacent[np.ix_(owner == cluster, owner == cluster)] = _cluster(size, rng)
                for _ in range(rng.choice([1, 1, 2, 3]) * (cluster > 0)):
                    a, b = (rng.choice(np.flatnonzero(ends)) for ends in (owner == cluster, owner < cluster))
                    adjacent[a, b] = adjacent[b, a] = True
            sides = np.vstack([np.eye(len(owner), dtype=bool), owner == np.arange(clusters)[:, None]])
            least = minimum_cut_weight(adjacent.astype(np.int64))
            best = sides[((sides.astype(int) @ adjacent) * ~sides).sum(1) == least]
            if len(best) and least <= _LARGEST_CUT and adjacent.sum() <= 2 * _MOST_EDGES:
                side, names = rng.choice(best), 1 + rng.permutation(labels)
                edges = rng.permuted(rng.permutation(np.argwhere(np.triu(adjacent))), axis=1)
                cut = rng.permutation(np.argwhere(adjacent & side[:, None] & ~side))
                return Problem(names[edges], np.zeros(2, np.int64), names[cut], len(owner))
