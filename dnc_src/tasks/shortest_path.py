"""Shortest Path (the paper's Appendix A.1.1 and Table 1).

Shown the edges (3, 7), (5, 7), (5, 2) and the query (3, 5), the model must answer (3, 7), (7, 5) and stop.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx
import numba
import numpy as np

from dnc_src.errors import InputError
from dnc_src.jit import sampler

from .base import Edge, Problem, Task, disguise, draw, neighbours_of

_UNIFORM, _LENGTH_FIRST, _SIDEWAYS = range(3)
_GRAPHS_TRIED = 10  # for a sideways query, before any will do


class Lesson(NamedTuple):
    """Inclusive ranges."""

    nodes: tuple[int, int]
    degree: tuple[int, int]  # on average
    path_length: tuple[int, int]
    edges: int = 0  # if set, it replaces `degree`
    band: int = 0  # if set, the nodes stand in a row and no edge spans more places: paths get long


LESSONS = (
    Lesson((5, 10), (1, 2), (2, 2)),
    Lesson((5, 20), (1, 2), (2, 2)),
    Lesson((10, 20), (1, 2), (2, 2)),
    Lesson((10, 20), (1, 2), (2, 3)),
    Lesson((10, 20), (1, 2), (2, 3)),  # the paper repeats lessons 4 and 7
    Lesson((10, 20), (1, 3), (2, 3)),
    Lesson((10, 20), (2, 3), (2, 4)),
    Lesson((10, 20), (2, 3), (2, 4)),
    Lesson((10, 25), (2, 4), (2, 4)),
    Lesson((10, 25), (2, 4), (2, 5)),
    Lesson((15, 25), (2, 4), (2, 5)),
    Lesson((15, 25), (2, 5), (2, 5)),
    Lesson((20, 25), (2, 5), (2, 5)),
    Lesson((20, 25), (2, 6), (2, 5)),
)


@numba.njit
def _random_graph(rng: np.random.Generator, nodes: int, edges: int, band: int) -> np.ndarray:
    adjacent = np.zeros((nodes, nodes), np.bool_)
    while edges:
        a = draw(rng, 0, nodes - 1)
        b = a + draw(rng, 1, band) if band else draw(rng, 0, nodes - 1)
        if a != b and b < nodes and not adjacent[a, b]:
            adjacent[a, b] = adjacent[b, a] = True
            edges -= 1
    return adjacent


@numba.njit
def _distances(adjacent: np.ndarray) -> np.ndarray:
    """Between all nodes; -1 where there is no path. Relaxing whole rows is faster than a search from each node."""
    nodes = len(adjacent)
    owners, neighbours = np.nonzero(adjacent)
    distance = np.full((nodes, nodes), nodes, np.int16)
    np.fill_diagonal(distance, 0)
    earlier, total = np.int64(-1), distance.sum()
    while total != earlier:
        for node, neighbour in zip(owners, neighbours):  # noqa: B905
            for target in range(nodes):
                distance[node, target] = min(distance[node, target], np.int16(distance[neighbour, target] + 1))
        earlier, total = total, distance.sum()
    return np.where(distance < nodes, distance, np.int16(-1))


@numba.njit
def _with_a_step_sideways(adjacent: np.ndarray, distance: np.ndarray, length: int) -> np.ndarray:
    """The pairs this far apart whose source has a neighbour that is just as far from the target."""
    found = np.zeros_like(adjacent)
    for source, neighbour in zip(*np.nonzero(adjacent)):  # noqa: B905
        for target in range(len(adjacent)):
            found[source, target] |= distance[source, target] == length == distance[neighbour, target]
    return found


@sampler
def _sample(rng: np.random.Generator, lesson: Lesson, count: int, labels: int, way: int, unique: bool) -> Any:
    problems: list[Any] = []
    wanted = tries = 0
    while len(problems) < count:
        nodes = draw(rng, *lesson.nodes)
        size = lesson.edges or draw(rng, nodes * lesson.degree[0] // 2, nodes * lesson.degree[1] // 2)
        adjacent = _random_graph(rng, nodes, min(size, nodes * (nodes - 1) // 2), lesson.band)
        distance = _distances(adjacent)
        shortest, longest = lesson.path_length[0], min(lesson.path_length[1], distance.max())
        if longest < shortest:
            continue
        if way != _UNIFORM:
            shortest = longest = draw(rng, shortest, longest)
        pairs = np.flatnonzero((distance >= shortest) & (distance <= longest))
        if way == _SIDEWAYS:
            wanted, tries = wanted if tries else draw(rng, *lesson.path_length), tries + 1
            harder = np.flatnonzero(_with_a_step_sideways(adjacent, distance, wanted))
            if not len(harder) and tries < _GRAPHS_TRIED:
                continue
            pairs, tries = harder if len(harder) else pairs, 0
        source, target = divmod(pairs[draw(rng, 0, len(pairs) - 1)], nodes)

        path = np.full(distance[source, target] + 1, source)
        for i in range(1, len(path)):
            here = path[i - 1]
            closer = np.flatnonzero(adjacent[here] & (distance[target] == len(path) - 1 - i))
            path[i] = closer[draw(rng, 0, len(closer) - 1)]
            if unique:
                for other in closer:
                    adjacent[here, other] = adjacent[other, here] = other == path[i]
        edges, names = disguise(rng, adjacent, labels)
        answer = np.column_stack((names[path[:-1]], names[path[1:]]))
        problems.append((edges, np.array([names[source], names[target]]), answer, nodes))
    return problems


def _any_of(nodes: set[int], rng: np.random.Generator) -> int:
    return sorted(nodes)[rng.integers(len(nodes))]


def common_neighbour(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """Go through a common neighbour if there is one, else guess a neighbour of each end."""
    neighbours, (source, target) = neighbours_of(problem), problem.query.tolist()
    shared = neighbours[source] & neighbours[target]
    choices = [shared] if shared else [neighbours[source], neighbours[target]]
    return list(pairwise([source, *(_any_of(nodes, rng) for nodes in choices), target]))


def blind_guess(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """Step to a random neighbour of the source, then claim an edge to the target."""
    source, target = problem.query.tolist()
    return list(pairwise([source, _any_of(neighbours_of(problem)[source], rng), target]))


class ShortestPath(Task):
    name, title = "shortest_path", "Shortest Path"
    question = "What is a shortest path from {0} to {1}?"
    lessons: Sequence[Lesson] = LESSONS
    has_query = ordered = True
    trained_lengths = LESSONS[-1].path_length
    samplings, training_samplings = ("uniform", "length_first"), ("sideways",)
    baselines = frozendict({"common neighbour": common_neighbour, "blind guess": blind_guess})

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        way = (*self.samplings, *self.training_samplings).index(sampling)
        return [Problem(*parts) for parts in _sample(rng, lesson, count, labels, way, unique)]

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        """At most the last lesson's 25 nodes, until average degree would pass 6; then as many as labels allow."""
        nodes = min(labels, max(math.ceil(edges / 3), min(edges, 25)))
        return LESSONS[-1]._replace(nodes=(nodes, nodes), edges=edges)

    def lesson_of_length(self, length: int) -> Lesson:
        """Random graphs of average degree 6 have no long paths, so these join only nodes that stand near in a row."""
        nodes = max(4 * length + 4, 5 * length - 16)  # in a shorter row, hardly any pair is this far apart
        return Lesson((nodes, nodes), (6, 6), (length, length), band=5)

    def exact_answer(self, graph: nx.Graph, query: tuple[int, int]) -> list[Edge]:
        if not nx.has_path(graph, *query):
            raise InputError("no path joins the source to the target; choose two nodes of one component")
        return list(pairwise(nx.shortest_path(graph, *query)))

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        if len(answer) != len(problem.answer):
            return False
        here, target = problem.query.tolist()
        edges = set(map(tuple, problem.edges.tolist()))
        for a, b in answer:
            if a != here or not ((a, b) in edges or (b, a) in edges):
                return False
            here = b
        return bool(here == target)
