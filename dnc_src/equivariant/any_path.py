"""Shortest Path as people ask it: on trees, grids and hubs, and with paths from no edge to 63."""

import networkx as nx
import numpy as np

from dnc_src.solving.user_graphs import pose
from dnc_src.tasks import Problem
from dnc_src.tasks.shortest_path import LESSONS, ShortestPath

from .shapes import WithShapes, grown_graph

_NODES, _MOST_EDGES = 64, 110


def _shaped_graph(rng: np.random.Generator) -> nx.Graph:
    kind, width = rng.choice(["grid", "hubs", "row"], p=[0.1, 0.15, 0.75]), rng.integers(1, 6)
    if kind == "grid":
        return nx.convert_node_labels_to_integers(nx.grid_2d_graph(_NODES // width, width))
    while True:
        graph = grown_graph(_NODES, rng, kind == "hubs", reach=int(rng.choice([1, 2, 2, 2, 3, 4])))
        if graph.size() <= _MOST_EDGES:
            return graph


class AnyPath(WithShapes, ShortestPath):
    name, title = "any_path", "Any Path"
    lessons = (LESSONS[-1]._replace(nodes=(20, _NODES), path_length=(0, _NODES - 1)),)
    trained_lengths = lessons[0].path_length
    papers_lesson, papers_share = LESSONS[-1], 0.5

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        graph = _shaped_graph(rng)
        distances = nx.shortest_path_length(graph, end := int(len(graph) * rng.random() ** 2))  # often near a row's end
        length = rng.integers(max(distances.values()) + 1)
        other = rng.choice(sorted(node for node, distance in distances.items() if distance == length))
        return pose(self, graph, tuple(rng.permutation([end, other]).tolist()), labels, rng)[0]
