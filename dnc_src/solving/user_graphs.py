"""A user's networkx graph as a problem: what is checked, what is left out, and how its nodes get labels."""

from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any
from warnings import warn

import networkx as nx
import numpy as np

from dnc_src.errors import InputError
from dnc_src.models.architecture import MAX_CELLS
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.processor import Processor
from dnc_src.tasks import Problem, Task
from dnc_src.tasks.tokens import BLANK

NamedEdge = tuple[Hashable, Hashable]


def simple_graph(graph: Any) -> nx.Graph:
    """The tasks are on simple unweighted graphs. Say what that leaves out."""
    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    if graph.is_directed():
        raise InputError("the graph is directed and the tasks are not; pass graph.to_undirected() or --undirected")
    simple = nx.empty_graph(graph.nodes)
    simple.add_edges_from((a, b) for a, b in graph.edges() if a != b)
    if dropped := graph.number_of_edges() - simple.number_of_edges():
        warn(f"{dropped} repeated edges or self-loops are left out", stacklevel=2)
    if any(weight != 1 for *_, weight in graph.edges(data="weight", default=1)):
        warn("edge weights are left out: every edge counts as one", stacklevel=2)
    if not simple.number_of_edges():
        raise InputError("the graph has no edges")
    return simple


def check_query(task: Task, graph: nx.Graph, source: Hashable, target: Hashable) -> None:
    if not task.has_query:
        if (source, target) != (None, None):
            raise InputError(f"{task.title} takes no source or target")
        return
    if source is None or target is None:
        raise InputError(f"{task.title} needs a source and a target")
    for node in source, target:
        if node not in graph:
            names = {str(name): name for name in graph}
            nearest = names[get_close_matches(str(node), names, n=1, cutoff=0)[0]]
            raise InputError(f"the graph has no node {node!r}; the nearest name is {nearest!r}")
    if source == target and task.trained_lengths[0] > 0:
        raise InputError("the source is the target, and this model was never taught an empty path")


def check_nodes(graph: nx.Graph, labels: int) -> None:
    if len(graph) > labels:
        raise InputError(f"the graph has {len(graph)} nodes and the model {labels} labels; pass a subgraph")


def check_room(network: Processor, edges: int, cells: int) -> None:
    if edges >= cells and isinstance(network, MemoryNetwork):  # trained models also store the query
        remedy = f"set cells to {min(2 * edges, MAX_CELLS)}, say" if edges < MAX_CELLS else "pass a subgraph"
        raise InputError(f"the graph has {edges} edges and the memory {cells} cells; {remedy}")


def pose(
    task: Task, graph: nx.Graph, query: NamedEdge, labels: int, rng: np.random.Generator
) -> tuple[Problem, dict[int, Hashable]]:
    """With random labels, and the edges in random order and direction. Also the node that each label names."""
    label_of = dict(zip(graph, (1 + rng.permutation(labels)).tolist(), strict=False))
    labelled = nx.relabel_nodes(graph, label_of)
    asked = label_of.get(query[0], BLANK), label_of.get(query[1], BLANK)
    edges = rng.permuted(rng.permutation(np.array(labelled.edges)), axis=1)
    exact = np.array(task.exact_answer(labelled, asked), np.int64).reshape(-1, 2)
    return Problem(edges, np.array(asked), exact, len(graph)), {label: name for name, label in label_of.items()}
