"""Budgets side by side: train what is missing, measure it, and say which generalises better."""

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from .config.registry import grid
from .config.settings import Settings
from .findings import Claim, Findings, statistics
from .findings.markdown import escaped
from .findings.quantities import beyond_training, trained_with
from .findings.statistics import FEWEST_SEEDS
from .models.architecture import check_memory_settings
from .plots import accuracy_by_size
from .plots.plot import Plot
from .runs import store
from .runs.behaviour import looking_for_edits_once, stamped
from .runs.model import Model
from .study import Study
from .tasks import TRAINING_EDGES

_NEAR = 110  # edges
_VERDICTS = {"reproduced": "ahead", "not reproduced": "behind"}
_COLUMNS = [
    "budget",
    "seed",
    "edges",
    "accuracy",
    "low",
    "high",
    "episodes",
    "steps",
    "cells",
    "temperature",
    "baseline",
]


class Lead(NamedTuple):
    budget: str
    against: str
    lead: float
    low: float
    high: float
    seeds: int  # the fewer of the two
    verdict: str
    most_edges: int  # of the sizes that the lead is over


@dataclass(frozen=True, repr=False)
class Comparison:
    """Prints as its sentences, and in Jupyter shows its plot too."""

    table: pd.DataFrame  # a row for each budget, seed and size, and for each baseline and size
    leads: pd.DataFrame  # in mean accuracy beyond training, with a 95% interval
    sentences: list[str]  # one for each lead
    plot: Plot
    study: Study

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _ipython_display_(self) -> None:
        from IPython.display import Markdown, display

        display(Markdown("\n".join(f"- {escaped(each)}" for each in self.sentences)), self.plot)


def _lead(study: Study, sizes: pd.DataFrame, budget: str, against: str) -> tuple[Lead, str]:
    # As in the book's plan: models that fall to the baselines further out may still be compared nearer in.
    ranges = sizes, sizes[sizes.edges <= _NEAR]
    tried = [(Claim("", "", "", "", Findings(study).lead(each, budget, against), above=0), each) for each in ranges]
    claim, sizes = min(tried, key=lambda pair: bool(pair[0].obstacle))
    estimate, most = claim.estimate, min(int(sizes.edges.max()), 2 * TRAINING_EDGES)
    low, high = claim.interval
    lead, seeds = (estimate.value, estimate.seeds) if estimate else (math.nan, 0)
    row = Lead(budget, against, lead, low, high, seeds, _VERDICTS.get(claim.verdict, claim.verdict), most)
    pair, found = f"p={budget} against p={against}", f"{claim.measured}, on up to {most} edges and over {seeds} seeds"
    if claim.obstacle:
        more = f" Add {FEWEST_SEEDS - seeds} more." if 0 < seeds < FEWEST_SEEDS else ""
        return row, f"No verdict on {pair}: {claim.obstacle}.{more}" + f" The lead is {claim.measured}." * bool(
            estimate
        )
    if claim.verdict in _VERDICTS:
        return row, f"Beyond training, p={budget} is {'ahead of' if low > 0 else 'behind'} p={against}: {found}."
    arms = (statistics.mean_accuracy(trained_with(beyond_training(sizes), each)) for each in (budget, against))
    needed = statistics.seeds_to_tell(*(each for each in arms if each))
    remedy = f"about {needed - seeds} more, {needed} of each, would" if needed else "it would take hundreds to"
    return row, f"These seeds cannot tell {pair}: {found}. If the lead is as large as it looks, {remedy} show it."


def _finished(runs: Iterable[Settings]) -> list[Model]:
    return [Model(folder, run) for run in runs if (folder := store.finished_folder(run))]


def _filling_in(runs: list[Settings], draw: Callable[[Study], Plot], profile: str) -> Callable[[], None]:
    """In Jupyter, a function that redraws the plot from the runs that are finished, and clears it after the last."""
    in_jupyter = "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
    if not in_jupyter or all(map(store.finished_folder, runs)):
        return lambda: None
    from IPython.display import Markdown, display

    shown = display(Markdown(""), display_id=True)

    def redraw() -> None:
        models = _finished(runs)
        shown.update(draw(Study.of(models, profile, "compare")) if 0 < len(models) < len(runs) else Markdown(""))

    redraw()
    return redraw


@looking_for_edits_once()
def compare(
    task: str,
    budgets: str | Sequence[str | int],
    seeds: int | Sequence[int] | None = None,
    profile: str = "published",
    processor: str = "dnc",
    *,
    edges: Sequence[int] | None = None,
    cells: int | None = None,
    temperature: float = 1.0,
    **changes: Any,
) -> Comparison:
    """Set each budget against each earlier one, on graphs larger than in training.

    `seeds` lists the seeds of every budget. By default a budget has those that are shipped, and a new one has eight.
    """

    def measure(study: Study, edges: Sequence[int] | None = edges) -> pd.DataFrame:
        return study.sizes(edges, most=study.profile.sweep_episodes, cells=cells, temperature=temperature)

    def draw(study: Study) -> Plot:
        return accuracy_by_size(study, measure(study), "compare")

    check_memory_settings(1 if cells is None else cells, temperature)  # before minutes of training
    runs = list(map(stamped, grid(task, budgets, seeds, profile, processor, **changes)))
    redraw = _filling_in(runs, draw, profile)
    study = Study(task, budgets, seeds, profile, "compare", processor=processor, on_finish=redraw, **changes)
    sizes = plotted = measure(study)
    if seeds is None and (most := study.profile.central_seeds):  # the book plots fewer seeds than its lead has
        further = set(map(stamped, grid(task, budgets, range(most), profile, processor, **changes))) - set(runs)
        larger = sorted(set(beyond_training(plotted).edges))
        if larger and (models := _finished(sorted(further, key=lambda run: (run.budget, run.seed)))):
            rows = measure(Study.of(models, profile), larger)
            sizes = pd.concat([plotted, rows[rows.baseline.isna()]], ignore_index=True)
    found = [_lead(study, sizes, later, earlier) for earlier, later in itertools.combinations(study.budgets, 2)]
    leads = pd.DataFrame([row for row, _ in found], columns=Lead._fields)
    sentences = [sentence for _, sentence in found] or ["Name two budgets or more to get a lead."]
    table = sizes[_COLUMNS].astype({"seed": "Int64", "cells": "Int64"})
    return Comparison(table, leads, sentences, accuracy_by_size(study, plotted, "compare"), study)
