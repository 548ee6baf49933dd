"""A user's networkx graph through a trained network."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from warnings import warn

import networkx as nx
import numpy as np
import torch

from dnc_src.errors import InputError, require_count
from dnc_src.models.architecture import check_memory_settings
from dnc_src.models.episodes import decode, ponder, prompts
from dnc_src.models.processor import Processor
from dnc_src.paths import write_atomically
from dnc_src.tasks import Task
from dnc_src.tasks.budget import Budget

from .tracing import Trace, Tracer
from .user_graphs import NamedEdge, check_nodes, check_query, check_room, pose, simple_graph
lazy from .picture import draw_answer

MAX_TRACED = 20_000_000  # steps times cells
_PICTURES = "png", "svg", "pdf"


def _route(edges: list[NamedEdge]) -> str:
    """Edges that follow on from each other share their node."""
    text, here = "", object()
    for start, end in ([name if name is not None else "(no node)" for name in edge] for edge in edges):
        text += f" - {end}" if start == here else f", {start} - {end}"
        here = end
    return text[2:] or "no edge"


@dataclass(frozen=True)
class Answer:
    """A model's answer in the graph's own node names. It draws itself in Jupyter."""

    edges: list[NamedEdge]  # None stands for a label that names no node
    ended: bool  # whether the model gave the terminator
    correct: bool
    exact: list[NamedEdge]  # one right answer
    trace: Trace = field(repr=False)
    graph: nx.Graph = field(repr=False)
    shown: list[NamedEdge] = field(repr=False)  # the graph's edges, as the model saw them
    query: NamedEdge = field(repr=False)
    title: str = field(repr=False)
    question: str = field(repr=False)

    @property
    def in_words(self) -> str:
        """The answer, whether it is right and, if not, a right one."""
        verdict = "That is right." if self.correct else f"That is wrong: a right answer is {_route(self.exact)}."
        return f"It answers {_route(self.edges)}{', and does not stop' * (not self.ended)}. {verdict}"

    def _picture(self, kind: str) -> bytes:
        flaws = ["it names a label that is no node"] * any(None in edge for edge in self.edges)
        verdict = "; ".join(["right" if self.correct else "wrong", *flaws, *["it does not end"] * (not self.ended)])
        exact, image = [] if self.correct else self.exact, io.BytesIO()
        draw_answer(self.graph, self.query, self.edges, exact, f"{self.title}: {verdict}").savefig(image, format=kind)
        return image.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, str]]:
        return self._picture("png"), {"alt": f"The graph with the model's answer. {self.question} {self.in_words}"}

    def save_plot(self, file: str | os.PathLike[str]) -> None:
        if (kind := Path(file).suffix[1:].lower()) not in _PICTURES:
            raise InputError(f"a plot's file name must end in .{', .'.join(_PICTURES)}, and {file} does not")
        write_atomically(Path(file), self._picture(kind))


@torch.no_grad()
def solve(
    network: Processor,
    task: Task,
    graph: nx.Graph,
    query: NamedEdge,
    cells: int | None,
    temperature: float,
    budget: Budget,
    seed: int,
    title: str,
) -> Answer:
    graph, rng = simple_graph(graph), np.random.default_rng(require_count("seed", seed, 0, 2**32 - 1))
    check_query(task, graph, *query)
    check_nodes(graph, network.most_labels)
    problem, name_of = pose(task, graph, query, max(network.architecture.labels, len(graph)), rng)
    network = network.fitting([problem])
    cells = network.architecture.cells if cells is None else cells
    check_memory_settings(cells, temperature)
    check_room(network, size := graph.number_of_edges(), cells)
    if (planning := budget.steps(size, len(graph), rng)) * cells > MAX_TRACED:
        raise InputError(f"with {cells} cells, solve takes at most {MAX_TRACED // cells:,} steps; use a smaller budget")

    fewest, most = task.trained_lengths
    if not fewest <= len(problem.answer) <= most:
        warn(
            f"the right answer has length {len(problem.answer)}, and training had only {fewest} to {most}", stacklevel=3
        )

    tracer = Tracer(network)
    state = tracer.start(1, cells=cells, temperature=temperature)
    tracer.advance(state, prompts([problem], np.array([max(planning, 0)])))
    if budget.is_learned:
        ponder(tracer, state, [problem])
    (answer,), (ended,) = decode(tracer, state, np.array([max(len(graph), len(problem.answer))]))

    def named(edges: np.ndarray | list[tuple[int, int]]) -> list[NamedEdge]:
        return [(name_of.get(a), name_of.get(b)) for a, b in edges]

    correct = bool(ended) and task.is_correct(problem, answer)
    shown, question = named(problem.edges), task.question.format(*query, title=task.title)
    return Answer(
        named(answer), bool(ended), correct, named(problem.answer), tracer.trace(), graph, shown, query, title, question
    )
