"""Small fixed computations whose results change when the code's behaviour does, and not when its wording does.

They run in double precision, where another CPU or another order of sums moves only digits that are never compared.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.config.recipe import Recipe
from dnc_src.config.registry import new_network
from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.models import memory
from dnc_src.models.architecture import Architecture
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.episodes import answer_loss, answer_step, ponder, prompts
from dnc_src.models.processor import Halting, LearnsBudget, Processor, StepSupervised
from dnc_src.models.scoring import score
from dnc_src.tasks import Edge, Problem, Task
from dnc_src.tasks.shortest_path import LESSONS, ShortestPath
from dnc_src.tasks.tokens import Tokens
from dnc_src.training.trainer import Trainer

SMALL = Architecture(labels=16, cells=6, width=16, heads=2, units=8)


class FixedPaths(ShortestPath):
    """Three questions about one graph, so that a probe of a model depends on no sampler."""

    lessons = LESSONS[:1] * 3

    def sample(self, *arguments: Any, **options: Any) -> list[Problem]:
        edges = np.array([[1, 2], [2, 3], [3, 4], [2, 5], [1, 5], [4, 5], [3, 5]] * 2)  # more than there are cells
        sizes = [(14, 1), (3, 2), (4, 3)]
        return [Problem(edges[:shown], np.array([1, length + 1]), edges[:length], 20) for shown, length in sizes]

    def is_correct(self, problem: Problem, answer: Sequence[Edge]) -> bool:
        return np.array_equal(answer, problem.answer[: len(answer)])


class _Rote(Processor):
    """Names the edges 1-2 and 2-3 and stops, unless it has planned too little. The trainer's probe needs no more."""

    def __init__(self) -> None:
        super().__init__(SMALL)
        self.matrix, self.bias = nn.Parameter(torch.tensor([[1, 0.2], [-0.3, 0.8]])), nn.Parameter(torch.full([6], 0.1))

    def start(self, batch: int, *arguments: Any, **options: Any) -> np.ndarray:
        return np.zeros(batch)

    def advance(self, state: np.ndarray, tokens: Tokens) -> Tensor:
        state += tokens.lengths
        following = torch.tensor([[1, 2], [0, 3], [2, 3], *[[0, 0]] * 3])[tokens.values[tokens.answering][:, 1]]
        sureness = torch.from_numpy(state[tokens.answering.any(1)] - 6.5)[:, None, None]
        return self.matrix @ F.one_hot(following, 6).double() * sureness + self.bias


@contextmanager
def precision(dtype: torch.dtype) -> Iterator[None]:
    previous = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            yield
    finally:
        torch.set_default_dtype(previous)


def _weighted_sum(*tensors: Tensor | None) -> float:
    """One number that every entry moves."""
    entries = torch.cat([each.detach().flatten() for each in tensors if each is not None]).double()
    return float(entries @ torch.arange(len(entries)).double().add(1).sin())


def _drawn(task: Task, lesson: Any, count: int, sampling: str, unique: bool = False) -> list[Problem]:
    return task.sample(lesson, count, task.most_nodes, np.random.default_rng(0), sampling, unique)


def draws(task: Task) -> list[Any]:
    """The problems that training would see."""
    ways = [(way, unique) for way in (*task.samplings, *task.training_samplings) for unique in (False, True)]
    problems = [*_drawn(task, lesson, 8, *way) for lesson in task.lessons for way in ways]
    return [task.ordered, *(np.round(part, 4).tolist() for each in problems for part in each if part is not None)]


def verdicts(task: Task) -> list[Any]:
    """What the checker says of right answers, and of answers that are wrong in one way."""
    results: list[Any] = []
    for problem in _drawn(task, task.lessons[-1], 12, task.samplings[-1]):
        right, shown = ([(a, b) for a, b in edges.tolist()] for edges in (problem.answer, problem.edges))
        answers = [right, right[::-1], [edge[::-1] for edge in right], right[1:], right[:-1], right[:1] * len(right)]
        answers += [[*right[:i], edge, *right[i + 1 :]] for i in {0, len(right) - 1} for edge in shown[:3]]
        detours = [[(a, node), (node, b), *right[2:]] for (a, _), (_, b) in pairwise(right[:2]) for node in range(1, 5)]
        with suppress(Exception):  # it may be another right answer, but a task needs it only for `solve`
            results.append(task.is_correct(problem, task.exact_answer(nx.Graph(shown), tuple(problem.query.tolist()))))
        results += [(task.is_correct(problem, each), *task.credit(problem, each)) for each in answers + detours]
    return [float(value) for result in results for value in np.ravel(result)]


