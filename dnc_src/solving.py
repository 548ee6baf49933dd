"""A user's networkx graph through a trained network, with a step-by-step trace."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self
from warnings import warn

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from .budget import Budget
from .episodes import decode, prompts
from .errors import InputError, require_count
from .model import DNC, check_memory_settings
from .tasks import Problem, Task
from .tokens import BLANK, Tokens
from .unroll import Unroll

NamedEdge = tuple[Hashable, Hashable]


class Trace(NamedTuple):
    tokens: np.ndarray  # (steps, 3): two labels and the phase
    usage: np.ndarray  # (steps, cells)
    write_weights: np.ndarray  # (steps, cells)
    read_weights: np.ndarray  # (steps, heads, cells)


@dataclass(frozen=True)
class Answer:
    edges: list[NamedEdge]  # None stands for a label that names no node
    ended: bool  # whether the model gave the terminator
    correct: bool
    exact: list[NamedEdge]  # one right answer
    trace: Trace = field(repr=False)


class _Recorder:
    """An `Unroll` of one episode that notes the weightings after every step."""

    def __init__(self, state: Unroll) -> None:
        self.state, self.weightings = state, state.weightings
        self.steps: list[tuple[np.ndarray, ...]] = []

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        features = []
        for t in range(tokens.lengths[0]):
            features.append(self.state.advance(rows[:, [t]], Tokens(tokens.values[:, [t]], np.ones(1, np.int64))))
            self.steps.append((tokens.values[0, t], *(each[0].cpu().numpy() for each in self.weightings())))
        return torch.cat(features)

    def fork(self) -> Self:
        raise TypeError("a trace follows one episode")


def _simple_graph(graph: Any) -> nx.Graph:
    """The tasks are on simple unweighted graphs. Say what that leaves out."""
    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    if graph.is_directed():
        raise InputError("the graph is directed and the tasks are not; pass graph.to_undirected()")
    simple = nx.empty_graph(graph.nodes)
    simple.add_edges_from((a, b) for a, b in graph.edges() if a != b)
    if dropped := graph.number_of_edges() - simple.number_of_edges():
        warn(f"{dropped} repeated edges or self-loops are left out", stacklevel=5)
    if any(weight != 1 for *_, weight in graph.edges(data="weight", default=1)):
        warn("edge weights are left out: every edge counts as one", stacklevel=5)
    if not simple.number_of_edges():
        raise InputError("the graph has no edges")
    return simple


def _check_query(task: Task, graph: nx.Graph, source: Hashable, target: Hashable) -> None:
    if not task.has_query:
        if (source, target) != (None, None):
            raise InputError(f"{task.title} takes no source or target")
        return
    if source is None or target is None:
        raise InputError(f"{task.title} needs a source and a target")
    for node in source, target:
        if node not in graph:
            raise InputError(f"the graph has no node {node!r}; its nodes are named like {next(iter(graph))!r}")
    if source == target:
        raise InputError("the source is the target, so the path is empty; choose two nodes")


@torch.no_grad()
def solve(
    network: DNC,
    task: Task,
    graph: nx.Graph,
    source: Hashable,
    target: Hashable,
    cells: int | None,
    temperature: float,
    budget: Budget,
    seed: int,
) -> Answer:
    labels, cells = network.architecture.labels, network.architecture.cells if cells is None else cells
    check_memory_settings(cells, temperature)
    graph = _simple_graph(graph)
    _check_query(task, graph, source, target)
    if len(graph) > labels:
        raise InputError(f"the graph has {len(graph)} nodes and the model {labels} labels; pass a subgraph")
    if (size := graph.number_of_edges()) >= cells:  # trained models also store the query
        raise InputError(f"the graph has {size} edges and the memory {cells} cells; set cells to more than {size}")

    rng = np.random.default_rng(require_count("seed", seed, 0, 2**32 - 1))
    label_of = dict(zip(graph, (1 + rng.permutation(labels)).tolist(), strict=False))
    name_of = {label: name for name, label in label_of.items()}
    labelled = nx.relabel_nodes(graph, label_of)
    query = label_of.get(source, BLANK), label_of.get(target, BLANK)
    exact = task.exact_answer(labelled, query)
    edges = rng.permuted(rng.permutation(np.array(labelled.edges)), axis=1)
    problem = Problem(edges, np.array(query), np.array(exact), len(graph))

    state = _Recorder(network.start(1, cells=cells, temperature=temperature))
    network.advance(state, prompts([problem], np.array([budget.steps(size, len(graph), rng)])))
    (answer,), (ended,) = decode(network, state, np.array([len(graph)]))
    return Answer(
        edges=[(name_of.get(a), name_of.get(b)) for a, b in answer],
        ended=bool(ended),
        correct=bool(ended) and task.is_correct(problem, answer),
        exact=[(name_of[a], name_of[b]) for a, b in exact],
        trace=Trace(*map(np.stack, zip(*state.steps, strict=True))),
    )
