"""Several processors on one task, measured on the same problems."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from .. import estimates
from ..claims import Claim, record
from ..estimates import Estimate
from ..profiles import get_profile
from ..runs import Model
from ..study import Study
from ..tasks import get_task

TITLES = {
    "dnc": "DNC",
    "dnc_with_numbers": "DNC",
    "lstm": "LSTM",
    "attention_lstm": "Attention LSTM",
    "pointer": "Pointer Network",
    "ntm": "NTM",
    "nutm": "NUTM",
    "rmc": "RMC",
    "stm": "STM",
    "entnet": "EntNet",
    "rim": "RIM",
    "uniform_writing": "Uniform writing",
    "cached_writing": "Cached writing",
    "mpnn_max": "MPNN-max",
    "mpnn_mean": "MPNN-mean",
    "mpnn_sum": "MPNN-sum",
    "gat": "GAT",
    "nee": "NEE",
}


def on_task(model: Model, task: str) -> Model:
    """The same weights, to be measured on another task."""
    moved = copy.copy(model)
    moved.task = get_task(task)
    return moved


def by_measure(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """With a kind of partial credit in the place of whole-answer accuracy."""
    if measure == "accuracy":
        return table
    return table.assign(
        accuracy=table[measure], low=table[f"{measure}_low"].clip(0), high=table[f"{measure}_high"].clip(upper=1)
    )


def best_baseline(table: pd.DataFrame) -> pd.Series:
    baselines = table[table.baseline.notna()]
    return baselines.iloc[int(baselines.accuracy.argmax())]


def beats_baselines(table: pd.DataFrame, processor: str) -> bool:
    """In a table of one size: whether all this processor's models are clearly above every baseline."""
    return bool(table.low[table.processor == processor].min() > best_baseline(table).high)


class Survey:
    """A notebook's measurements and claims. What is missing is trained."""

    def __init__(
        self, profile: str, seeds: int | Sequence[int] | None, notebook: str, episodes: int | None = None
    ) -> None:
        self.profile, self.seeds, self.notebook = profile, seeds, notebook
        self.episodes = get_profile(profile).survey_episodes if episodes is None else episodes
        self.latest: Study  # for a plot's colours and its line of provenance

    def measure(
        self,
        task: str,
        processors: Iterable[str],
        sizes: Iterable[int] | None = None,  # None for the last lesson
        budgets: str | None = None,
        *,
        share: float = 1,  # of the episodes
        trained_on: str = "",
        changes: dict[str, Any] | None = None,
        **running: Any,
    ) -> pd.DataFrame:
        """`Study.measure` for each processor, with a column that names it; and the baselines once."""
        episodes, tables = max(2, round(share * self.episodes)), []
        graphs = {"edges": sizes and list(sizes), "episodes": episodes, "sampling": get_task(task).samplings[-1]}
        for processor in processors:
            options = {"processor": processor} | (changes or {})
            self.latest = study = Study(trained_on or task, budgets, self.seeds, self.profile, self.notebook, **options)
            study.task, study.models = get_task(task), [on_task(model, task) for model in study.models]
            table = study.measure(graphs, **running)
            tables.append(table[table.baseline.isna()].assign(processor=processor))
        return pd.concat([*tables, table[table.baseline.notna()]], ignore_index=True)

    def accuracy(self, table: pd.DataFrame, processor: str) -> Estimate | None:
        return estimates.mean_accuracy(table[table.processor == processor])

    def lead(self, table: pd.DataFrame, ahead: str, behind: str, column: str = "processor") -> Estimate | None:
        return estimates.lead(table[table[column] == ahead], table[table[column] == behind])

    def judge(self, claim: Claim, estimate: Estimate | None, above: float, learned: bool = True) -> Claim:
        """A comparison of models that have not `learned` is shown, but is inconclusive whatever its interval."""
        if self.profile == "smoke":
            return claim
        judged = claim.judged(estimate, above=above)
        return judged if learned or estimate is None else judged._replace(verdict="inconclusive")

    def record(self, *claims: Claim) -> pd.DataFrame:
        return record(self.latest, *claims)
