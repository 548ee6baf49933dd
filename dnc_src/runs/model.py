"""Trained models: load one, or train whatever is missing."""

import os
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from warnings import warn

import networkx as nx
lazy import pandas as pd

from dnc_src.config.registry import default_budget, grid, new_network, settings_for
from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.solving.answer import Answer, solve
from dnc_src.tasks import get_task
from dnc_src.tasks.budget import Budget

from . import store
from .behaviour import edited_parts, looking_for_edits_once, stamped
from .jobs import train_runs


class Model:
    """A finished run, opened from its folder whatever the profiles now say."""

    def __init__(self, folder: str | os.PathLike[str], expected: Settings | None = None) -> None:
        self.folder = Path(folder)
        if not (self.folder / store.WEIGHTS).is_file():
            raise InputError(f"{self.folder} holds no finished run")
        stored = store.read(self.folder / store.WEIGHTS, expected)
        self.settings, self.trained_on = stored.settings, stored.notes
        self.task, self.budget = get_task(self.settings.task), Budget.parse(self.settings.budget)
        self.network = new_network(self.settings.processor, self.settings.architecture)
        self.network.load_state_dict(stored.tensors)

    def __repr__(self) -> str:
        return f"<Model: {self.settings}>"

    @cached_property
    def start(self) -> Model | None:
        """The run whose weights this one started from."""
        if (start := self.settings.start) is None:
            return None
        beside = self.folder.parent / start.name
        return Model(beside, start) if (beside / store.WEIGHTS).exists() else _open(start)

    @property
    def lineage(self) -> list[Model]:
        """The runs that led to this one, and itself last."""
        return [*(self.start.lineage if self.start else []), self]

    @cached_property
    def log(self) -> pd.DataFrame:
        """A row for each check, promotion and the finish."""
        return store.read_log(self.folder)

    @property
    def history(self) -> pd.DataFrame:
        """The logs of its lineage as one run, whose last lesson goes on. Lessons are counted back from that."""
        if self.start is None:
            return self.log
        before, last = self.start.history, len(self.task.lessons)
        before = before.assign(
            lesson=before.lesson + last - before.lesson.max(), event=before.event.replace("finished", "check")
        )
        own, totals = self.log[self.log.lesson == last].copy(), ["update", "sequence_steps", "seconds", "skipped"]
        own[totals] += before[totals].max()
        return pd.concat([before, own], ignore_index=True)

    def runnable(self, budget: Budget) -> Budget:
        """The budget, if this model can run with it."""
        if budget.is_learned and not self.budget.is_learned:
            raise InputError(f"this model was trained with p={self.budget}, so it has not learned when to stop")
        return budget

    def solve(
        self,
        graph: nx.Graph,
        source: Hashable = None,
        target: Hashable = None,
        *,
        cells: int | None = None,
        temperature: float = 1.0,
        budget: str | int | None = None,
        seed: int = 0,
    ) -> Answer:
        """Answer for any networkx graph. `seed` draws the nodes' labels and the order of the edges."""
        planning = self.runnable(self.budget if budget is None else Budget.parse(budget))
        title = f"p = {planning}" if planning == self.budget else f"p = {self.budget}, run at p = {planning}"
        return solve(self.network, self.task, graph, (source, target), cells, temperature, planning, seed, title)


def _open(settings: Settings) -> Model:
    if folder := store.finished_folder(settings):
        return Model(folder, settings)
    similar = [
        str(path.parent)
        for path in store.user_runs(settings.name.rpartition("-")[0] + "-*")
        if path.name == store.WEIGHTS
    ]
    others = f", or open one that has other settings with Model(folder): {', '.join(similar)}" if similar else ""
    raise InputError(f"no finished run of {settings} has these settings and this code; train it first{others}")


def _unfinished(run: Settings | None, reuse_shipped: bool) -> list[Settings]:
    """A run that is missing, after those that it needs to start from."""
    return (
        [*_unfinished(run.start, reuse_shipped), run] if run and not store.finished_folder(run, reuse_shipped) else []
    )


def train_missing(
    runs: Sequence[Settings],
    executor: str = "local",
    workers: int | None = None,
    slurm: dict[str, Any] | None = None,
    reuse_shipped: bool = True,
    on_finish: Callable[[], None] = lambda: None,
) -> None:
    """Train the runs that are not stored. A run waits for the one that it starts from."""
    waiting = list(dict.fromkeys(each for run in runs for each in _unfinished(run, reuse_shipped)))
    train_runs([], executor)  # refuses an unknown one even if nothing is missing
    while ready := [run for run in waiting if run.start not in waiting]:
        train_runs(ready, executor, workers, slurm, on_finish)
        waiting = [run for run in waiting if run not in ready]


def load(
    task: str,
    budget: str | int | None = None,
    seed: int = 0,
    profile: str = "published",
    processor: str = "dnc",
    **changes: Any,
) -> Model:
    """Open a shipped or earlier run. `changes` are settings that differ from the profile's."""
    budget = default_budget(task, processor) if budget is None else budget
    released = settings_for(task, budget, seed, profile, processor, **changes)
    if (
        (current := stamped(released)) != released
        and not store.finished_folder(current)
        and store.finished_folder(released)
    ):
        edits = ", ".join(edited_parts(current)) or "a warm-up run"
        warn(f"these weights were trained before the edit to: {edits}; `train` gives new ones", stacklevel=2)
        return _open(released)
    return _open(current)


def train(
    task: str,
    budget: str | int | None = None,
    seed: int = 0,
    profile: str = "published",
    processor: str = "dnc",
    **changes: Any,
) -> Model:
    """Train, resume or reuse one run."""
    budget = default_budget(task, processor) if budget is None else budget
    return train_grid(task, [budget], [seed], profile, processor, **changes)[0]


def train_grid(
    tasks: str | Sequence[str],
    budgets: str | int | Sequence[str | int] | None,
    seeds: int | Sequence[int] | None = 0,
    profile: str = "published",
    processor: str = "dnc",
    *,
    executor: str = "local",
    workers: int | None = None,
    slurm: dict[str, Any] | None = None,
    reuse_shipped: bool = True,
    on_finish: Callable[[], None] = lambda: None,  # called after each local run
    **changes: Any,
) -> list[Model]:
    """Train, resume or reuse a run for each task, budget and seed, on all cores or Slurm. None means the book's."""
    with looking_for_edits_once():
        runs = list(map(stamped, grid(tasks, budgets, seeds, profile, processor, **changes)))
    train_missing(runs, executor, workers, slurm, reuse_shipped, on_finish)
    return list(map(_open, runs))
