"""Whole-answer, free-running correctness of a model on given problems."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from .budget import LEARNED
from .episodes import decode, plan, ponder, prompts
from .processor import Processor
from .tasks import Problem, Task

_BATCH_LINKS = {"cpu": 3_000_000, "cuda": 50_000_000}  # link entries in a batch


class Scores(NamedTuple):
    """An entry for each problem, in a row for each budget if there are several."""

    correct: np.ndarray
    steps: np.ndarray  # of planning


@torch.no_grad()
def score(
    model: Processor,
    task: Task,
    problems: Sequence[Problem],
    planning: np.ndarray,  # (budgets, problems)
    cells: int | None = None,
    temperature: float = 1.0,
) -> Scores:
    """Whether each problem is answered rightly after each number of planning steps.

    Description and planning run once; the state is forked wherever an answer is due.
    """
    model = model.fitting(problems)
    device, count = next(model.parameters()).device.type, cells or model.architecture.cells
    batch = _BATCH_LINKS.get(device, _BATCH_LINKS["cpu"]) // count**2
    batch = int(np.clip(batch // 16 * 16, torch.get_num_threads(), 1024))
    correct, steps = np.zeros(planning.shape, bool), planning.copy()
    for first in range(0, len(problems), batch):
        some, columns = problems[first : first + batch], np.arange(first, min(first + batch, len(problems)))
        # An answer longer than the right one is wrong, however it would go on.
        longest = np.array([len(problem.answer) for problem in some])
        state = model.start(len(some), cells=cells, temperature=temperature)
        planned = np.zeros(len(some), np.int64)
        model.advance(state, prompts(some, planned))
        for stop, rows in enumerate(planning[:, columns].argsort(0), 1):
            due = planning[rows, columns]
            plan(model, state, due.clip(0) - planned)
            planned, branch = due.clip(0), state if stop == len(planning) else model.fork(state)
            if due[0] == LEARNED:  # it sorts first
                steps[rows, columns] = ponder(model, branch, some)
            answers, ended = decode(model, branch, longest)
            correct[rows, columns] = ended & np.array(list(map(task.is_correct, some, answers)))
    return Scores(correct, steps)
