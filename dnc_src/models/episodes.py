"""Problems as episodes (description, query, planning, answer): the training loss and free-running answers."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from dnc_src.errors import InputError
from dnc_src.tasks import Edge, Problem
from dnc_src.tasks.budget import Budget
from dnc_src.tasks.tokens import ANSWER, BLANK, DESCRIBE, END, NUMBERS, PLAN, QUERY, Tokens

from .devices import to_device
from .processor import Halting, NamesInTurn, Processor

_PLANNING_AT_ONCE = 1024  # bounds the size of the token arrays
_SPARE_STEPS = 30


def planning_steps(problems: Sequence[Problem], budget: Budget, rng: Generator) -> np.ndarray:
    steps = partial(budget.steps, rng=rng)
    of_size = steps if budget.is_random else cache(steps)
    return np.array([of_size(len(problem.edges), problem.nodes) for problem in problems])


def episode_lengths(problems: Sequence[Problem], planning: np.ndarray) -> np.ndarray:
    """Steps in all four phases, with one for the terminator."""
    return np.array([len(problem.edges) + 1 + len(problem.answer) + 1 for problem in problems]) + planning


def prompts(problems: Sequence[Problem], planning: np.ndarray) -> Tokens:
    """Everything before the answer phase."""
    lengths = np.array([len(problem.edges) + 1 for problem in problems]) + planning
    values = np.full((len(problems), lengths.max(), 3), (BLANK, BLANK, PLAN))
    for sequence, problem in zip(values, problems, strict=True):
        edges = len(problem.edges)
        sequence[:edges, :2], sequence[:edges, 2] = problem.edges, DESCRIBE
        sequence[edges] = *problem.query, QUERY
    if problems[0].numbers is None:
        return Tokens(values, lengths)
    numbers = np.zeros((*values.shape[:2], NUMBERS), np.float32)
    for sequence, problem in zip(numbers, problems, strict=True):
        sequence[: len(problem.edges)] = problem.numbers
    return Tokens(values, lengths, numbers)


def plan(model: Processor, state: Any, steps: np.ndarray) -> None:
    """Go on planning, for each episode's own number of steps."""
    while (now := np.minimum(steps, _PLANNING_AT_ONCE)).any():
        model.advance(state, Tokens(np.full((len(now), now.max(), 3), (BLANK, BLANK, PLAN)), now))
        steps = steps - now


def ponder(model: Processor, state: Any, problems: Sequence[Problem]) -> np.ndarray:
    """Plan until the model says that it is done, and return each episode's steps. A search needs no more than V."""
    most = np.array([problem.nodes + _SPARE_STEPS for problem in problems])
    steps, running = np.zeros_like(most), np.ones(len(most), bool)
    while running.any():
        plan(model, state, running.astype(np.int64))
        steps += running
        running &= (cast(Halting, model).halting(state) < 0).cpu().numpy() & (steps < most)
    return steps


def answer_step(previous: np.ndarray, running: np.ndarray) -> Tokens:
    """One answer step for the running episodes, each shown its previous edge."""
    return Tokens(np.column_stack([previous, np.full(len(previous), ANSWER)])[:, None], running.astype(np.int64))


def answer_loss(
    model: Processor,
    problems: Sequence[Problem],
    planning: np.ndarray,
    ordered: bool,
    beta: float,
    rng: Generator,
    progressive: bool = False,
) -> Tensor:
    """Cross-entropy of the answers and their terminators, summed over the problems.

    Each step is shown the right previous edge with probability `beta`, else one drawn from the model;
    the targets stay the same. In an unordered answer every remaining edge is right, either way round.
    If `progressive`, the gradient stops at a random planning step, so the model must make progress from any state.
    """
    state = model.start(len(problems), episode_lengths(problems, planning))
    unwatched = rng.integers(planning + 1) if progressive else planning
    model.advance(state, prompts(problems, unwatched))
    if progressive:
        if not hasattr(state, "detach"):
            raise InputError("this processor cannot take a progressive loss; set progressive to 0")
        state.detach()
        plan(model, state, planning - unwatched)
    return answer_losses(model, state, problems, ordered, beta, rng).sum()


