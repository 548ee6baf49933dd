"""The models that a notebook compares, measured side by side on the same graphs."""

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd

from .evaluation import evaluate, evaluate_baselines, summary
from .profiles import get_profile
from .runs import Model, train_grid
from .settings import Settings
from .tasks import Task

PLANNING_STEPS = (*range(0, 20, 2), *range(20, 80, 5), *range(80, 160, 10), *range(160, 301, 20))
TEMPERATURES = 1.0, 0.85, 0.65, 0.5, 0.35, 0.25
_SEARCH_GRAPHS = 1  # a graph seed that no reported point uses

_baselines: dict[tuple[Task, int, int, str], pd.DataFrame] = {}  # they run in Python, and figures share them


class Study:
    """One task's models for some budgets and seeds (None for the profile's). Making it trains the missing ones."""

    def __init__(
        self,
        task: str,
        budgets: str | Sequence[str | int] | None,
        seeds: int | Sequence[int] | None = None,
        profile: str = "quick",
        notebook: str = "study",
        **changes: Any,
    ) -> None:
        self.profile_name, self.profile, self.notebook = profile, get_profile(profile), notebook
        self.models = train_grid(task, budgets, seeds, profile, **changes)
        self.task, self.architecture = self.models[0].task, self.models[0].settings.architecture

    @property
    def budgets(self) -> list[str]:
        return list(dict.fromkeys(model.settings.budget for model in self.models))

    def only(self, wanted: Callable[[Settings], bool]) -> Self:
        """Some of the models, or all of them if none is wanted."""
        part = copy.copy(self)
        part.models = [model for model in self.models if wanted(model.settings)] or self.models
        return part

    def possible(self, sizes: Iterable[int]) -> list[int]:
        return [size for size in sizes if size in self.models[0].network.possible_sizes(self.task)]

    def baselines(self, **graphs: Any) -> pd.DataFrame:
        key = self.task, self.architecture.labels, self.models[0].network.most_labels, repr(graphs)
        if key not in _baselines:
            _baselines[key] = evaluate_baselines(self.models[0], **graphs, keep_outcomes=True)
        return _baselines[key]

    def measure(self, graphs: dict[str, Any], **running: Any) -> pd.DataFrame:
        """Every model and baseline on the same graphs. A baseline's rows have `baseline` set."""
        tables = [evaluate(model, **graphs, **running, keep_outcomes=True) for model in self.models]
        return _stacked([*tables, self.baselines(**graphs)])

    def sizes(self, edges: Iterable[int] | None = None, episodes: int | None = None, **running: Any) -> pd.DataFrame:
        edges = self.possible(self.profile.sizes) if edges is None else edges
        episodes = self.profile.sweep_episodes if episodes is None else episodes
        return self.measure({"edges": edges, "episodes": episodes}, **running)

    def far_sizes(
        self, edges: Iterable[int] | None = None, episodes: int | None = None, **running: Any
    ) -> pd.DataFrame:
        """For models that take any number of labels. Beyond 1,000 edges, a fifth of the episodes."""
        episodes = self.profile.far_episodes if episodes is None else episodes
        sizes = self.profile.far_sizes if edges is None else edges
        return _stacked([self.sizes([n], episodes if n <= 1000 else -(-episodes // 5), **running) for n in sizes])

    def lengths(
        self, lengths: Iterable[int] | None = None, episodes: int | None = None, **running: Any
    ) -> pd.DataFrame:
        episodes = self.profile.far_episodes if episodes is None else episodes
        return self.measure(
            {"lengths": list(self.profile.lengths if lengths is None else lengths), "episodes": episodes}, **running
        )

    def planning(
        self,
        edges: Iterable[int] | None = None,
        episodes: int | None = None,
        steps: Iterable[int] | None = None,
        **running: Any,
    ) -> pd.DataFrame:
        """The paper's A_n(p): accuracy by size and by the number of planning steps, which is the column `p`."""
        edges = self.possible(self.profile.planning_sizes) if edges is None else edges
        episodes = self.profile.planning_episodes if episodes is None else episodes
        table = self.sizes(edges, episodes, budget=PLANNING_STEPS if steps is None else steps, **running)
        return table.assign(p=pd.to_numeric(table.budget))

    def memories(
        self,
        extensions: Iterable[Sequence[Any]],
        edges: Iterable[int] | None = None,
        episodes: int | None = None,
        **running: Any,
    ) -> pd.DataFrame:
        """Accuracy by size for each extension: a multiple of the training cells, and a read temperature or "search".

        By default a line ends at the size that fills its memory, or twice the training memory.
        A step's cost grows with the square of the cells, so larger memories get every other size and fewer episodes.
        """
        usual = self.profile.memory_episodes if episodes is None else episodes
        sizes, tables = self.possible(self.profile.memory_sizes) if edges is None else list(edges), []
        for multiple, temperature in extensions:
            cells = round(multiple * self.architecture.cells)
            own = [size for size in sizes if edges is not None or size <= max(cells, 2 * self.architecture.cells)]
            own = own[::-2][::-1] if multiple > 2 and edges is None else own
            count = -(-2 * usual // 3) if multiple > 2 and episodes is None else usual
            for model in self.models:
                chosen = self.best_temperature(model, cells, count) if temperature == "search" else temperature
                table = evaluate(model, own, cells=cells, temperature=chosen, episodes=count, **running)
                tables.append(table.assign(searched=temperature == "search"))
        return _stacked([*tables, self.baselines(edges=sizes, episodes=usual)])

    def best_temperature(self, model: Model, cells: int, episodes: int) -> float:
        """On other graphs than those reported, of the largest size in a sweep over p. Ties go to the mildest."""
        size = self.possible(self.profile.planning_sizes)[-1]
        trial = functools.partial(evaluate, model, size, cells=cells, episodes=-(-episodes // 2))
        return max(TEMPERATURES, key=lambda t: trial(temperature=t, graph_seed=_SEARCH_GRAPHS).accuracy[0])

    def all_pairs(self, graph: nx.Graph, **running: Any) -> pd.DataFrame:
        """Models and baselines on every pair of a graph's nodes, by the length of the answer."""
        tables = [evaluate(model, graph=graph, **running, keep_outcomes=True) for model in self.models]
        return _stacked([*tables, evaluate_baselines(self.models[0], graph=graph, keep_outcomes=True)])

    def last_lesson(self, episodes: int | None = None) -> pd.DataFrame:
        """Models and baselines on the last lesson, for each way of drawing queries."""
        episodes = self.profile.lesson_episodes if episodes is None else episodes
        return _stacked([self.measure({"sampling": way, "episodes": episodes}) for way in self.task.samplings])

    @functools.cached_property
    def qualification(self) -> pd.DataFrame:
        """The measurement that decides whether a model has learned enough to support a verdict."""
        return self.measure({"sampling": self.task.samplings[0], "episodes": self.profile.lesson_episodes})

    def logs(self) -> pd.DataFrame:
        """What training logged at each check."""
        return _stacked(
            [model.log.assign(trained_budget=model.settings.budget, seed=model.settings.seed) for model in self.models]
        )

    def curriculum(self) -> pd.DataFrame:
        """What training logged as each model left each lesson."""
        return self.logs().query("event != 'check'")

    def provenance(self, episodes: int | str, other_seeds: Iterable[int] = ()) -> str:
        seeds = ", ".join(map(str, sorted({*map(int, other_seeds), *(model.settings.seed for model in self.models)})))
        source = f"{self.notebook} · profile {self.profile_name} · seeds {seeds}"
        line = f"{source} · {episodes} episodes a point · 95% intervals"
        return line + "\nSmoke test: these models have not learned." * (self.profile_name == "smoke")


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
