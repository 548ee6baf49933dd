"""Shortest Path on other graphs than the paper's: with many more nodes, with long paths, or among bystanders."""

from dataclasses import dataclass

import numpy as np

from dnc_src.tasks import TRAINING_EDGES, Problem
from dnc_src.tasks.shortest_path import LESSONS, Lesson, ShortestPath

OWN_LABELS = 32  # in a crowd, the labels above this are the bystanders'


class SpreadPath(ShortestPath):
    """Half of the last lesson has 8 to 64 nodes, so that their number is no constant to lean on."""

    name, title = "spread_path", "Spread Path"
    lessons = (*LESSONS[:-1], LESSONS[-1]._replace(nodes=(8, 64)))

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        problems = []
        if lesson == self.lessons[-1]:
            for nodes in rng.integers(*lesson.nodes, count // 2, endpoint=True).tolist():
                spread = lesson._replace(nodes=(nodes, nodes), edges=min(TRAINING_EDGES, 2 * nodes))
                problems += super().sample(spread, 1, labels, rng, sampling, unique)
            lesson = LESSONS[-1]
        return problems + super().sample(lesson, count - len(problems), labels, rng, sampling, unique)


class DeepPath(ShortestPath):
    """The nodes stand in a row and no edge spans over three places, so paths lengthen as graphs grow."""

    name, title = "deep_path", "Deep Path"
    lessons = tuple(
        Lesson(nodes, (3, 4), (2, longest), band=3)
        for nodes, longest in [((8, 12), 3), ((10, 18), 5), ((12, 24), 7), ((16, 32), 10)]
    )
    trained_lengths = lessons[-1].path_length

    def sizes(self, labels: int) -> range:
        return range(24, 2 * labels)

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        """The size varies, and the depth does not."""
        return Lesson((edges // 2, edges // 2), (4, 4), (4, 4), edges, band=3)

    def lesson_of_length(self, length: int) -> Lesson:
        """The depth varies, and up to that of training the size does not."""
        nodes = max(32, 3 * length)
        return Lesson((nodes, nodes), (4, 4), (length, length), band=3)


@dataclass(frozen=True)
class Crowded(ShortestPath):
    """A graph of the largest training size. Any further edges join bystanders: nodes that no path from it reaches."""

    bystanders: int | None = None  # by default as many as keep the average degree at 6

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        extra = max(0, lesson.edges - TRAINING_EDGES)
        nodes, own = self.bystanders or max(10, extra // 3), self.lesson_with(TRAINING_EDGES, OWN_LABELS)
        pairs = np.column_stack(np.triu_indices(nodes, 1))

        def crowded(problem: Problem) -> Problem:
            crowd = rng.choice(pairs, min(extra, len(pairs)), replace=False)
            edges = np.concatenate([problem.edges, OWN_LABELS + 1 + rng.permuted(crowd, axis=1)])
            return problem._replace(edges=rng.permutation(edges), nodes=problem.nodes + nodes)

        problems = super().sample(own, count, OWN_LABELS, rng, sampling, unique)
        return list(map(crowded, problems)) if extra else problems
