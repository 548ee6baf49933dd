"""Shortest Path as people ask it: on trees, grids and hubs, and with paths from no edge to 63."""

import networkx as nx
import numpy as np

from dnc_src.solving.user_graphs import pose
from dnc_src.tasks import Problem
from dnc_src.tasks.shortest_path import LESSONS, Lesson, ShortestPath

_NODES, _MOST_EDGES = 64, 110


def grown_graph(nodes: int, rng: np.random.Generator, hubs: bool, reach: int = 0) -> nx.Graph:
    """Each node joins up to three earlier ones: of the last `reach` or, for hubs, mostly of the first few."""
    new = np.arange(1, nodes).repeat(rng.integers(1, 4))
    chance, back = rng.random(len(new)), np.minimum(new, reach or rng.integers(1, 6))
    earlier = (new * chance**4).astype(int) if hubs else new - 1 - (chance * back).astype(int)
    return nx.Graph(zip(new.tolist(), earlier.tolist(), strict=True))


def _shaped_graph(rng: np.random.Generator) -> nx.Graph:
    kind, width = rng.choice(["grid", "hubs", "row"], p=[0.1, 0.15, 0.75]), rng.integers(1, 6)
    if kind == "grid":
        return nx.convert_node_labels_to_integers(nx.grid_2d_graph(_NODES // width, width))
    while True:
        graph = grown_graph(_NODES, rng, kind == "hubs", reach=int(rng.choice([1, 2, 2, 2, 3, 4])))
        if graph.size() <= _MOST_EDGES:
            return graph


class AnyPath(ShortestPath):
    """One lesson. Half of its graphs have these shapes, and the rest are of the paper's last lesson."""

    name, title = "any_path", "Any Path"
    lessons = (LESSONS[-1]._replace(nodes=(20, _NODES), path_length=(0, _NODES - 1)),)
    trained_lengths = lessons[0].path_length

    def sample(
        self, lesson: Lesson, count: int, labels: int, rng: np.random.Generator, sampling: str, unique: bool = False
    ) -> list[Problem]:
        if lesson not in self.lessons:
            return super().sample(lesson, count, labels, rng, sampling, unique)
        shaped = [self._shaped_problem(labels, rng) for _ in range(count // 2)]
        return shaped + super().sample(LESSONS[-1], count - len(shaped), labels, rng, sampling, unique)

    def _shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        graph = _shaped_graph(rng)
        distances = nx.shortest_path_length(graph, end := int(len(graph) * rng.random() ** 2))  # often near a row's end
        length = rng.integers(max(distances.values()) + 1)
        other = rng.choice(sorted(node for node, distance in distances.items() if distance == length))
        return pose(self, graph, tuple(rng.permutation([end, other]).tolist()), labels, rng)[0]
