"""Shortest paths from a source to every node that it reaches, each given as (predecessor, node)."""

from collections.abc import Sequence

import numpy as np

from dnc_src.jit import cached
from dnc_src.tasks import Edge, Problem

from . import families
from .algorithm import Algorithm, Steps, weight_matrix


@cached
def bellman_ford(weights: np.ndarray, source: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    nodes = len(weights)
    distances, predecessors = np.full((nodes + 1, nodes), np.inf), np.full((nodes + 1, nodes), -1)
    distances[0, source], step = 0, 0
    while not step or (distances[step] != distances[step - 1]).any():
        step += 1
        distances[step], predecessors[step] = distances[step - 1], predecessors[step - 1]
        for a in range(nodes):
            for b in range(nodes):
                if distances[step - 1, a] + weights[a, b] < distances[step, b]:
                    distances[step, b], predecessors[step, b] = distances[step - 1, a] + weights[a, b], a
    reached = distances[: step + 1] < np.inf
    return reached, np.where(reached, distances[: step + 1], 0), predecessors[: step + 1]


def lightest_edges(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """Told which nodes are reached, each one's nearest neighbour."""
    nearest = weight_matrix(problem).argmin(0) + 1
    return [(int(nearest[node - 1]), node) for node in problem.answer[:, 1].tolist()]


class PathTree(Algorithm):
    baselines = {"lightest edge": lightest_edges}  # noqa: RUF012

    def steps(self, weights: np.ndarray, source: int) -> Steps:
        return Steps(*bellman_ford(weights, source))

    def credit(self, problem: Problem, answer: Sequence[Edge]) -> Sequence[float]:
        """The share of nodes whose predecessor lies on a shortest path."""
        weights, (reached, distances, _) = weight_matrix(problem), (each[-1] for each in self.steps_of(problem))
        given = {b - 1: a - 1 for a, b in answer if max(a, b) <= problem.nodes}
        right = sum(reached[a] and abs(distances[a] + weights[a, b] - distances[b]) < 1e-9 for b, a in given.items())
        return (right / len(problem.answer),)

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        return len(answer) == len(problem.answer) and self.credit(problem, answer)[0] == 1


BELLMAN_FORD = PathTree("bellman_ford", "Bellman-Ford", (20, 20))
DIJKSTRA = PathTree("dijkstra", "Dijkstra", (8, 8), kinds=families.SHALLOW, heaviest=8)
