"""Shortest Path on small graphs, on which a model that learns each label on its own gets somewhere in minutes."""

from collections.abc import Sequence

from dnc_src.tasks import Edge, Problem
from dnc_src.tasks.shortest_path import Lesson, ShortestPath

from .base import token_share


class SmallPaths(ShortestPath):
    name, title, measures = "small_paths", "Small Shortest Path", ("tokens",)
    lessons = Lesson((4, 6), (1, 2), (2, 2)), Lesson((6, 10), (2, 3), (2, 3))  # at most 15 edges
    trained_lengths = lessons[-1].path_length

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        """Average degree 3, until the labels run out."""
        nodes = min(labels, max(6, -(-2 * edges // 3)))
        return self.lessons[-1]._replace(nodes=(nodes, nodes), edges=edges)

    def credit(self, problem: Problem, answer: Sequence[Edge]) -> Sequence[float]:
        return (token_share(self, problem, answer),)


SMALL_PATHS = SmallPaths()
