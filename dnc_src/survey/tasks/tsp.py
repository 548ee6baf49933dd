"""TSP: name the points of the shortest tour, anticlockwise from the leftmost."""

import numba
import numpy as np

from dnc_src.jit import cached
from dnc_src.tasks import Edge, Problem

from .base import numbers_of, pairs
from .points import Polygon


@cached
def _distances(points: np.ndarray) -> np.ndarray:
    x, y = points[:, :1], points[:, 1:]
    return np.hypot(x - x.T, y - y.T)


@numba.njit
def _held_karp(distances: np.ndarray) -> np.ndarray:
    """`rest[visited, here]` is the shortest way on through the other points and back to point 0."""
    count = len(distances)
    rest, after = np.full((1 << count, count), np.inf), np.zeros((1 << count, count), np.int64)
    rest[-1] = distances[0]
    for visited in range((1 << count) - 3, 0, -2):
        for there in range(count):
            if not visited >> there & 1:
                for here in range(count):
                    length = distances[here, there] + rest[visited | 1 << there, there]
                    if length < rest[visited, here]:
                        rest[visited, here], after[visited, here] = length, there
    tour, visited = np.zeros(count, np.int64), 1
    for i in range(1, count):
        tour[i] = after[visited, tour[i - 1]]
        visited |= 1 << tour[i]
    return tour


@cached
def _anticlockwise_tour(points: np.ndarray) -> np.ndarray:
    tour, twice_the_area = _held_karp(_distances(points)), 0.0
    for i in range(len(tour)):
        twice_the_area += points[tour[i - 1], 0] * points[tour[i], 1] - points[tour[i - 1], 1] * points[tour[i], 0]
    tour = tour if twice_the_area > 0 else tour[::-1].copy()
    return np.roll(tour, -points[tour, 0].argmin())


def nearest_neighbour(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    distances, tour = _distances(numbers_of(problem)), [int(numbers_of(problem)[:, 0].argmin())]
    while len(tour) < len(distances):
        distances[:, tour[-1]] = np.inf
        tour.append(int(distances[tour[-1]].argmin()))
    return pairs(problem.edges[tour])


class ShortestTour(Polygon):
    size_range, baselines = range(3, 15), {"nearest neighbour": nearest_neighbour}

    def corners(self, points: np.ndarray) -> np.ndarray:
        return _anticlockwise_tour(points)


TSP = ShortestTour("tsp", "TSP", (4, 6), (5, 10))
