"""The problems that are measured: the same for every model with as many labels, and never seen in training."""

import functools
import itertools
import sys
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from dnc_src.errors import InputError, require_count
from dnc_src.models.architecture import MAX_CELLS, SPARE_CELLS
from dnc_src.models.edits import code_state
from dnc_src.models.processor import Processor
from dnc_src.solving.user_graphs import check_nodes, pose, simple_graph
from dnc_src.tasks import Problem, Task

MAX_EPISODES, MAX_LENGTH, MAX_PAIRED_NODES = 100_000, 50, 200
_MOST_KEPT = 500  # problems in a set that is kept for the next model
_SIZES, _LESSONS, _LENGTHS = 2, 3, 6  # random streams that training never uses

Sizes = int | Iterable[int] | None
ProblemSet = tuple[dict[str, Any], list[Problem]]  # with the columns that describe it


@functools.lru_cache(maxsize=4096)
def _draw(
    task: Task, lesson: Any, episodes: int, labels: int, seeds: tuple[int, ...], sampling: str, code: Any
) -> list[Problem]:
    """`code` is only part of the cache's key."""
    return task.sample(lesson, episodes, labels, np.random.default_rng(seeds), sampling)


def _numbers(name: str, given: Sizes, valid: range) -> list[int]:
    many: Any = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [require_count(name, each, valid[0], valid[-1]) for each in many]


def code_of(task: Task) -> Hashable:
    """For the key of anything that is kept about a task, which a notebook may edit."""
    return code_state(*(sys.modules[kind.__module__] for kind in type(task).__mro__ if issubclass(kind, Task)))


def possible_sizes(task: Task, network: Processor) -> range:
    """The edge counts that a sweep may use."""
    sizes = task.sizes(network.most_labels)
    return range(sizes.start, min(sizes.stop, MAX_CELLS - SPARE_CELLS + 1))


def sampled(
    task: Task,
    network: Processor,
    edges: Sizes = None,
    lesson: int | None = None,
    lengths: Sizes = None,
    sampling: str | None = None,
    episodes: int = 500,
    graph_seed: int = 0,
) -> Iterator[ProblemSet]:
    """A set for each size or length of answer or, without them, for one lesson. Answers need not be unique."""
    episodes, most = require_count("episodes", episodes, 1, MAX_EPISODES), network.most_labels
    if sum(each is not None for each in (edges, lesson, lengths)) > 1:
        raise InputError("give edges, a lesson or lengths, and not two of them")
    if edges is not None:
        sizes = _numbers(f"edges (with {most} labels)", edges, possible_sizes(task, network))
        column, stream, lessons = "edges", _SIZES, [(size, task.lesson_with(size, most)) for size in sizes]
    elif lengths is not None:
        numbers = _numbers("lengths", lengths, range(2, MAX_LENGTH + 1))
        column, stream, lessons = "length", _LENGTHS, [(number, task.lesson_of_length(number)) for number in numbers]
        if (nodes := max((each.nodes[1] for _, each in lessons), default=0)) > most:
            raise InputError(f"a length of {max(numbers)} needs {nodes} nodes, and the model has {most} labels")
    else:
        number = require_count("lesson", len(task.lessons) if lesson is None else lesson, 1, len(task.lessons))
        column, stream, lessons = "lesson", _LESSONS, [(number, task.lessons[number - 1])]
    sampling = sampling or task.samplings[0 if edges is None else -1]
    if sampling not in task.samplings:
        raise InputError(f"{task.title} samples queries as {' or '.join(task.samplings)}, not {sampling!r}")
    draw = _draw if episodes <= _MOST_KEPT else _draw.__wrapped__
    code = code_of(task)
    for number, each in lessons:
        labels = max(network.architecture.labels, each.nodes[1])
        problems = draw(task, each, episodes, labels, (stream, graph_seed, number), sampling, code)
        yield {column: number, "sampling": sampling}, problems


def all_pairs(task: Task, network: Processor, graph: nx.Graph, graph_seed: int) -> Iterator[ProblemSet]:
    """Every connected pair of a user's graph, each with its own labels, edge order and direction. A set a length."""
    if not task.has_query:
        raise InputError(f"{task.title} has no query, so a graph is one problem; use model.solve")
    graph, rng = simple_graph(graph), np.random.default_rng(graph_seed)
    check_nodes(graph, network.most_labels)
    if len(graph) > MAX_PAIRED_NODES:
        raise InputError(f"the graph has {len(graph)} nodes, and all pairs are measured for at most {MAX_PAIRED_NODES}")
    labels = max(network.architecture.labels, len(graph))
    pairs = [(a, b) if rng.random() < 0.5 else (b, a) for a, b in itertools.combinations(graph, 2)]
    problems = [pose(task, graph, pair, labels, rng)[0] for pair in pairs if nx.has_path(graph, *pair)]
    for length, same in itertools.groupby(sorted(problems, key=_length), _length):
        yield {"length": length}, list(same)


def _length(problem: Problem) -> int:
    return len(problem.answer)
