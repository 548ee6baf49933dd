"""What models do with their planning steps."""

import pandas as pd

from dnc_src.study import Study
from dnc_src.tasks import TRAINING_EDGES

from . import frame
from .frame import EDGES, Plot


def accuracy_by_planning(study: Study, planning: pd.DataFrame, name: str) -> Plot:
    """A panel for each budget, with a line for each graph size."""
    sizes, titles = sorted(set(planning.edges)), [f"trained with p = {budget}" for budget in study.budgets]
    figure, column = frame.panels(
        study, titles, "planning steps at test, p", planning[planning.trained_budget.isin(study.budgets)]
    )
    best_baseline = planning[planning.baseline.notna()].groupby("edges").accuracy.max()
    for axes, budget in zip(column, study.budgets, strict=True):
        own = planning[planning.trained_budget == budget]
        for edges, colour in zip(sizes, frame.ordered_colours(len(sizes)), strict=True):
            frame.draw_mean(axes, own[own.edges == edges], "p", "accuracy", colour, f"n = {edges}", marker="")
            axes.plot(
                0.992, best_baseline.get(edges), "<", color=colour, transform=axes.get_yaxis_transform(), clip_on=False
            )
    axes.plot([], [], "<", color="0.4", label="best baseline at each n")
    return frame.finish(figure, axes, name)


def needed_by_size(study: Study, needed: pd.DataFrame, name: str) -> Plot:
    """The steps that models need against graph size, from `findings.planning.needed_steps`."""
    drawn = needed.dropna() if needed.needed.notna().any() else needed
    figure, (axes,) = frame.panels(study, ["the planning steps that the models need"], EDGES, drawn, "p*(n)")
    frame.draw_models(axes, study, needed, "edges", "needed")
    axes.set(xlim=(0, 1.05 * needed.edges.max()), ylim=(0, max(axes.get_ylim()[1], 30)))
    axes.axline((0, 0), slope=1, color="0.4", linestyle="--", linewidth=1, label="p* = n")
    axes.axvline(TRAINING_EDGES, color=frame.TRAINING_COLOUR, linewidth=0.9, label="largest trained")
    return frame.finish(figure, axes, name)


def cells_by_size(study: Study, used: pd.DataFrame, name: str) -> Plot:
    """The cells that models use against graph size, from `findings.memory_use.cells_used` for one threshold."""
    kinds, threshold = used.kind.unique(), used.threshold.iloc[0]
    titles = [f"cells {kind} in planning, with weight above {threshold:g}" for kind in kinds]
    figure, column = frame.panels(study, titles, EDGES, used, "cells")
    for axes, kind in zip(column, kinds, strict=True):
        frame.draw_models(axes, study, used[used.kind == kind], "edges", "cells_used")
        top = max(axes.get_ylim()[1], 5)
        axes.set_ylim(-0.03 * top, top)
        axes.axvline(TRAINING_EDGES, color=frame.TRAINING_COLOUR, linewidth=0.9, label="largest trained")
    return frame.finish(figure, axes, name)
