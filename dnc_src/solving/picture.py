"""An answer drawn on its graph."""

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .user_graphs import NamedEdge

_LONGEST_NAME = 24
_MOST_NAMED, _MOST_DRAWN = 40, 80  # nodes; those of an answer are always both


def layout(graph: nx.Graph) -> dict[Hashable, np.ndarray]:
    """Positions from 0 to 1, the same every time."""
    spread = nx.kamada_kawai_layout(graph) if nx.is_connected(graph) else nx.spring_layout(graph, seed=0)
    points = np.array(list(spread.values()))
    return dict(zip(spread, (points - points.min(0)) / np.ptp(points, axis=0).clip(1e-9), strict=True))


def short_name(node: Hashable) -> str:
    return str(node) if len(str(node)) <= _LONGEST_NAME else f"{str(node)[: _LONGEST_NAME - 1]}…"


def _around(graph: nx.Graph, nodes: set[Hashable]) -> nx.Graph:
    """These nodes, and the nearest others while they fit."""
    nearest = [*layer for layer in nx.bfs_layers(graph, [node for node in graph if node in nodes])]
    kept = set(nearest[: max(len(nodes), _MOST_DRAWN)])
    return graph if len(graph) <= _MOST_DRAWN else nx.Graph(graph.subgraph(node for node in graph if node in kept))


def draw_answer(
    graph: nx.Graph, query: NamedEdge, answer: list[NamedEdge], exact: list[NamedEdge], title: str
) -> Figure:
    involved, whole = {*edge for edge in (query, *answer, *exact)} - {None}, len(graph)
    graph = _around(graph, involved)
    title += f"\nThe {len(graph)} nearest of {whole:,} nodes" * (len(graph) < whole)
    figure, place = Figure(figsize=(7.2, 5.4), dpi=130, layout="constrained"), layout(graph)
    axes = figure.subplots()
    drawable = [edge for edge in answer if None not in edge]
    real = [edge for edge in drawable if graph.has_edge(*edge)]
    layers: list[tuple[Any, dict[str, Any]]] = [
        (graph.edges, {"color": "0.8", "linewidth": 1}),
        (exact, {"color": "#8FD3BE", "linewidth": 8, "label": "a right answer"}),
        (real, {"color": "#0072B2", "linewidth": 3, "label": "the model's answer"}),
        (set(drawable) - set(real), {"color": "#D55E00", "linestyle": "--", "label": "named, but no edge"}),
    ]
    for edges, look in layers:
        if edges:
            axes.add_collection(LineCollection([(place[a], place[b]) for a, b in edges], **look))
    for node, (x, y) in place.items():
        if len(place) > _MOST_NAMED and node not in involved:
            axes.plot(x, y, "o", color="0.7", markersize=3)
            continue
        box = {"boxstyle": "round,pad=0.2", "fc": "#F0E442" if node in query else "white", "ec": "0.6"}
        size = 9 if len(place) < 30 else 7.5
        axes.text(x, y, short_name(node), size=size, ha="center", va="center", bbox=box, parse_math=False)

    axes.set_title(title, loc="left", parse_math=False)
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.05, 1.05))
    axes.set_axis_off()
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