def _with_noisy_weights(processor: str, architecture: Architecture) -> Processor:
    """Start values plus noise, since at the start many gates are shut and would hide an edit behind them."""
    network, rng = new_network(processor, architecture), np.random.default_rng(0)
    if isinstance(network, MemoryNetwork):
        network.backend = "plain"
    for _, weights in sorted(network.named_parameters()):
        weights.data += torch.from_numpy(rng.uniform(-0.5, 0.5, weights.shape)).to(weights)
    return network


def _episodes(network: Processor, task: Task) -> list[Problem]:
    """With numbers, if the model reads them."""
    problems = _drawn(task, task.lessons[0], 2, task.samplings[0])
    if isinstance(task, FixedPaths) and hasattr(network, "from_numbers"):
        return [each._replace(numbers=each.edges.astype(np.float32) / 8) for each in problems]
    return problems


def learning(processor: str, architecture: Architecture, task: Task) -> list[float]:
    """A model's losses and their gradients."""
    network, rng = _with_noisy_weights(processor, architecture), np.random.default_rng(0)
    problems, losses = _episodes(network, task), []
    if not isinstance(network, StepSupervised):
        planning = 5 - 2 * np.arange(len(problems))
        losses += [answer_loss(network, problems, planning, ordered, 0.5, rng) for ordered in (True, False)]
        with suppress(InputError):  # most models take no progressive loss
            losses.append(answer_loss(network, problems, planning, True, 1.0, rng, progressive=True))
    if isinstance(network, LearnsBudget):
        losses.append(network.own_loss(problems[:1], task, rng)[0])
    torch.stack(losses).sum().backward()
    return [
        *map(_weighted_sum, losses),
        _weighted_sum(*(weights.grad for _, weights in sorted(network.named_parameters()))),
    ]


@torch.no_grad()
def answering(processor: str, architecture: Architecture, task: Task) -> list[Any]:
    """A model's outputs at test."""
    network = _with_noisy_weights(processor, architecture)
    network = network.fitting(problems := _episodes(network, task))
    if isinstance(network, StepSupervised):
        answers, steps = network.execute(problems, task)
        return [steps.tolist(), *(np.ravel(each).tolist() for each in answers)]
    sharpened = {"cells": architecture.cells + 1, "temperature": 0.8} if isinstance(network, MemoryNetwork) else {}
    state, running = network.start(len(problems), **sharpened), np.ones(len(problems), bool)  # type: ignore[arg-type]
    network.advance(state, prompts(problems, np.arange(len(problems))))
    pondered = []
    if isinstance(network, Halting):
        pondered = [_weighted_sum(network.halting(state)), ponder(network, state, problems).tolist()]
    shown = np.array([each.edges[0] for each in problems])
    return [
        *pondered,
        _weighted_sum(*(network.advance(state, answer_step(edges, running)) for edges in (0 * shown, shown))),
    ]


def equations() -> list[float]:
    """The memory alone with every gate half open, since a controller can hide an edit to it."""
    raw = torch.from_numpy(np.random.default_rng(0).normal(size=(16, 1, sum(memory.interface_sizes(2, 3)))))
    state, reads = memory.empty_memory(1, 200, 3, 2, raw.requires_grad_()), []
    for step in raw:
        state = memory.memory_step(state, memory.activate(memory.split_interface(step, 2, 3)), 0.8)
        reads.append(state.reads)  # they do not depend on the order of cells that tie
    return [_weighted_sum(*reads), _weighted_sum(*torch.autograd.grad(torch.stack(reads).sum(), raw))]


def scoring() -> list[Any]:
    """How answers are decoded, and judged when they end early, late or in time."""
    task = FixedPaths()
    return [each.tolist() for each in score(_Rote(), task, task.sample(), np.array([[0] * 3, [4] * 3, [2] * 3]))]


def training(optimiser: str) -> list[Any]:
    """A whole run of a few updates: the optimiser, its schedule, the promotions and the log."""
    recipe = Recipe(3, 0.05, 0.1, 0.8, "uniform", 2, 2, 3, 0.5, 4, 8, 0.5, optimiser=optimiser, planning_ramp=1)
    trainer = Trainer(
        Settings("", "n/2 + randint(0, 2)", 0, "", replace(SMALL, labels=5), recipe), FixedPaths(), _Rote()
    )
    while not trainer.progress.finished:
        trainer.update()
        trainer.check()
    return [_weighted_sum(*trainer.network.parameters()), [list(row.values()) for row in trainer.progress.log]]
