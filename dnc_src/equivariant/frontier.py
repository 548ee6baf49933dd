"""Whether a model's reads spread through a graph as a breadth-first search from the target would."""

import warnings
from collections.abc import Iterable

import networkx as nx
import numpy as np
import pandas as pd

from dnc_src.evaluation import problem_sets
from dnc_src.runs.model import Model
from dnc_src.tasks.tokens import PLAN

_LIT = 0.5  # of the largest weight that the head gives an edge at that step


def reads_by_distance(models: Iterable[Model], length: int, episodes: int, steps: int, cells: int) -> pd.DataFrame:
    """A row for each edge of each episode: its far end's distance from the target, and when it is `lit` in planning."""
    rows = []
    for model in models:
        ((_, problems),) = problem_sets.sampled(model.task, model.network, lengths=length, episodes=episodes)
        name = f"{model.settings.processor.replace('_dnc', ' DNC')}, p = {model.budget}, seed {model.settings.seed}"
        for episode, problem in enumerate(problems):
            graph, (source, target) = nx.Graph(problem.edges.tolist()), problem.query.tolist()
            with warnings.catch_warnings(action="ignore"):  # that the path is longer than in training
                answer = model.solve(
                    graph, source, target, budget=steps, cells=max(cells, model.settings.architecture.cells)
                )
            trace, distance = answer.trace, nx.shortest_path_length(graph, target)
            weights = trace.per_edge(trace.read_weights[trace.tokens[:, 2] == PLAN])  # (steps, heads, edges)
            lit = (weights > _LIT * weights.max(2, keepdims=True)).any(1)
            rows += [
                {"model": name, "episode": episode, "distance": max(distance[a], distance[b]), "lit": when}
                for (a, b), when in zip(answer.shown, lit.T, strict=True)
                if a in distance
            ]
    return pd.DataFrame(rows)


def in_order(edges: pd.DataFrame) -> float:
    """Of the pairs of edges at different distances, the share in which the nearer is lit strictly sooner."""
    first = np.array([np.append(when, True).argmax() for when in edges.lit])
    nearer = np.less.outer(edges.distance.to_numpy(), edges.distance.to_numpy())
    return float(np.less.outer(first, first)[nearer].mean())
