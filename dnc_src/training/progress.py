"""How far a run has come, how much work is left, and the bar that shows both."""

import functools
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.models.episodes import episode_lengths, planning_steps
from dnc_src.tasks import Problem, Task, get_task
from dnc_src.tasks.budget import LEARNED, Budget

MAX_TRAINING_STEPS = 100_000  # of planning; the record of one such episode takes over 2 GB
_TYPICAL_LESSON_UPDATES = 150
_STEPS_TO_LEARN_HALTING = 170  # an episode, which is answered many times


@dataclass
class Progress:
    update: int = 0
    lesson: int = 1
    lesson_updates: int = 0
    sequence_steps: int = 0  # over all training episodes: the paper's measure of cost
    seconds: float = 0.0
    skipped: int = 0  # updates dropped for a non-finite loss or gradient
    loss: float = 0.0  # per episode, a moving average
    accuracy: float = 0.0  # free-running, on the current lesson, at the latest check
    best_accuracy: float = 0.0  # of the weights that training can go back to
    retreats: int = 0  # to those weights
    restarts: list[int] = field(default_factory=list)  # the updates at which training started over
    finished: bool = False
    threads: int = field(default_factory=torch.get_num_threads)  # they decide the order of sums
    log: list[dict[str, Any]] = field(default_factory=list)


@functools.lru_cache(maxsize=64)
def _typical_problems(task: Task, lesson: Any, labels: int) -> list[Problem]:
    return task.sample(lesson, 256, labels, np.random.default_rng(0), task.samplings[0], unique=True)


class Workload:
    """The expected sequence steps of a run. Making one tries the budget on every lesson."""

    def __init__(self, settings: Settings) -> None:
        task, budget, rng = get_task(settings.task), Budget.parse(settings.budget), np.random.default_rng(0)
        self.recipe = settings.recipe
        self.steps_per_update, self.longest = [], 0
        for number, lesson in enumerate(task.lessons, 1):
            problems = _typical_problems(task, lesson, settings.architecture.labels)
            planning = self.recipe.ramped(planning_steps(problems, budget, rng), number, len(task.lessons))
            if planning.max() > MAX_TRAINING_STEPS:
                limit = f"training takes at most {MAX_TRAINING_STEPS:,}"
                raise InputError(f"budget {budget.text!r} plans for {planning.max():,} steps, and {limit}")
            lengths = episode_lengths(problems, np.where(planning == LEARNED, _STEPS_TO_LEARN_HALTING, planning))
            self.steps_per_update.append(float(lengths.mean()) * self.recipe.batch)
            self.longest = max(self.longest, int(lengths.max()))

    def steps_left(self, progress: Progress) -> int:
        typical = max(
            min(_TYPICAL_LESSON_UPDATES, (self.recipe.force_after + 1) // 2 or sys.maxsize), self.recipe.check_every
        )
        updates = [typical] * (len(self.steps_per_update) - progress.lesson) + [self.recipe.final_updates]
        updates[0] = max(0, updates[0] - progress.lesson_updates)
        return int(np.dot(updates, self.steps_per_update[progress.lesson - 1 :]))


class Status(NamedTuple):
    """What a trainer reports after each update."""

    steps_done: int
    steps_left: int
    summary: str


class Bar:
    """One line for any number of runs, since notebooks cannot redraw more."""

    def __init__(self, runs: Sequence[Settings]) -> None:
        steps = {kind: Workload(kind).steps_left(Progress()) for kind in {run.any_seed for run in runs}}
        self.statuses = {run: Status(0, steps[run.any_seed], "") for run in runs}
        self.reported: set[Settings] = set()
        self.lock = threading.Lock()
        layout = "training {percentage:3.0f}%|{bar:10}| {remaining} left{postfix}"
        self.bar = tqdm(total=1, bar_format=layout, mininterval=1, miniters=0, smoothing=0.05)

    def show(self, run: Settings, status: Status) -> None:
        if self.bar.disable:  # by TQDM_DISABLE
            return
        with self.lock:
            if run not in self.reported:  # steps from before a resume say nothing about the speed
                self.reported.add(run)
                self.bar.n += status.steps_done
                self.bar.last_print_n += status.steps_done
            self.statuses[run] = status
            done = sum(each.steps_done for each in self.statuses.values())
            self.bar.total = done + sum(each.steps_left for each in self.statuses.values())
            active = {run: each for run, each in self.statuses.items() if each.summary and each.steps_left}
            lines = [f"p={run.budget}: {each.summary}" for run, each in (active or {run: status}).items()]
            self.bar.set_postfix_str("; ".join(lines), refresh=False)
            self.bar.update(done - self.bar.n)

    def close(self) -> None:
        self.bar.close()
