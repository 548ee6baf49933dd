"""Tasks whose answer is a polygon. A point is shown as a random name, with its coordinates as numbers."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from dnc_src.tasks import Edge, Problem

from .base import NO_QUERY, Listed, twice


class Polygon(Listed):
    @abstractmethod
    def corners(self, points: np.ndarray) -> np.ndarray:
        """The right polygon, as places in the list of points."""

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        names, points = rng.permutation(labels)[:size] + 1, 2 * rng.random((size, 2), np.float32) - 1
        return Problem(twice(names), NO_QUERY, twice(names[self.corners(points.astype(float))]), size, points)

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        """The same polygon, from any corner and in either direction."""
        right, given = problem.answer.tolist(), [list(token) for token in answer]
        if len(given) != len(right) or right[0] not in given:
            return False
        given = given[(first := given.index(right[0])) :] + given[:first]
        return right[1:] in (given[1:], given[:0:-1])
