"""The models that a notebook compares, and the sweeps that the paper's figures draw."""

import copy
import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from tqdm import tqdm

from .config.profiles import get_profile
from .config.settings import Settings
from .errors import InputError
from .evaluation.accuracy import evaluate, evaluate_baselines, summary
from .evaluation.problem_sets import possible_sizes
from .models.architecture import MAX_CELLS
from .runs.behaviour import looking_for_edits_once
from .runs.model import Model, train_grid
from .tasks import TRAINING_EDGES
from .tasks.budget import parse_budgets

PLANNING_STEPS = (*range(0, 20, 2), *range(20, 80, 5), *range(80, 160, 10), *range(160, 301, 20))
_BASELINE_EPISODES = 400  # at most, unless one model has more
_SEEDS_ON_LARGE_MEMORIES = 12
_FAR = range(2 * TRAINING_EDGES + 1, MAX_CELLS)  # edges


class Study:
    """One task's models for some budgets and seeds (None for the profile's). Making it trains the missing ones.

    Each seed is measured on its own graphs, so that an interval over seeds also covers the choice of graphs.
    """

    def __init__(
        self,
        task: str,
        budgets: str | Sequence[str | int] | None,
        seeds: int | Sequence[int] | None = None,
        profile: str = "published",
        notebook: str = "study",
        **changes: Any,
    ) -> None:
        sizes = get_profile(profile)
        largest = max(2 * TRAINING_EDGES, *sizes.sizes, *sizes.memory_sizes)
        for budget in parse_budgets(budgets) if budgets else []:  # one such as 100 - n is refused before training
            budget.steps(largest, largest // 3, np.random.default_rng(0))
        self._hold(train_grid(task, budgets, seeds, profile, **changes), profile, notebook)

    @classmethod
    def of(cls, models: list[Model], profile: str = "published", notebook: str = "study") -> Self:
        """A study of models that are trained already."""
        (study := cls.__new__(cls))._hold(models, profile, notebook)
        return study

    def _hold(self, models: list[Model], profile: str, notebook: str) -> None:
        self.models, self.profile, self.notebook = models, get_profile(profile), notebook
        self.task, self.architecture = models[0].task, models[0].settings.architecture
        self._seeds = Counter(model.settings.budget for model in models)

    @classmethod
    def central(cls, seeds: int | Sequence[int] | None, profile: str, notebook: str = "study") -> Self:
        """p=10 and p=n on Shortest Path, with the further seeds that the plan gives the lead of one over the other."""
        further = range(get_profile(profile).central_seeds) or None
        return cls("shortest_path", "10, n", further if seeds is None else seeds, profile, notebook)

    @property
    def budgets(self) -> list[str]:
        return list(dict.fromkeys(model.settings.budget for model in self.models))

    def only(self, wanted: Callable[[Settings], bool]) -> Self:
        """The same study with some of its models."""
        part = copy.copy(self)
        part.models = [model for model in self.models if wanted(model.settings)]
        if not part.models:
            raise InputError(
                f"the filter leaves none of this study's models; their budgets are {', '.join(self.budgets)}"
            )
        vars(part).pop("qualification", None)
        return part

    def first(self, seeds: int) -> Self:
        """The same study with at most this many seeds of each budget, for a costly measurement."""
        runs = ([model.settings for model in self.models if model.settings.budget == each] for each in self.budgets)
        return self.only({*each[:seeds] for each in runs}.__contains__)

    def possible(self, sizes: Iterable[int]) -> list[int]:
        return [size for size in sizes if size in possible_sizes(self.task, self.models[0].network)]

    def baselines(self, **graphs: Any) -> pd.DataFrame:
        return evaluate_baselines(self.models[0], **graphs, keep_outcomes=True)

    @looking_for_edits_once()
    def measure(self, graphs: dict[str, Any], usual: int = 500, graph_seed: int = 0, **running: Any) -> pd.DataFrame:
        """Every model and baseline on graphs of one kind. A baseline's rows have `baseline` set.

        Unless `graphs` names the episodes, a model gets the `usual` number, or more if its budget has few seeds.
        """
        tables, given = [], graphs.get("episodes")
        for model in tqdm(self.models, "measuring", unit=" models", delay=10, leave=False):
            episodes = usual * max(1, 4 // self._seeds[model.settings.budget]) if given is None else given
            own: dict[str, Any] = graphs | {"episodes": episodes, "graph_seed": graph_seed + model.settings.seed}
            tables.append(evaluate(model, **own, **running, keep_outcomes=True))
        episodes = max(episodes, min(_BASELINE_EPISODES, episodes * max(self._seeds.values())))
        return _stacked([*tables, self.baselines(**graphs | {"episodes": episodes})])

    def sizes(
        self, edges: Iterable[int] | None = None, episodes: int | None = None, most: int = 0, **running: Any
    ) -> pd.DataFrame:
        """Accuracy by the number of edges.

        Without `episodes`, a seed gets the profile's number of graphs or the `most` given, and a quarter of that
        beyond twice the training size, where measuring is slow.
        """
        edges, tables = self.possible(self.profile.sizes) if edges is None else list(edges), []
        if not edges:
            raise InputError("give at least one number of edges")
        for far, own in itertools.groupby(edges, _FAR.__contains__):
            usual = math.ceil((most or self.profile.sweep_episodes) / (4 if far else 1))
            graphs = {"edges": list(own), "episodes": usual if most and episodes is None else episodes}
            tables.append(self.measure(graphs, usual, **running))
        return _stacked(tables)

    def far_sizes(
        self, edges: Iterable[int] | None = None, episodes: int | None = None, **running: Any
    ) -> pd.DataFrame:
        """The same for models whose memory grows with the graph. Beyond 1,000 edges, on a fifth of the episodes."""
        episodes = self.profile.far_episodes if episodes is None else episodes
        sizes = self.profile.far_sizes if edges is None else edges
        return _stacked([self.sizes([n], episodes if n <= 1000 else -(-episodes // 5), **running) for n in sizes])

    def lengths(
        self, lengths: Iterable[int] | None = None, episodes: int | None = None, **running: Any
    ) -> pd.DataFrame:
        """Accuracy by the length of the answer."""
        lengths = list(self.profile.lengths if lengths is None else lengths)
        return self.measure({"lengths": lengths, "episodes": episodes or self.profile.far_episodes}, **running)

    def planning(
        self,
        edges: Iterable[int] | None = None,
        episodes: int | None = None,
        steps: Iterable[int] | None = None,
        **running: Any,
    ) -> pd.DataFrame:
        """The paper's A_n(p): accuracy by size and by the number of planning steps, which is the column `p`."""
        graphs = {
            "edges": self.possible(self.profile.planning_sizes) if edges is None else list(edges),
            "episodes": episodes,
        }
        table = self.measure(graphs, self.profile.planning_episodes, budget=list(steps or PLANNING_STEPS), **running)
        return table.assign(p=pd.to_numeric(table.budget))

    def memories(
        self,
        extensions: Iterable[Sequence[float]],
        edges: Iterable[int] | None = None,
        episodes: int | None = None,
        most_edges: float = math.inf,
        **running: Any,
    ) -> pd.DataFrame:
        """Accuracy by size for each extension: a multiple of the training cells, and a read temperature.

        By default a line ends at the size that fills its memory, or twice the training memory. A step's cost grows with
        the square of the cells in use, so over twice the cells get every other size, and 12 seeds.
        """
        usual_sizes = self.possible(size for size in self.profile.memory_sizes if size <= most_edges)
        sizes, tables = usual_sizes if edges is None else list(edges), []
        for multiple, temperature in extensions:
            part, cells = self, round(multiple * self.architecture.cells)
            own = [size for size in sizes if edges is not None or size <= max(cells, 2 * self.architecture.cells)]
            if multiple > 2:
                part, own = self.first(_SEEDS_ON_LARGE_MEMORIES), own[::-2][::-1] if edges is None else own
            # The memory of training has the graphs of `sizes`, which other figures measure anyway.
            most = 0 if (multiple, temperature) == (1, 1) else self.profile.memory_episodes
            tables.append(part.sizes(own, episodes, most=most, cells=cells, temperature=temperature, **running))
        table = _stacked(tables)
        return table[table.baseline.isna() | ~table.duplicated(["baseline", "edges"])]

    def all_pairs(self, graph: nx.Graph, **running: Any) -> pd.DataFrame:
        """Models and baselines on every pair of a graph's nodes, by the length of the answer."""
        return self.measure({"graph": graph}, **running)

    def last_lesson(self, episodes: int | None = None) -> pd.DataFrame:
        """Models and baselines on the last lesson, for each way of drawing queries."""
        graphs = ({"sampling": way, "episodes": episodes} for way in self.task.samplings)
        return _stacked([self.measure(each, self.profile.lesson_episodes) for each in graphs])

    @functools.cached_property
    def qualification(self) -> pd.DataFrame:
        """The measurement that decides whether a budget's models have learned enough to support a verdict."""
        return self.measure({"sampling": self.task.samplings[0]}, self.profile.lesson_episodes)

    def logs(self) -> pd.DataFrame:
        """What training logged at each check, warm-up runs included."""
        return _stacked(
            [each.history.assign(trained_budget=each.settings.budget, seed=each.settings.seed) for each in self.models]
        )

    def curriculum(self) -> pd.DataFrame:
        """What training logged as each model left each lesson."""
        return self.logs().query("event != 'check' and lesson > 0")


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    return table if "baseline" in table else table.assign(baseline=None)


def by_length(table: pd.DataFrame) -> pd.DataFrame:
    """Split each row by the length of the right answer."""
    rows = [
        row.drop(["outcomes", "lengths"]).to_dict() | summary(row.outcomes[row.lengths == length]) | {"length": length}
        for _, row in table.iterrows()
        for length in np.unique(row.lengths)
    ]
    return pd.DataFrame(rows)


def pooled(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each model and baseline, over all its episodes."""
    groups = table.groupby(["trained_budget", "seed", "baseline"], dropna=False, sort=False)
    return pd.DataFrame(
        dict(zip(groups.keys, names, strict=True)) | summary(np.concatenate(rows.outcomes.tolist()))
        for names, rows in groups
    )
