"""What the tasks on graphs of many shapes have in common."""

from abc import abstractmethod
from typing import Any

import networkx as nx
import numpy as np

from dnc_src.tasks import Problem, Task


def grown_graph(nodes: int, rng: np.random.Generator, hubs: bool, reach: int = 0) -> nx.Graph:
    """Each node joins up to three earlier ones: of the last `reach` or, for hubs, mostly of the first few."""
    new = np.arange(1, nodes).repeat(rng.integers(1, 4))
    chance, back = rng.random(len(new)), np.minimum(new, reach or rng.integers(1, 6))
    earlier = (new * chance**4).astype(int) if hubs else new - 1 - (chance * back).astype(int)
    return nx.Graph(zip(new.tolist(), earlier.tolist(), strict=True))


def cut_problem(adjacent: np.ndarray, side: np.ndarray, labels: int, rng: np.random.Generator) -> Problem:
    """A graph in disguise, whose answer is the edges that leave the nodes of `side`."""
    names = 1 + rng.permutation(labels)
    edges = rng.permuted(rng.permutation(np.argwhere(np.triu(adjacent))), axis=1)
    cut = rng.permutation(np.argwhere(adjacent & side[:, None] & ~side))
    return Problem(names[edges], np.zeros(2, np.int64), names[cut], len(adjacent))


class WithShapes(Task):
    """Goes before one of the paper's tasks. Its last lesson mixes problems of its own with some of the paper's."""

    papers_lesson: Any
    papers_share: float

    @abstractmethod
    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem: ...

    def sample(
        self, lesson: Any, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        shaped = []
        if lesson == self.lessons[-1]:
            shaped = [self.shaped_problem(labels, rng) for _ in range(count - int(count * self.papers_share))]
            lesson = self.papers_lesson
        return shaped + super().sample(lesson, count - len(shaped), labels, rng, sampling, unique)  # type: ignore[safe-super]
