"""The quantities that the paper's claims are about."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from dnc_src.study import Study
from dnc_src.tasks import TRAINING_EDGES
from dnc_src.tasks.budget import Budget

from . import statistics
from .statistics import Estimate


def beats_baselines(models: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether these rows' mean is clearly above that of each of the table's baselines, at the same sizes."""
    rules = table[table.baseline.notna()]
    rules = rules[rules.edges.isin(models.edges)] if "edges" in rules else rules
    bars = [
        each.accuracy.mean() + (each.high - each.accuracy).mean() / len(each) ** 0.5
        for _, each in rules.groupby("baseline")
    ]
    low = statistics.point(models)[1] if models.seed.nunique() > 1 else models.low.mean()
    return bool(low > max(bars, default=0))


def beyond_training(sizes: pd.DataFrame) -> pd.DataFrame:
    """The rows for graphs larger than any in training, and at most twice as large."""
    return sizes[sizes.edges.between(TRAINING_EDGES + 1, 2 * TRAINING_EDGES)]


def trained_with(table: pd.DataFrame, budget: str | int) -> pd.DataFrame:
    """The rows of the models that were trained with this budget, however it is spelled."""
    wanted, present = Budget.parse(budget), list(table.trained_budget.dropna().unique())
    alike = (each for each in present if Budget.parse(each).course == wanted.course)
    return table[table.trained_budget == (wanted.text if wanted.text in present else next(alike, ""))]


class Findings:
    """Estimates from a study's tables, or None where a budget is missing.

    An estimate names its `obstacle` if its models do no better than rules that learn nothing.
    `running` has the `cells` and `temperature` with which the tables were measured.
    """

    def __init__(self, study: Study, **running: Any) -> None:
        self.study, self.cells, self.running = study, study.architecture.cells, running

    def checked(self, estimate: Estimate | None, table: pd.DataFrame, *arms: pd.DataFrame) -> Estimate | None:
        """Mark an estimate as untestable unless all its budgets beat the baselines in training, and one does here.

        `arms` are the rows of `table` that it compares.
        """
        if estimate is None:
            return None
        lesson = self.study.qualification
        for budget in sorted({*arm.trained_budget for arm in arms}):
            if self.study.profile.name == "smoke" or not beats_baselines(trained_with(lesson, budget), lesson):
                return replace(estimate, obstacle=f"p={budget} is not clearly above the baselines in training")
        if not any(beats_baselines(arm, table) for arm in arms):
            return replace(estimate, obstacle="no mean is clearly above the baselines at these sizes")
        return estimate

    def _checked_at(self, estimate: Estimate | None, budget: str, edges: Iterable[int]) -> Estimate | None:
        """For a quantity that is no accuracy: the models must work at these sizes with their own budget."""
        if estimate is None:
            return None
        sizes = self.study.only(lambda run: run.budget == budget).sizes(sorted(set(edges)), **self.running)
        return self.checked(estimate, sizes, trained_with(sizes, budget))

    def accuracy(self, table: pd.DataFrame, budget: str) -> Estimate | None:
        return self.checked(statistics.mean_accuracy(trained_with(table, budget)), table, trained_with(table, budget))

    def lead(self, sizes: pd.DataFrame, ahead: str, behind: str) -> Estimate | None:
        """The difference in mean accuracy, over the sizes beyond training."""
        arms = [trained_with(beyond_training(sizes), budget) for budget in (ahead, behind)]
        return self.checked(statistics.lead(*arms), sizes, *arms)

    def loss(self, before: pd.DataFrame, after: pd.DataFrame, budget: str) -> Estimate | None:
        """The fall in mean accuracy, from 25 edges to twice the training size."""
        old, new = (
            trained_with(table[table.edges.between(25, 2 * TRAINING_EDGES)], budget) for table in (before, after)
        )
        return self.checked(statistics.change(new, old), before, old, new)

    def share_kept(self, planning: pd.DataFrame, budget: str, at: int, beyond: int) -> Estimate | None:
        """At 75 edges: the mean accuracy from `beyond` steps on, over that with `at` steps."""
        rows = trained_with(planning[planning.edges == TRAINING_EDGES], budget)
        return self.checked(
            statistics.share_kept(rows[rows.p == at], rows[rows.p >= beyond]), planning, rows[rows.p == at]
        )

    def accuracy_over_steps(self, planning: pd.DataFrame, budget: str) -> Estimate | None:
        """At 75 edges: the mean accuracy over p = 20, 40, ... 300."""
        rows = planning[(planning.edges == TRAINING_EDGES) & (planning.p % 20 == 0) & (planning.p > 0)]
        return self._checked_at(statistics.mean_accuracy(trained_with(rows, budget)), budget, [TRAINING_EDGES])

    def needed_share(self, needed: pd.DataFrame, budget: str) -> Estimate | None:
        """p*(n) / n, averaged over the sizes from 75 to 110 edges at which a seed's p* is defined."""
        rows = trained_with(needed[needed.edges.between(TRAINING_EDGES, 110)], budget)
        shares = (rows.needed / rows.edges).groupby(rows.seed).mean().dropna()
        return self._checked_at(statistics.mean(shares, 1 / TRAINING_EDGES, least=0), budget, rows.edges)

    def growth(self, table: pd.DataFrame, column: str, budget: str) -> Estimate | None:
        """The slope of a column against the edges, up to twice the training size."""
        rows = trained_with(table[table.edges <= 2 * TRAINING_EDGES], budget)
        return self._checked_at(statistics.slope(rows, column), budget, rows.edges)

    def share_of_cells(self, used: pd.DataFrame, budget: str) -> Estimate | None:
        """Up to 75 edges: the share of the memory that is used in planning."""
        rows = trained_with(used[used.edges <= TRAINING_EDGES], budget)
        shares = rows.groupby("seed").cells_used.mean() / self.cells
        return self._checked_at(statistics.mean(shares, 1 / self.cells, 0, 1), budget, rows.edges)

    def extended(self, memories: pd.DataFrame, multiple: int, temperature: float) -> pd.DataFrame:
        """The rows with this memory and temperature, and the baselines."""
        chosen = (memories.cells == multiple * self.cells) & (memories.temperature == temperature)
        return memories[chosen | memories.baseline.notna()]

    def gain(self, memories: pd.DataFrame, budget: str, over: int = 1) -> Estimate | None:
        """The accuracy gained by twice the cells at t = 0.85, against `over` times at t = 1, where only twice fit."""
        rows = memories[memories.edges.between(self.cells, 2 * self.cells - 1)]
        arms = trained_with(self.extended(rows, over, 1.0), budget), trained_with(self.extended(rows, 2, 0.85), budget)
        return self.checked(statistics.change(*arms), memories, *arms)

    def cost_ratio(self, dearer: str, cheaper: str) -> Estimate | None:
        """The ratio of two budgets' sequence steps in training."""
        ends, lesson = self.study.logs().query("event == 'finished'"), self.study.qualification
        costs = (statistics.mean(trained_with(ends, budget).sequence_steps, 1) for budget in (dearer, cheaper))
        return self.checked(
            statistics.ratio(*costs), lesson, trained_with(lesson, dearer), trained_with(lesson, cheaper)
        )
