"""Graph tasks that also give each step of a classical algorithm. Their size is the number of nodes."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dnc_src.jit import cached, sampler
from dnc_src.tasks import Problem
from dnc_src.tasks.base import disguise, draw
from dnc_src.tasks.tokens import NUMBERS

from . import families
from .base import Listed


class Steps(NamedTuple):
    """Each is (steps + 1, nodes). The first row is the start, and the last repeats the one before."""

    reached: np.ndarray
    distances: np.ndarray  # 0 where there is none
    predecessors: np.ndarray  # -1 where there is none to learn


@cached
def _weight_matrix(edges: np.ndarray, numbers: np.ndarray, nodes: int) -> np.ndarray:
    weights = np.full((nodes, nodes), np.inf)
    for i in range(len(edges)):
        weights[edges[i, 0] - 1, edges[i, 1] - 1] = weights[edges[i, 1] - 1, edges[i, 0] - 1] = numbers[i, 0]
    return weights


def weight_matrix(problem: Problem) -> np.ndarray:
    """Node i has the label i + 1. Infinite where there is no edge."""
    return _weight_matrix(problem.edges, problem.numbers, problem.nodes)


@sampler
def _pose(rng: np.random.Generator, adjacent: np.ndarray, heaviest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Disguised edges, their weights, and a source that has an edge."""
    edges, names = disguise(rng, adjacent, len(adjacent))
    numbers = np.zeros((len(edges), NUMBERS), np.float32)
    for i in range(len(edges)):
        numbers[i, 0] = draw(rng, 1, heaviest) if heaviest else 0.2 + 0.8 * rng.random()
    joined = names[np.flatnonzero(adjacent.sum(0) + adjacent.sum(1))]
    return edges, numbers, np.full(2, joined[draw(rng, 0, len(joined) - 1)])


@cached
def _tree(predecessors: np.ndarray) -> np.ndarray:
    latest = np.full(predecessors.shape[1], -1)
    for step, node in np.ndindex(predecessors.shape):
        latest[node] = predecessors[step, node] if predecessors[step, node] >= 0 else latest[node]
    nodes = np.flatnonzero(latest >= 0)
    return np.column_stack((latest[nodes], nodes)) + 1


class Algorithm(Listed):
    has_query, ordered, size_range = True, False, range(5, 129)
    one_node_a_step = False

    def __init__(
        self,
        name: str,
        title: str,
        *sizes: tuple[int, int],
        kinds: Sequence[families.Family] = families.ALL,
        heaviest: int = 0,  # weights are whole numbers up to this; without it, they lie between 0.2 and 1
    ) -> None:
        super().__init__(name, title, *sizes)
        self.kinds, self.heaviest = kinds, heaviest

    @abstractmethod
    def steps(self, weights: np.ndarray, source: int) -> Steps: ...

    def answer(self, steps: Steps) -> np.ndarray:
        """Each reached node's latest predecessor, and the node."""
        return _tree(np.ascontiguousarray(steps.predecessors))

    def steps_of(self, problem: Problem) -> Steps:
        return self.steps(weight_matrix(problem), problem.query[0] - 1)

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        kind = self.kinds[int(rng.random() * len(self.kinds))]
        while not (adjacent := kind(size, rng)).any():
            pass
        edges, numbers, query = _pose(rng, adjacent, self.heaviest)
        steps = self.steps(_weight_matrix(edges, numbers, size), query[0] - 1)
        return Problem(edges, query, self.answer(steps), size, numbers)
