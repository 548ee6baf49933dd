"""Pictures of one episode: the answer on its graph, and the memory's weightings."""

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..solving import Answer
from ..tokens import PHASE_NAMES
from ..tracing import Trace
from . import frame
from .frame import Plot

_LONGEST_NAME = 24


def layout(graph: nx.Graph) -> dict[Hashable, np.ndarray]:
    """Positions from 0 to 1, the same every time."""
    spread = nx.kamada_kawai_layout(graph) if nx.is_connected(graph) else nx.spring_layout(graph, seed=0)
    points = np.array(list(spread.values()))
    return dict(zip(spread, (points - points.min(0)) / np.ptp(points, axis=0).clip(1e-9), strict=True))


def short_name(node: Hashable) -> str:
    return str(node) if len(str(node)) <= _LONGEST_NAME else f"{str(node)[: _LONGEST_NAME - 1]}…"


def draw_answer(answer: Answer) -> Figure:
    figure, place = Figure(figsize=(7.2, 5.4), dpi=130, layout="constrained"), layout(answer.graph)
    axes = figure.subplots()
    drawable = [edge for edge in answer.edges if None not in edge]
    real = [edge for edge in drawable if answer.graph.has_edge(*edge)]
    layers: list[tuple[Any, dict[str, Any]]] = [
        (answer.graph.edges, {"color": "0.8", "linewidth": 1}),
        ([] if answer.correct else answer.exact, {"color": "#8FD3BE", "linewidth": 8, "label": "a right answer"}),
        (real, {"color": "#0072B2", "linewidth": 3, "label": "the model's answer"}),
        (set(drawable) - set(real), {"color": "#D55E00", "linestyle": "--", "label": "named, but no edge"}),
    ]
    for edges, look in layers:
        if edges:
            axes.add_collection(LineCollection([(place[a], place[b]) for a, b in edges], **look))
    for node, (x, y) in place.items():
        box = {"boxstyle": "round,pad=0.2", "fc": "#F0E442" if node in answer.query else "white", "ec": "0.6"}
        size = 9 if len(place) < 30 else 6.5
        axes.text(x, y, short_name(node), size=size, ha="center", va="center", bbox=box, parse_math=False)

    flaws = ["it names a label that is no node"] * (drawable != answer.edges) + ["it does not end"] * (not answer.ended)
    axes.set_title(f"{answer.title}: {'; '.join(['right' if answer.correct else 'wrong', *flaws])}", loc="left")
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.05, 1.05))
    axes.set_axis_off()
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def weightings(trace: Trace, panels: dict[str, np.ndarray], name: str) -> Plot:
    """Weights per cell (steps, cells) over one episode."""
    figure = Plot(figsize=(7.2, 0.8 + 1.9 * len(panels)), dpi=130, layout="constrained")
    column = figure.subplots(len(panels), sharex=True, squeeze=False)
    # Cells in the order in which they were written; those never written would be blank rows.
    used = np.flatnonzero(trace.write_weights.max(0) >= 0.1 * trace.write_weights.max())
    used = used[trace.write_weights[:, used].argmax(0).argsort(kind="stable")]
    phases, starts, lengths = np.unique(trace.tokens[:, 2], return_index=True, return_counts=True)
    for axes, (title, values) in zip(column[:, 0], panels.items(), strict=True):
        image = axes.imshow(values[:, used].T, aspect="auto", cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        axes.set_ylabel(f"{title}\nof each written cell", size=9)
        axes.locator_params(integer=True)
        for start in starts[1:]:
            axes.axvline(start - 0.5, color="0.3", linewidth=0.7)
    names = np.array(PHASE_NAMES)[phases]
    column[0, 0].secondary_xaxis("top").set_xticks(starts + (lengths - 1) / 2, names, size=9)
    axes.set_xlabel("step")
    figure.colorbar(image, ax=column, aspect=12 * len(panels))
    return frame.finish(figure, axes, name)
