"""Shares a GPU among cohorts: as many at once as fit, the rest as room comes free."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from warnings import warn

import numpy as np
import torch

from dnc_src.config.settings import Settings
from dnc_src.models.devices import CPU, card, card_is_faster, seconds_of
from dnc_src.models.tied.stacked import MOST_STEPS
from dnc_src.tasks import get_task
from dnc_src.training.cohort import Cohort, can_join, order_for, stack_for
from dnc_src.training.progress import Workload

from .training import trainer_on, using_threads

_MOST_SEEDS = 12  # in a cohort; several small ones overlap on the card, and compile once
_RUNS_A_CORE = 4  # a run waits for the card most of the time
_SHARE_OF_MEMORY = 0.85
_WORTH_COMPILING = 120  # seconds of training on the cores


def _bytes_a_run(run: Settings) -> int:
    """What the card keeps of one batch for the backward pass, from above."""
    shape = run.architecture
    links = shape.cells**2 * (not shape.has("no links"))
    floats = 2 * links + 4 * shape.cells * (shape.labels + 4 * shape.heads) + 24 * shape.units * shape.labels
    return 4 * floats * run.recipe.batch * min(Workload(run).longest + 16, MOST_STEPS)


def cohorts_of(runs: Sequence[Settings], room: int) -> list[list[Settings]]:
    """The seeds of each budget, in equal groups that fit this many bytes."""
    cohorts = []
    for kind in dict.fromkeys(run.any_seed for run in runs):
        seeds = [run for run in runs if run.any_seed == kind]
        most = max(1, min(_MOST_SEEDS, room // _bytes_a_run(kind)))
        cohorts += [list(each) for each in np.array_split(np.array(seeds), -(-len(seeds) // most))]
    return cohorts


def _room(device: torch.device) -> int:
    return int(_SHARE_OF_MEMORY * torch.cuda.mem_get_info(device)[0]) if device.type == "cuda" else sys.maxsize


def _speedup(members: list[Settings], cores: int, device: torch.device) -> float:
    """Of a cohort's update on the last lesson, over as many on the cores."""
    run = members[0]
    trainer = trainer_on(CPU, run, last := len(get_task(run.task).lessons))
    problems, planning, rng = trainer.draw(0, 0, last, run.recipe.batch, trainer.sampling)
    stack, (_, order) = (
        stack_for(run, len(members), device),
        order_for(trainer.network, problems, planning, trainer.task.ordered, rng),
    )
    with using_threads(1), torch.cuda.stream(torch.cuda.Stream(device)):
        on_card = seconds_of(lambda: stack.launch([order] * len(members)).cpu())
        return seconds_of(trainer.update) * len(members) / min(cores, len(members)) / on_card


def faster_in_cohorts(seconds: Mapping[Settings, float], cores: int) -> list[Settings]:
    """Those of the runs that the card should train, given the time that each would take on a core."""
    runs = [run for run in seconds if can_join(run)]
    if (device := card()) is None or sum(map(seconds.__getitem__, runs)) / cores < _WORTH_COMPILING:
        return []
    short = {kind for kind in {run.any_seed for run in runs} if Workload(kind).longest <= 0.9 * MOST_STEPS}
    faster = [
        members
        for members in cohorts_of([run for run in runs if run.any_seed in short], _room(device))
        if card_is_faster(
            f"cohort {members[0].any_seed.name} {len(members)} {cores}", partial(_speedup, members, cores)
        )
    ]
    torch.cuda.empty_cache()
    return [*members for members in faster]


def serve[Outcome](
    runs: Sequence[Settings], device: torch.device, start: Callable[[Settings, Connection], Future[Outcome]]
) -> dict[Settings, Future[Outcome]]:
    """`start` each run with a line to its cohort, and find gradients until all have hung up.

    If the card fails a cohort, its lines are closed, and its runs go on alone.
    """
    room = _room(device)
    waiting = [(each, len(each) * _bytes_a_run(each[0])) for each in cohorts_of(runs, room)]
    active: dict[Cohort, int] = {}
    started: dict[Settings, Future[Outcome]] = {}

    def can_start(members: list[Settings], size: int) -> bool:
        seats = _RUNS_A_CORE * torch.get_num_threads() - sum(len(each.lines) for each in active)
        ready = all(run.start not in runs or (run.start in started and started[run.start].done()) for run in members)
        return ready and (not active or (len(members) <= seats and size <= room - sum(active.values())))

    while waiting or active:
        if due := next((each for each in waiting if can_start(*each)), None):
            waiting.remove(due)
            members, size = due
            ours, theirs = zip(*(Pipe() for _ in members), strict=True)
            started |= {run: start(run, line) for run, line in zip(members, theirs, strict=True)}
            active[Cohort(stack_for(members[0], len(members), device), ours)] = size
        for _ in range(200):  # between looks at the queue
            for cohort in active:
                try:
                    cohort.advance()
                except RuntimeError as error:  # out of memory, or no compiler for this card
                    warn(f"some runs go on without the GPU: {str(error).splitlines()[0]}", stacklevel=1)
                    cohort.dismiss()
            time.sleep(0.0003)
        if over := [cohort for cohort in active if not cohort.lines]:
            for cohort in over:
                del active[cohort], cohort.stack
            torch.cuda.empty_cache()
    return started
