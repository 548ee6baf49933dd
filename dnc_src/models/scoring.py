"""Free-running correctness of a model on given problems: whole answers, and any partial credit."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from dnc_src.errors import InputError
from dnc_src.tasks import Edge, Problem, Task
from dnc_src.tasks.budget import LEARNED

from .devices import CPU, faster_device
from .episodes import decode, plan, ponder, prompts
from .processor import Processor, StepSupervised

_LINKS_IN_CACHE, _LARGEST_BATCH = 3_000_000, 1024
_COPIES_IN_A_STEP = 10  # of the state, in plain torch
_TRIAL_STEPS = 16
_ANSWERS_KEPT = 4 * _LARGEST_BATCH


class Scores(NamedTuple):
    """With several budgets, each array has a row for each."""

    correct: np.ndarray  # for each problem
    steps: np.ndarray  # of planning, for each problem
    credit: np.ndarray  # from `mean_credit`


class _Answers(NamedTuple):
    place: tuple[np.ndarray, np.ndarray]  # each one's budget and problem
    edges: list[list[Edge]]
    ended: np.ndarray
    steps: np.ndarray


def mean_credit(credit: np.ndarray) -> np.ndarray:
    """From (..., problems, measures) to (..., measures, 2): the mean and its standard error."""
    return np.stack([credit.mean(-2), credit.std(-2) / max(1, credit.shape[-2] - 1) ** 0.5], -1).round(6)


def _answers(
    model: Processor, task: Task, problems: Sequence[Problem], planning: np.ndarray, cells: int, temperature: float
) -> Iterator[_Answers]:
    """Description and planning run once; the state is forked wherever an answer is due."""
    columns = np.arange(len(problems))
    if isinstance(model, StepSupervised):
        if (planning != LEARNED).any() or temperature != 1 or cells != model.architecture.cells:
            raise InputError("a step-supervised model decides its own steps, and has no cells or temperature to set")
        edges, steps = model.execute(problems, task)
        yield from (_Answers((0 * columns + row, columns), edges, columns >= 0, steps) for row in range(len(planning)))
        return
    # An answer longer than the right one is wrong, however it would go on.
    longest = np.array([len(problem.answer) for problem in problems])
    state, planned = model.start(len(problems), cells=cells, temperature=temperature), np.zeros_like(columns)
    model.advance(state, prompts(problems, planned))
    for stop, rows in enumerate(planning.argsort(0), 1):
        due = planning[rows, columns]
        plan(model, state, due.clip(0) - planned)
        planned, branch = due.clip(0), state if stop == len(planning) else model.fork(state)
        steps = ponder(model, branch, problems) if due[0] == LEARNED else due  # it sorts first
        yield _Answers((rows, columns), *decode(model, branch, longest), steps)


def _batch_size(model: Processor, cells: int, device: torch.device) -> int:
    if device.type != "cuda":
        return int(np.clip(_LINKS_IN_CACHE // cells**2 // 16 * 16, torch.get_num_threads(), _LARGEST_BATCH))
    shape = model.architecture
    floats = _COPIES_IN_A_STEP * (cells * (cells + shape.width) + shape.units * shape.labels)
    return int(np.clip(torch.cuda.mem_get_info(device)[0] // 2 // (4 * floats), 1, _LARGEST_BATCH))


def _on_faster_device(model: Processor, episodes: int, cells: int) -> Processor:
    """The model itself, or a copy on the card."""
    if next(model.parameters()).device != CPU or isinstance(model, StepSupervised):
        return model
    episodes = min(1 << episodes.bit_length() - 1, _LARGEST_BATCH)

    def trial(device: torch.device) -> Callable[[], object]:
        there, batch = copy.deepcopy(model).to(device), min(episodes, _batch_size(model, cells, device))

        def work() -> None:
            for _ in range(episodes // batch):
                plan(there, state := there.start(batch, cells=cells), np.full(batch, _TRIAL_STEPS))
                decode(there, state, np.zeros(batch, np.int64))

        return work

    device = faster_device(f"answers {type(model).__name__} {model.architecture} {cells} {episodes}", trial)
    return model if device == CPU else copy.deepcopy(model).to(device)


@torch.no_grad()
def score(
    model: Processor,
    task: Task,
    problems: Sequence[Problem],
    planning: np.ndarray,  # (budgets, problems)
    cells: int | None = None,
    temperature: float = 1.0,
) -> Scores:
    """Whether each problem is answered rightly after each number of planning steps."""
    model = model.fitting(problems)
    cells = cells or model.architecture.cells
    model = _on_faster_device(model, len(problems), cells)
    batch = _batch_size(model, cells, next(model.parameters()).device)
    correct, steps = np.zeros(planning.shape, bool), planning.copy()
    credit = np.zeros((*planning.shape, len(task.measures)))

    @lru_cache(_ANSWERS_KEPT)  # a sweep over budgets gives the same answer many times
    def judged(problem: int, *edges: Edge) -> tuple[bool, Sequence[float]]:
        return task.is_correct(problems[problem], list(edges)), task.credit(problems[problem], list(edges))

    for first in tqdm(range(0, len(problems), batch), "answering", unit=" batches", delay=5, leave=False):
        some = problems[first : first + batch]
        for answers in _answers(model, task, some, planning[:, first : first + batch], cells, temperature):
            place = answers.place[0], first + answers.place[1]
            verdicts = [judged(i, *map(tuple, edges)) for i, edges in enumerate(answers.edges, first)]
            right, credit[place] = zip(*verdicts, strict=True)
            correct[place], steps[place] = answers.ended & np.array(right), answers.steps
    return Scores(correct, steps, mean_credit(credit))
