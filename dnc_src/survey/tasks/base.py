"""What the survey's tasks share. `n` counts the items shown: points, bytes, moves or edges."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from dnc_src.errors import InputError
from dnc_src.tasks import Edge, Problem, Task
from dnc_src.tasks.tokens import NUMBERS

NO_QUERY = np.zeros(2, np.int64)
NIBBLES = 16


class Lesson(NamedTuple):
    """Inclusive ranges."""

    size: tuple[int, int]
    nodes: tuple[int, int]  # the labels that it needs


class Listed(Task):
    """A task whose problems are drawn one at a time, by size."""

    has_query, ordered = False, True
    measures: tuple[str, ...] = ("tokens",)
    size_range: range
    alphabet = 0  # the labels that any size needs; without one, each item needs its own

    def __init__(self, name: str, title: str, *sizes: tuple[int, int]) -> None:
        self.name, self.title, self.lessons = name, title, [self._lesson(*each) for each in sizes]

    def _lesson(self, fewest: int, most: int) -> Lesson:
        return Lesson((fewest, most), (self.alphabet or fewest, self.alphabet or most))

    @abstractmethod
    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem: ...

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        return [self.draw(size, labels, rng) for size in rng.integers(*lesson.size, count, endpoint=True).tolist()]

    def sizes(self, labels: int) -> range:
        return self.size_range if self.alphabet else range(self.size_range.start, min(self.size_range.stop, labels + 1))

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        return self._lesson(edges, edges)

    def exact_answer(self, graph: nx.Graph, query: tuple[int, int]) -> list[Edge]:
        raise InputError(f"{self.title} draws its own problems and takes no graph; use evaluate")

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        return list(answer) == pairs(problem.answer)

    def credit(self, problem: Problem, answer: Sequence[Edge]) -> Sequence[float]:
        return (token_share(self, problem, answer),)


def pairs(tokens: np.ndarray) -> list[Edge]:
    return [(a, b) for a, b in tokens.tolist()]


def token_share(task: Task, problem: Problem, answer: Sequence[Edge]) -> float:
    """Of the places in the reference answer, those with the same token. Any right answer has them all."""
    same = sum(a == b for a, b in zip(answer, pairs(problem.answer), strict=False))
    return 1.0 if task.is_correct(problem, answer) else same / len(problem.answer)


def twice(names: np.ndarray) -> np.ndarray:
    """A token names one thing by naming it in both halves."""
    return names[:, None].repeat(2, 1)


def as_tokens(values: np.ndarray) -> np.ndarray:
    """Bytes, as their high and low nibbles."""
    return np.stack(np.divmod(values, NIBBLES), -1) + 1


def as_bytes(tokens: np.ndarray) -> np.ndarray:
    return (tokens[..., 0] - 1) * NIBBLES + tokens[..., 1] - 1


def as_numbers(values: np.ndarray) -> np.ndarray:
    """One value for each item."""
    numbers = np.zeros((len(values), NUMBERS), np.float32)
    numbers[:, 0] = values
    return numbers


def numbers_of(problem: Problem) -> np.ndarray:
    assert problem.numbers is not None
    return problem.numbers.astype(float)


def as_shown(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """The baseline that repeats its input."""
    return pairs(problem.edges)
