"""Breadth-first search. The answer has a token (step, node) for every node that is reached by each step."""

from collections.abc import Sequence

import numpy as np

from dnc_src.tasks import Edge, Problem

from .algorithm import Algorithm, Steps
from .path_tree import bellman_ford


def everything(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    return [(1, node + 1) for node in range(problem.nodes)]


def _table(tokens: Sequence[Edge] | np.ndarray, nodes: int) -> np.ndarray:
    """(steps, nodes)"""
    steps, named = np.array(tokens, int).reshape(-1, 2).T
    table = np.zeros((steps.max(initial=1), max(nodes, named.max(initial=0))), bool)
    table[steps - 1, named - 1] = True
    return table[:, :nodes]


class Reachability(Algorithm):
    measures, baselines = ("mean_step", "last_step"), {"every node at once": everything}

    def steps(self, weights: np.ndarray, source: int) -> Steps:
        reached, distances, predecessors = bellman_ford(np.where(weights < np.inf, 0, np.inf), source)
        return Steps(reached, distances, np.full_like(predecessors, -1))

    def answer(self, steps: Steps) -> np.ndarray:
        return np.argwhere(steps.reached[1:-1]) + 1

    def credit(self, problem: Problem, answer: Sequence[Edge]) -> Sequence[float]:
        """Shares of nodes: over the steps of the true search, and at each search's own end."""
        given, right = _table(answer, problem.nodes), _table(problem.answer, problem.nodes)
        return (given[np.arange(len(right)).clip(max=len(given) - 1)] == right).mean(), (given[-1] == right[-1]).mean()

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        return min(self.credit(problem, answer)) == 1


REACHABILITY = Reachability("reachability", "Reachability", (20, 20))
