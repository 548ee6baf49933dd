"""MinCut (the paper's Appendix A.1.2 and Table 2).

Shown two triangles joined by the edge (3, 4), and no query, the model must answer (3, 4) or (4, 3) and stop.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import networkx as nx
import numba
import numpy as np

from dnc_src.errors import InputError
from dnc_src.jit import cached, sampler

from .base import TRAINING_EDGES, Edge, Problem, Task, disguise, draw, neighbours_of

_ATTEMPTS = 20_000  # at one graph, before its lesson counts as impossible


class Lesson(NamedTuple):
    """Inclusive ranges."""

    nodes: tuple[int, int]
    cut_size: tuple[int, int]
    max_degree: int  # within a cluster
    edges: tuple[int, int] = (1, TRAINING_EDGES)


LESSONS = (
    Lesson((10, 15), (1, 1), 3),
    Lesson((10, 15), (2, 3), 5),
    Lesson((15, 20), (2, 3), 5),
    Lesson((15, 20), (2, 4), 6),
    Lesson((20, 25), (2, 4), 6),
)


@numba.njit
def _fill_cluster(rng: np.random.Generator, adjacent: np.ndarray, low: int, high: int) -> None:
    """Close to uniform among graphs with degrees from low to high: toggle random edges of a ring lattice."""
    size = len(adjacent)
    for node in range(size):
        for offset in range(1, (low + 1) // 2 + 1):
            adjacent[node, (node + offset) % size] = adjacent[(node + offset) % size, node] = True
    degree = adjacent.sum(1)
    for _ in range(12 * size * size + draw(rng, 0, 1)):
        a, b = divmod(np.uint32(draw(rng, 0, size * size - 1)), np.uint32(size))  # signed division is slower
        change = 1 - 2 * adjacent[a, b]
        if (a != b) & (low <= min(degree[a], degree[b]) + change) & (max(degree[a], degree[b]) + change <= high):
            adjacent[a, b] = adjacent[b, a] = change > 0
            degree[a] += change
            degree[b] += change


@numba.njit
def _join(rng: np.random.Generator, adjacent: np.ndarray, first: int, middle: int, count: int) -> None:
    """Add edges between the nodes first..middle-1 and all later ones."""
    while count > 0:
        a, b = draw(rng, first, middle - 1), draw(rng, middle, len(adjacent) - 1)
        if not adjacent[a, b]:
            adjacent[a, b] = adjacent[b, a] = True
            count -= 1


@cached
def minimum_cut_weight(weights: np.ndarray) -> int:
    """Stoer and Wagner's algorithm. It uses up `weights`."""
    best = weights.sum()
    attachment = np.empty(len(weights), weights.dtype)
    for nodes in range(len(weights), 1, -1):
        attachment[:] = 0
        previous = last = 0
        for _ in range(nodes - 1):
            attachment[last] = -(1 << 40)
            for node in range(nodes):
                attachment[node] += weights[last, node]
            previous, last = last, int(np.argmax(attachment[:nodes]))
        best = min(best, attachment[last])
        for node in range(nodes):  # merge the last two, and fill the gap with the highest node
            weights[previous, node] = weights[node, previous] = weights[previous, node] + weights[last, node]
        for node in range(nodes):
            weights[last, node] = weights[node, last] = weights[nodes - 1, node]
    return int(best)


@numba.njit
def _planted_graph(rng: np.random.Generator, lesson: Lesson, unique: bool) -> tuple[np.ndarray, int]:
    """A graph and the size of its first cluster, or 0 for that size if the draw failed."""
    nodes, cut, clusters = draw(rng, *lesson.nodes), draw(rng, *lesson.cut_size), draw(rng, 2, 3)
    adjacent = np.zeros((nodes, nodes), np.bool_)
    if clusters * (cut + 2) > nodes:
        return adjacent, 0
    ends = np.arange(clusters + 1) * (cut + 2)
    for _ in range(nodes - ends[-1]):
        ends[draw(rng, 1, clusters) :] += 1
    for k in range(clusters):
        _fill_cluster(rng, adjacent[ends[k] : ends[k + 1], ends[k] : ends[k + 1]], cut + 1, lesson.max_degree)
    _join(rng, adjacent, 0, ends[1], cut)
    if clusters == 3:
        fewest = min(adjacent[: ends[1], ends[1] : ends[2]].sum(), adjacent[: ends[1], ends[2] :].sum())
        _join(rng, adjacent, ends[1], ends[2], cut + unique - fewest)
    if not lesson.edges[0] <= adjacent.sum() // 2 <= lesson.edges[1]:
        return adjacent, 0

    # With its edges a little heavier, the planted cut stays the lightest only if no other ties with it.
    weights = adjacent * (cut + 1)
    weights[: ends[1], ends[1] :] += adjacent[: ends[1], ends[1] :] * unique
    weights = np.maximum(weights, weights.T)
    return adjacent, ends[1] * (minimum_cut_weight(weights) == cut * (cut + 1 + unique))


