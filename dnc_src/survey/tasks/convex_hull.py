"""Convex Hull: name the corners of the hull of random points in a square, anticlockwise from the leftmost."""

import numpy as np

from dnc_src.jit import cached
from dnc_src.tasks import Edge, Problem

from .base import numbers_of, pairs
from .points import Polygon


@cached
def _gift_wrap(points: np.ndarray) -> np.ndarray:
    corners = [int(points[:, 0].argmin())]
    while True:
        offsets, best = points - points[corners[-1]], (corners[-1] + 1) % len(points)
        for other in range(len(points)):
            best = other if offsets[best, 0] * offsets[other, 1] < offsets[best, 1] * offsets[other, 0] else best
        if best in corners:
            return np.array(corners)
        corners.append(best)


def four_extremes(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """The leftmost, lowest, rightmost and highest points."""
    points = numbers_of(problem)
    return pairs(problem.edges[list(dict.fromkeys([*points.argmin(0), *points.argmax(0)]))])


class ConvexHull(Polygon):
    size_range, baselines = range(3, 129), {"four extremes": four_extremes}

    def corners(self, points: np.ndarray) -> np.ndarray:
        return _gift_wrap(points)


CONVEX_HULL = ConvexHull("convex_hull", "Convex Hull", (4, 6), (5, 10))
