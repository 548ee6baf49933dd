"""Shortest Path as people ask it: on trees, grids and hubs, and with paths from no edge to over sixty."""

from collections.abc import Sequence
from itertools import count, islice

import networkx as nx
import numpy as np

from dnc_src.solving.user_graphs import pose
from dnc_src.tasks import Problem
from dnc_src.tasks.shortest_path import LESSONS, Lesson, ShortestPath

from .shapes import WithShapes, grown_graph


def _shaped_graph(nodes: int, most_edges: int, rng: np.random.Generator) -> nx.Graph:
    """Of two graphs the denser is kept: the more neighbours a node has, the harder they are to tell apart."""
    kind, width = rng.choice(["grid", "hubs", "row"], p=[0.1, 0.15, 0.75]), rng.integers(1, 6)
    if kind == "grid":
        return nx.convert_node_labels_to_integers(nx.grid_2d_graph(nodes // width, width))
    drawn = (grown_graph(nodes, rng, kind == "hubs", reach=int(rng.choice([1, 2, 2, 3, 4, 5]))) for _ in count())
    return max(islice((graph for graph in drawn if graph.size() <= most_edges), 2), key=nx.Graph.size)


class AnyPath(WithShapes, ShortestPath):
    name, title = "any_path", "Any Path"
    lessons: Sequence[Lesson] = (LESSONS[-1]._replace(nodes=(20, 256), path_length=(0, 70)),)
    trained_lengths = lessons[0].path_length
    papers_lesson, papers_share = LESSONS[-1], 0.25
    most_edges = 500  # of a row or hubs
    dense_share = 0.5  # of long, dense rows: only there does a search that lags on some nodes lose its way

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        if self.dense_share and rng.random() < self.dense_share:
            return self.sample(self.lesson_of_length(int(rng.integers(35, 55))), 1, labels, rng, "uniform")[0]
        graph, longest = _shaped_graph(self.most_nodes, self.most_edges, rng), self.lessons[-1].path_length[1]
        end = int(len(graph) * rng.random() ** 4)  # mostly near a row's end, from which paths are long
        distances = nx.single_source_shortest_path_length(graph, end, longest)
        length = int((max(distances.values()) + 1) * rng.beta(0.8, 0.5))  # the longest and the shortest are hardest
        other = rng.choice(sorted(node for node, distance in distances.items() if distance == length))
        return pose(self, graph, tuple(rng.permutation([end, other]).tolist()), labels, rng)[0]


class AnyPathWarmUp(AnyPath):
    """The sparser shapes, at a quarter of the size and a tenth of the cost."""

    name, title = "any_path_warm_up", "Any Path warm-up"
    lessons = (LESSONS[-1]._replace(nodes=(20, 64), path_length=(0, 63)),)
    papers_share, most_edges, dense_share = 0.5, 110, 0