@sampler
def _sample(rng: np.random.Generator, lesson: Lesson, count: int, labels: int, unique: bool) -> Any:
    problems: list[Any] = []
    failures = 0
    while len(problems) < count and failures < _ATTEMPTS:
        adjacent, first_cluster = _planted_graph(rng, lesson, unique)
        failures = 0 if first_cluster else failures + 1
        if first_cluster:
            edges, names = disguise(rng, adjacent, labels)
            inside, outside = np.nonzero(adjacent[:first_cluster, first_cluster:])
            answer = np.column_stack((names[inside], names[first_cluster + outside]))
            problems.append((edges, np.zeros(2, np.int64), answer, len(adjacent)))
    return problems


def no_triangle(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """Every edge that lies in no triangle."""
    neighbours = neighbours_of(problem)
    return [(a, b) for a, b in problem.edges.tolist() if not neighbours[a] & neighbours[b]]


def fewest_cycles(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    """Told the cut's size, the edges in the fewest triangles (counted twice) and squares."""
    neighbours = neighbours_of(problem)

    def cycles(edge: Edge) -> int:
        a, b = edge
        squares = sum(len(neighbours[c] & neighbours[b]) - 1 for c in neighbours[a] - {b})
        return 2 * len(neighbours[a] & neighbours[b]) + squares

    return sorted(((a, b) for a, b in problem.edges.tolist()), key=cycles)[: len(problem.answer)]


class MinCut(Task):
    name, title = "mincut", "MinCut"
    question = "Which fewest edges split the graph in two?"
    lessons: Sequence[Lesson] = LESSONS
    has_query = ordered = False
    baselines = {"fewest cycles": fewest_cycles, "no triangle": no_triangle}  # noqa: RUF012

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        problems = [Problem(*parts) for parts in _sample(rng, lesson, count, labels, unique)]
        if len(problems) < count:
            raise InputError(f"found no MinCut graph for {lesson} in {_ATTEMPTS:,} draws")
        return problems

    def sizes(self, labels: int) -> range:
        return range(16, labels * labels // 12 + 1)  # no graph of the last lesson's kind has 15 edges

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        """Degree stays capped at 6 until the labels run out."""
        degree = 2 * edges / labels
        cap = 6 if degree <= 5.5 else math.ceil(degree + 0.9)  # the mean falls up to this far short of the cap
        most = min(labels, 2 * edges // (cap - 1) + 3)
        return LESSONS[-1]._replace(nodes=(min(most, 2 * edges // cap), most), max_degree=cap, edges=(edges, edges))

    def exact_answer(self, graph: nx.Graph, query: tuple[int, int]) -> list[Edge]:
        if not nx.is_connected(graph):
            raise InputError("the graph is already disconnected, so there is nothing to cut; pass one component")
        return list(nx.minimum_edge_cut(graph))

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        if len(answer) != len(problem.answer):
            return False
        neighbours = neighbours_of(problem)
        for a, b in answer:
            if b not in neighbours.get(a, ()):  # not an edge, or named twice
                return False
            neighbours[a].remove(b)
            neighbours[b].remove(a)
        reached = frontier = {answer[0][0]}
        while frontier:
            frontier = set().union(*(neighbours[node] for node in frontier)) - reached
            reached = reached | frontier
        return len(reached) < len(neighbours)


class MinCutWarmUp(MinCut):
    """MinCut with two easier lessons of ours in place of the paper's first, which teaches no way to find clusters."""

    name, title = "mincut_warm_up", "MinCut warm-up"
    lessons = (Lesson((8, 12), (1, 1), 5), Lesson((10, 14), (1, 2), 5), *LESSONS[1:])
