"""The edges of a minimum spanning tree, in any order, of the part of a weighted graph that a source reaches."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from dnc_src.jit import cached
from dnc_src.tasks import Edge, Problem

from . import families
from .algorithm import Algorithm, Steps, weight_matrix
from .base import numbers_of, pairs


@cached
def _prim(weights: np.ndarray, source: int) -> tuple[np.ndarray, np.ndarray]:
    nodes = len(weights)
    inside, predecessors = np.zeros((nodes + 1, nodes), np.bool_), np.full((nodes + 1, nodes), -1)
    cost, nearest, new, step = np.full(nodes, np.inf), np.full(nodes, -1), source, 0
    while not step or cost[new] < np.inf:
        inside[step:, new], predecessors[step, new], cost[new] = True, nearest[new], np.inf
        for node in range(nodes):
            if not inside[step, node] and weights[new, node] < cost[node]:
                cost[node], nearest[node] = weights[new, node], new
        new, step = int(cost.argmin()), step + 1
    return inside[: step + 1], predecessors[: step + 1]


def lightest(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """Told the size of the tree, the lightest edges."""
    return pairs(problem.edges[numbers_of(problem)[:, 0].argsort()[: len(problem.answer)]])


class SpanningTree(Algorithm):
    one_node_a_step, baselines = True, {"lightest edges": lightest}

    def steps(self, weights: np.ndarray, source: int) -> Steps:
        inside, predecessors = _prim(weights, source)
        return Steps(inside, np.zeros(inside.shape), predecessors)

    def credit(self, problem: Problem, answer: Sequence[Edge]) -> Sequence[float]:
        """The share of a minimum tree that the answer's edges can make up."""
        weights, inside = weight_matrix(problem), set(problem.answer.ravel().tolist())
        given = [(weights[a - 1, b - 1], False, a, b) for a, b in answer if {a, b} <= inside]
        right = [(weights[a - 1, b - 1], True, a, b) for a, b in problem.answer.tolist()]
        parts = DisjointSet(inside)  # Kruskal's algorithm, with ties going to the answer
        return (sum(parts.merge(a, b) and not reference for _, reference, a, b in sorted(given + right)) / len(right),)

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        return len(answer) == len(problem.answer) and self.credit(problem, answer)[0] == 1


SPANNING_TREE = SpanningTree("spanning_tree", "Spanning tree", (5, 5), (5, 7), kinds=[families.path_with_chords])
PRIM = SpanningTree("prim", "Prim", (20, 20))
PRIM_IN_BYTES = SpanningTree("prim_in_bytes", "Prim", (8, 8), kinds=families.SHALLOW, heaviest=255)