def answer_targets(problems: Sequence[Problem], ordered: bool, rng: Generator) -> np.ndarray:
    """(problems, steps, 2): each answer in the order that it is taught, and then terminators."""
    targets = np.full((len(problems), max(len(problem.answer) for problem in problems) + 1, 2), END)
    for target, problem in zip(targets, problems, strict=True):
        target[: len(problem.answer)] = (
            problem.answer if ordered else rng.permuted(rng.permutation(problem.answer), axis=1)
        )
    return targets


def taught_answers(targets: np.ndarray) -> np.ndarray:
    """The tokens of answer steps that are each shown the target before."""
    tokens = np.full((*targets.shape[:2], 3), (BLANK, BLANK, ANSWER))
    tokens[:, 1:, :2] = targets[:, :-1]
    return tokens


def edge_loss(log_chances: Tensor, remaining: Tensor, ordered: bool) -> Tensor:
    """The loss of one answer step (episodes, 2, classes), given the targets from that step on (episodes, steps, 2)."""
    if ordered:
        return -log_chances.gather(2, remaining[:, 0, :, None]).sum((1, 2))
    edges = remaining[..., 0] != END
    allowed = torch.cat([torch.ones_like(edges[:, :1]), edges[:, 1:], edges], 1)
    options = log_chances.gather(2, torch.cat([remaining, remaining.flip(2)], 1).mT).sum(1)
    return -options.masked_fill(~allowed, -torch.inf).logsumexp(1)


def _step_by_step(
    model: Processor, state: Any, targets: np.ndarray, running: np.ndarray, ordered: bool, beta: float, rng: Generator
) -> Tensor:
    """The logits of one answer step after another, where a step may be shown what the model chose before."""
    previous, steps = np.full((len(targets), 2), BLANK), []
    taught = model.advance_taught if ordered and isinstance(model, NamesInTurn) else None
    for target, going in zip(targets.swapaxes(0, 1), running.T, strict=True):
        shown = answer_step(previous, going)
        steps.append(model.advance(state, shown) if taught is None else taught(state, shown, target[:, 0]))
        previous = target.copy()
        if beta < 1:
            drawn = (steps[-1].detach().cpu().numpy() + rng.gumbel(size=steps[-1].shape)).argmax(-1)
            previous[going] = np.where(rng.random((len(drawn), 1)) < beta, previous[going], drawn)
    return torch.cat(steps)


def answer_losses(
    model: Processor, state: Any, problems: Sequence[Problem], ordered: bool, beta: float, rng: Generator
) -> Tensor:
    """Each problem's loss, from a state that has finished planning."""
    targets = answer_targets(problems, ordered, rng)
    steps, lengths = np.arange(targets.shape[1]), np.array([len(problem.answer) + 1 for problem in problems])
    running = steps < lengths[:, None]
    if beta == 1 and model.takes_whole_answers:  # every input is known, and one call is faster
        logits = model.advance(state, Tokens(taught_answers(targets), lengths))
        owners, times = np.nonzero(running)
    else:
        logits = _step_by_step(model, state, targets, running, ordered, beta, rng)
        times, owners = np.nonzero(running.T)
    remaining = targets[owners[:, None], np.minimum(times[:, None] + steps, steps[-1])]
    terms = edge_loss(logits.log_softmax(-1), to_device(remaining, logits), ordered)
    return terms.new_zeros(len(problems)).index_add(0, to_device(owners, terms), terms)


def decode(model: Processor, state: Any, longest: np.ndarray) -> tuple[list[list[Edge]], np.ndarray]:
    """Greedy answers from a state that has finished planning, with no help from the graph.

    Also whether each ended, with the terminator in both halves of the output, within `longest` edges.
    """
    edges: list[list[Edge]] = [[] for _ in longest]
    previous = np.full((len(longest), 2), BLANK)
    running, ended = np.ones(len(longest), bool), np.zeros(len(longest), bool)
    for step in range(longest.max() + 1):
        previous[running] = model.advance(state, answer_step(previous, running)).argmax(-1).cpu().numpy()
        ended |= running & (previous == END).all(1)
        running &= (previous != END).all(1) & (step < longest)
        for i, (a, b) in zip(np.flatnonzero(running), previous[running].tolist(), strict=True):
            edges[i].append((a, b))
        if not running.any():
            break
    return edges, ended
