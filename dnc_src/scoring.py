"""Whole-answer, free-running correctness of a model on given problems."""

from collections.abc import Sequence

import numpy as np
import torch

from .episodes import decode, prompts
from .processor import Processor
from .tasks import Problem, Task
from .tokens import BLANK, PLAN, Tokens

_BATCH_LINKS = {"cpu": 3_000_000, "cuda": 50_000_000}  # link entries in a batch
_PLANNING_AT_ONCE = 1024  # bounds the size of the token arrays


@torch.no_grad()
def score(
    model: Processor,
    task: Task,
    problems: Sequence[Problem],
    planning: np.ndarray,  # (budgets, problems)
    cells: int | None = None,
    temperature: float = 1.0,
) -> np.ndarray:
    """Whether each problem is answered rightly after each number of planning steps.

    Description and planning run once; the state is forked wherever an answer is due.
    """
    device = next(model.parameters()).device.type
    batch = _BATCH_LINKS.get(device, _BATCH_LINKS["cpu"]) // (cells or model.architecture.cells) ** 2
    batch = int(np.clip(batch // 16 * 16, torch.get_num_threads(), 1024))
    correct = np.zeros(planning.shape, bool)
    for first in range(0, len(problems), batch):
        some, columns = problems[first : first + batch], np.arange(first, min(first + batch, len(problems)))
        # An answer longer than the right one is wrong, however it would go on.
        longest = np.array([len(problem.answer) for problem in some])
        state = model.start(len(some), cells=cells, temperature=temperature)
        planned = np.zeros(len(some), np.int64)
        model.advance(state, prompts(some, planned))
        for stop, rows in enumerate(planning[:, columns].argsort(0), 1):
            while (more := np.minimum(planning[rows, columns] - planned, _PLANNING_AT_ONCE)).any():
                model.advance(state, Tokens(np.full((len(some), more.max(), 3), (BLANK, BLANK, PLAN)), more))
                planned += more
            answers, ended = decode(model, state if stop == len(planning) else model.fork(state), longest)
            correct[rows, columns] = ended & np.array(list(map(task.is_correct, some, answers)))
    return correct
