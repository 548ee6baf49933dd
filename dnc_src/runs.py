"""Trained models: load one, or train whatever is missing."""

import itertools
import os
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from . import store
from .budget import Budget, parse_budgets
from .errors import InputError
from .jobs import train_runs
from .model import DNC, default_device
from .settings import Settings
from .solving import Answer, solve
from .tasks import get_task


class Model:
    """A finished run, opened from its folder whatever the profiles now say."""

    def __init__(self, folder: str | os.PathLike[str], expected: Settings | None = None) -> None:
        self.folder = Path(folder)
        if not (self.folder / store.WEIGHTS).is_file():
            raise InputError(f"{self.folder} holds no finished run")
        self.settings, weights, self.trained_on = store.read(self.folder / store.WEIGHTS, expected)
        self.task, self.budget = get_task(self.settings.task), Budget.parse(self.settings.budget)
        self.network = DNC(self.settings.architecture)
        self.network.load_state_dict(weights)
        self.network.to(default_device())

    def __repr__(self) -> str:
        return f"<Model: {self.settings}>"

    @cached_property
    def log(self) -> pd.DataFrame:
        """A row for each check, promotion and the finish."""
        return pd.read_csv(self.folder / store.LOG)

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
        planning = self.budget if budget is None else Budget.parse(budget)
        return solve(self.network, self.task, graph, source, target, cells, temperature, planning, seed)


def _open(settings: Settings, profile: str) -> Model:
    folder = store.finished_folder(settings)
    if folder is None:
        raise InputError(f"no finished run of {settings} in the {profile} profile; train it first, or name another")
    return Model(folder, settings)


def load(
    task: str,
    budget: str | int = "n",
    seed: int = 0,
    profile: str = "published",
    processor: str = "dnc",
    **changes: Any,
) -> Model:
    """A shipped or earlier run. `changes` are settings that differ from the profile's."""
    return _open(Settings.of(task, budget, seed, profile, processor, **changes), profile)


def train(
    task: str, budget: str | int = "n", seed: int = 0, profile: str = "quick", processor: str = "dnc", **changes: Any
) -> Model:
    """Train, resume or reuse one run."""
    return train_grid(task, [budget], [seed], profile, processor, **changes)[0]


def train_grid(
    tasks: str | Sequence[str],
    budgets: str | int | Sequence[str | int],
    seeds: int | Sequence[int] = 0,
    profile: str = "quick",
    processor: str = "dnc",
    *,
    executor: str = "local",
    workers: int | None = None,
    slurm: dict[str, Any] | None = None,
    reuse_shipped: bool = True,
    **changes: Any,
) -> list[Model]:
    """Every combination of task, budget and seed. Missing runs are spread over local cores or Slurm."""
    grid = itertools.product(
        [tasks] if isinstance(tasks, str) else tasks,
        parse_budgets(budgets),
        seeds if isinstance(seeds, list | tuple | range) else [seeds],
    )
    runs = list(
        dict.fromkeys(Settings.of(task, budget, seed, profile, processor, **changes) for task, budget, seed in grid)
    )
    if not runs:
        raise InputError("give at least one task and one seed")
    train_runs([run for run in runs if not store.finished_folder(run, reuse_shipped)], executor, workers, slurm)
    return [_open(run, profile) for run in runs]
