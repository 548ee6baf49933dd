"""Episodes on one graph, side by side under a slider: HTML that needs no kernel and no network."""

import html
import json
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from dnc_src.errors import InputError
from dnc_src.paths import write_atomically
from dnc_src.solving.answer import Answer
from dnc_src.solving.picture import layout, short_name
from dnc_src.tasks.tokens import PHASE_NAMES

MAX_VALUES = 1_000_000  # steps times cells, for each answer


@dataclass(frozen=True, repr=False)
class Viewer:
    markup: str

    def _repr_html_(self) -> str:
        return self.markup

    def save(self, file: str | os.PathLike[str]) -> None:
        head = '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        write_atomically(Path(file), f"{head}<title>A DNC at work</title>{self.markup}".encode())


def _percents(weights: np.ndarray) -> list[Any]:
    return (100 * weights.clip(0, 1)).round().astype(int).tolist()


def _episode(answer: Answer, number_of: dict[Any, int]) -> dict[str, Any]:
    trace = answer.trace
    if not 0 < trace.usage.size <= MAX_VALUES:
        raise InputError(f"the viewer needs a model with a memory, and at most {MAX_VALUES:,} steps times cells")
    return {
        "title": answer.title,
        "words": answer.in_words,
        "shown": [[number_of[a], number_of[b]] for a, b in answer.shown],
        "answer": [[number_of.get(a), number_of.get(b)] for a, b in answer.edges],
        "real": [answer.graph.has_edge(*edge) for edge in answer.edges],
        "query": [number_of[node] for node in answer.query if node is not None],
        "phases": [PHASE_NAMES[phase] for phase in trace.tokens[:, 2]],
        "read": _percents(trace.per_edge(trace.read_weights.max(1))),
        "written": _percents(trace.per_edge(trace.write_weights)),
        "usage": _percents(trace.usage),
    }


def watch(*answers: Answer) -> Viewer:
    """It shows itself in a notebook; `save` writes it as a page."""
    graph = answers[0].graph if answers else None
    if graph is None or not all(nx.utils.graphs_equal(graph, answer.graph) for answer in answers):
        raise InputError("watch needs one or more answers for the same graph")
    place = layout(graph)
    number_of = {node: number for number, node in enumerate(place)}
    data = {
        "question": " ".join(dict.fromkeys(answer.question for answer in answers)),
        "nodes": [{"name": short_name(node), "at": [round(x, 3), round(1 - y, 3)]} for node, (x, y) in place.items()],
        "episodes": [_episode(answer, number_of) for answer in answers],
    }
    style, script = (files(__name__).joinpath(name).read_text("utf-8") for name in ("viewer.css", "viewer.js"))
    attribute = html.escape(json.dumps(data, separators=(",", ":")))
    root = f'<div class="dnc-viewer tex2jax_ignore mathjax_ignore" data-episodes="{attribute}"></div>'
    return Viewer(f"<style>{style}</style>{root}<script>{script}</script>")
