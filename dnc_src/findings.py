"""The quantities that claims are about. Each is None unless its models were trained and beat every baseline."""

import numpy as np
import pandas as pd

from . import estimates
from .estimates import Estimate
from .study import Study
from .tasks import TRAINING_EDGES


class Findings:
    def __init__(self, study: Study) -> None:
        self.study, self.cells = study, study.architecture.cells

    def has_learned(self, budget: str) -> bool:
        """Whether every model with this budget is clearly above every baseline on the last lesson."""
        rows = self.study.qualification
        models, baselines = rows[rows.trained_budget == budget], rows[rows.baseline.notna()]
        return bool(self.study.profile_name != "smoke" and len(models) and (models.low.min() > baselines.high).all())

    def of(self, table: pd.DataFrame, budget: str) -> pd.DataFrame:
        """A budget's rows, or none if its models have not learned."""
        return table[(table.trained_budget == budget) & self.has_learned(budget)]

    def accuracy(self, table: pd.DataFrame, budget: str) -> Estimate | None:
        return estimates.mean_accuracy(self.of(table, budget))

    def lead(self, sizes: pd.DataFrame, ahead: str, behind: str) -> Estimate | None:
        """In mean accuracy, over the sizes beyond training that fit the memory."""
        beyond = sizes[(sizes.edges > TRAINING_EDGES) & (sizes.edges < sizes.cells)]
        return estimates.lead(self.of(beyond, ahead), self.of(beyond, behind))

    def loss(self, before: pd.DataFrame, after: pd.DataFrame, budget: str) -> Estimate | None:
        """In mean accuracy, from 25 edges until the memory is full."""
        first, second = (self.of(table[table.edges.between(25, self.cells - 1)], budget) for table in (before, after))
        return estimates.lead(first, second)

    def share_kept(self, planning: pd.DataFrame, budget: str, at: int, beyond: int) -> Estimate | None:
        """At 75 edges: the mean accuracy from `beyond` steps on, over that with `at` steps."""
        rows = self.of(planning[planning.edges == TRAINING_EDGES], budget)
        return estimates.retained_share(rows[rows.p == at], rows[rows.p >= beyond])

    def tolerance(self, planning: pd.DataFrame, budget: str) -> Estimate | None:
        """At 75 edges: the mean accuracy over p = 20, 40, ... 300."""
        rows = planning[(planning.edges == TRAINING_EDGES) & (planning.p % 20 == 0) & (planning.p > 0)]
        return estimates.mean_of(self.of(rows, budget), "accuracy")

    def needed_share(self, needed: pd.DataFrame, budget: str) -> Estimate | None:
        """p*(n) / n, averaged over the sizes from 75 edges on at which p* is defined."""
        rows = self.of(needed[needed.edges >= TRAINING_EDGES], budget).dropna()
        return estimates.mean_of(rows, "needed", 1 / rows.edges)

    def growth(self, table: pd.DataFrame, column: str, budget: str) -> Estimate | None:
        """The slope of a column against the edges, while they fit the memory."""
        return estimates.slope(self.of(table[table.edges < self.cells], budget).dropna(subset=column), column)

    def share_of_cells(self, used: pd.DataFrame, budget: str) -> Estimate | None:
        """Up to 75 edges: the share of the memory that is used in planning."""
        return estimates.mean_of(self.of(used[used.edges <= TRAINING_EDGES], budget), "cells_used", 1 / self.cells)

    def extended(self, memories: pd.DataFrame, budget: str, multiple: int, temperature: float) -> pd.DataFrame:
        """The rows with this memory and one of the paper's temperatures."""
        chosen = (memories.cells == multiple * self.cells) & (memories.temperature == temperature)
        return self.of(memories[chosen & memories.searched.eq(False)], budget)

    def gain(self, memories: pd.DataFrame, budget: str, over: int = 1) -> Estimate | None:
        """Of twice the cells at t = 0.85 over `over` times the cells at t = 1, on sizes that fit only the first."""
        rows = memories[memories.edges.between(self.cells, 2 * self.cells - 1)]
        return estimates.lead(self.extended(rows, budget, 2, 0.85), self.extended(rows, budget, over, 1.0))

    def cost_ratio(self, dearer: str, cheaper: str) -> Estimate | None:
        """Of sequence steps in training. Counts are exact, so only seeds widen the interval."""
        ends = self.study.logs().query("event == 'finished'")
        first, second = (self.of(ends, budget).sequence_steps.to_numpy() for budget in (dearer, cheaper))
        if not len(first) or not len(second):
            return None
        ratios = first / second if len(first) == len(second) or len(first) == 1 else first / second.mean()
        return estimates.over_seeds(np.atleast_1d(ratios).tolist(), 0)
