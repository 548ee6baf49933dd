"""Copy (Graves et al. 2014): repeat a list of random bytes. Planning steps are a delay."""

from collections.abc import Sequence

import numpy as np

from dnc_src.tasks import Edge, Problem

from .base import NIBBLES, NO_QUERY, Listed, as_tokens, pairs, token_share


def first_for_all(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    return pairs(problem.edges[:1]) * len(problem.edges)


class Copy(Listed):
    alphabet, size_range, values = NIBBLES, range(1, 129), NIBBLES**2
    measures, baselines = ("tokens", "bits"), {"the first item throughout": first_for_all}

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        items = as_tokens(rng.integers(self.values, size=size))
        return Problem(items, NO_QUERY, items, size)

    def credit(self, problem: Problem, answer: Sequence[Edge]) -> Sequence[float]:
        """An item that is missing, or a label that is no nibble, has all its bits wrong."""
        halves = zip(np.ravel(answer).tolist(), problem.answer.ravel().tolist(), strict=False)
        right = sum(4 - ((given - 1) ^ (wanted - 1)).bit_count() for given, wanted in halves if given <= NIBBLES)
        return token_share(self, problem, answer), right / (4 * problem.answer.size)


class SymbolCopy(Copy):
    """Of eight symbols."""

    values = 8


COPY = Copy("copy", "Copy", (1, 3), (1, 6), (1, 10), (1, 20))
SHORT_COPY = SymbolCopy("short_copy", "Short copy", (1, 5), (5, 5))
LONG_COPY = SymbolCopy("long_copy", "Long copy", (24, 24))
