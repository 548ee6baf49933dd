"""Free-running correctness of a model on given problems: whole answers, and any partial credit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from dnc_src.errors import InputError
from dnc_src.tasks import Edge, Problem, Task
from dnc_src.tasks.budget import LEARNED

from .episodes import decode, plan, ponder, prompts
from .processor import Processor, StepSupervised

_BATCH_LINKS = {"cpu": 3_000_000, "cuda": 50_000_000}  # link entries in a batch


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
    device, cells = next(model.parameters()).device.type, cells or model.architecture.cells
    batch = _BATCH_LINKS.get(device, _BATCH_LINKS["cpu"]) // cells**2
    batch = int(np.clip(batch // 16 * 16, torch.get_num_threads(), 1024))
    correct, steps = np.zeros(planning.shape, bool), planning.copy()
    credit = np.zeros((*planning.shape, len(task.measures)))
    for first in tqdm(range(0, len(problems), batch), "answering", unit=" batches", delay=5, leave=False):
        some = problems[first : first + batch]
        for answers in _answers(model, task, some, planning[:, first : first + batch], cells, temperature):
            place = answers.place[0], first + answers.place[1]
            correct[place] = answers.ended & np.array(list(map(task.is_correct, some, answers.edges)))
            steps[place], credit[place] = answers.steps, list(map(task.credit, some, answers.edges))
    return Scores(correct, steps, mean_credit(credit))
