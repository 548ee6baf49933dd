"""The models that a notebook compares, measured side by side on the same graphs."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from .evaluation import evaluate, evaluate_baselines
from .runs import train_grid
from .settings import get_profile

PLANNING_STEPS = (*range(0, 20, 2), *range(20, 100, 5), *range(100, 301, 10))


class Study:
    """One task's models for some budgets and seeds. Making it trains those that are missing."""

    def __init__(
        self, task: str, budgets: str | Sequence[str | int], seeds: int | Sequence[int], profile: str, notebook: str
    ) -> None:
        self.profile_name, self.profile, self.notebook = profile, get_profile(profile), notebook
        self.models = train_grid(task, budgets, seeds, profile)
        self.task, self.architecture = self.models[0].task, self.models[0].settings.architecture

    def measure(self, graphs: dict[str, Any], **running: Any) -> pd.DataFrame:
        """Every model and baseline on the same graphs. A baseline's rows have `baseline` set."""
        tables = [evaluate(model, **graphs, **running) for model in self.models]
        return pd.concat([*tables, evaluate_baselines(self.models[0], **graphs)], ignore_index=True)

    def sizes(self, edges: Iterable[int] | None = None, episodes: int | None = None, **running: Any) -> pd.DataFrame:
        edges = self.profile.sizes if edges is None else edges
        episodes = self.profile.sweep_episodes if episodes is None else episodes
        return self.measure({"edges": edges, "episodes": episodes}, **running)

    def planning(
        self, edges: Iterable[int] | None = None, episodes: int | None = None, steps: Iterable[int] | None = None
    ) -> pd.DataFrame:
        """The paper's A_n(p): accuracy by size and by the number of planning steps, which is the column `p`."""
        edges = self.profile.planning_sizes if edges is None else edges
        episodes = self.profile.planning_episodes if episodes is None else episodes
        table = self.sizes(edges, episodes, budget=PLANNING_STEPS if steps is None else steps, keep_outcomes=True)
        return table.assign(p=pd.to_numeric(table.budget))

    def memories(
        self, extensions: Iterable[Sequence[float]], edges: Iterable[int] | None = None, episodes: int | None = None
    ) -> pd.DataFrame:
        """Accuracy by size for each extension: a multiple of the training cells, and a read temperature."""
        edges = self.profile.memory_sizes if edges is None else edges
        episodes = self.profile.memory_episodes if episodes is None else episodes
        tables = [
            self.sizes(edges, episodes, cells=round(multiple * self.architecture.cells), temperature=temperature)
            for multiple, temperature in extensions
        ]
        return pd.concat(tables, ignore_index=True).drop_duplicates()  # each table has the baselines

    def last_lesson(self, episodes: int | None = None) -> pd.DataFrame:
        """Models and baselines on the last lesson, for each way of drawing queries."""
        episodes = self.profile.lesson_episodes if episodes is None else episodes
        tables = [self.measure({"sampling": way, "episodes": episodes}) for way in self.task.samplings]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def qualification(self) -> pd.DataFrame:
        """The measurement that decides whether a model has learned enough to support a verdict."""
        return self.measure({"episodes": self.profile.lesson_episodes})

    def curriculum(self) -> pd.DataFrame:
        """What training logged as each model left each lesson."""
        logs = [
            model.log.assign(trained_budget=model.settings.budget, seed=model.settings.seed) for model in self.models
        ]
        return pd.concat(logs, ignore_index=True).query("event != 'check'")

    def provenance(self, episodes: int) -> str:
        seeds = ", ".join(map(str, sorted({model.settings.seed for model in self.models})))
        source = f"{self.notebook} · profile {self.profile_name} · seeds {seeds}"
        line = f"{source} · {episodes:,} episodes a point · 95% intervals"
        return line + "\nSmoke test: these models have not learned." * (self.profile_name == "smoke")
