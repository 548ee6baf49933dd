"""The problems that are measured: the same for every model with as many labels, and never seen in training."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from .errors import InputError, require_count
from .tasks import Problem, Task
from .user_graphs import check_nodes, pose, simple_graph

MAX_EPISODES = 100_000
_MOST_KEPT = 2000  # problems in a set that is kept for the next model
_SIZES, _LESSONS = 2, 3  # random streams that training never uses

Sizes = int | Iterable[int] | None
ProblemSet = tuple[dict[str, Any], list[Problem]]  # with the columns that describe it


@functools.lru_cache(maxsize=128)
def _draw(task: Task, lesson: Any, episodes: int, labels: int, seeds: tuple[int, ...], sampling: str) -> list[Problem]:
    return task.sample(lesson, episodes, labels, np.random.default_rng(seeds), sampling)


def sampled(
    task: Task, labels: int, edges: Sizes, lesson: int | None, sampling: str | None, episodes: int, graph_seed: int
) -> Iterator[ProblemSet]:
    """A set for each size or, without sizes, for one lesson. Problems may have several right answers."""
    episodes = require_count("episodes", episodes, 1, MAX_EPISODES)
    if edges is None:
        number = require_count("lesson", len(task.lessons) if lesson is None else lesson, 1, len(task.lessons))
        column, stream, lessons = "lesson", _LESSONS, [(number, task.lessons[number - 1])]
    elif lesson is None:
        given, valid = (
            edges if isinstance(edges, Iterable) and not isinstance(edges, str) else [edges],
            task.sizes(labels),
        )
        sizes = [require_count(f"edges (with {labels} labels)", size, valid[0], valid[-1]) for size in given]
        column, stream, lessons = "edges", _SIZES, [(size, task.lesson_with(size, labels)) for size in sizes]
    else:
        raise InputError("give edges or a lesson, not both")
    sampling = sampling or task.samplings[0 if edges is None else -1]
    if sampling not in task.samplings:
        raise InputError(f"{task.title} samples queries as {' or '.join(task.samplings)}, not {sampling!r}")
    draw = _draw if episodes <= _MOST_KEPT else _draw.__wrapped__
    for number, each in lessons:
        problems = draw(task, each, episodes, labels, (stream, graph_seed, number), sampling)
        yield {column: number, "sampling": sampling}, problems


def all_pairs(task: Task, labels: int, graph: nx.Graph, graph_seed: int) -> Iterator[ProblemSet]:
    """Every connected pair of a user's graph, each with its own labels, edge order and direction. A set a length."""
    if not task.has_query:
        raise InputError(f"{task.title} has no query, so a graph is one problem; use model.solve")
    graph, rng = simple_graph(graph), np.random.default_rng(graph_seed)
    check_nodes(graph, labels)
    pairs = [(a, b) if rng.random() < 0.5 else (b, a) for a, b in itertools.combinations(graph, 2)]
    problems = [pose(task, graph, pair, labels, rng)[0] for pair in pairs if nx.has_path(graph, *pair)]
    for length, same in itertools.groupby(sorted(problems, key=_length), _length):
        yield {"length": length}, list(same)


def _length(problem: Problem) -> int:
    return len(problem.answer)
