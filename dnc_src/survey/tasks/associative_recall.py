"""Associative Recall (Graves et al. 2014): shown distinct bytes and then one of them, name the byte after it."""

import numpy as np

from dnc_src.tasks import Edge, Problem

from .base import NIBBLES, Listed, as_tokens, pairs


def any_item(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    return pairs(problem.edges[rng.integers(1, len(problem.edges), 1)])


class AssociativeRecall(Listed):
    alphabet, size_range, has_query, baselines = NIBBLES, range(2, 129), True, {"any item": any_item}

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        items, asked = as_tokens(rng.permutation(NIBBLES**2)[:size]), rng.integers(size - 1)
        return Problem(items, items[asked], items[asked + 1 : asked + 2], size)


ASSOCIATIVE_RECALL = AssociativeRecall("associative_recall", "Associative Recall", (3, 5), (3, 10), (3, 30))
