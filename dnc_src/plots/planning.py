"""What models do with their planning steps."""

import pandas as pd

from dnc_src.study import Study
from dnc_src.tasks import TRAINING_EDGES

from . import frame
from .frame import EDGES, provenance
from .plot import Plot


def accuracy_by_planning(study: Study, planning: pd.DataFrame, name: str) -> Plot:
    """A panel for each budget, with a line for each graph size."""
    titles, models = [f"trained with p = {each}" for each in study.budgets], planning.trained_budget.isin(study.budgets)
    figure, column = frame.panels(study, titles, "planning steps at test, p", provenance(planning[models]))
    planning = planning.assign(line=planning.edges.map("{} edges".format))
    palette = frame.ordered_colours(list(planning.sort_values("edges").line.unique()))
    best_baseline = planning[planning.baseline.notna()].groupby("line").accuracy.max()
    for axes, budget in zip(column, study.budgets, strict=True):
        frame.draw_lines(axes, planning[planning.trained_budget == budget], "p", "accuracy", palette, marker="")
        for line, accuracy in best_baseline.items():
            axes.plot(0.992, accuracy, "<", color=palette[str(line)], transform=axes.get_yaxis_transform())
    axes.plot([], [], "<", color="0.4", label="best baseline at each size")
    return frame.finish(figure, axes, name)


def needed_by_size(study: Study, needed: pd.DataFrame, name: str) -> Plot:
    """The steps that models need against graph size, from `findings.planning.needed_steps`."""
    drawn = needed.dropna() if needed.needed.notna().any() else needed
    figure, (axes,) = frame.panels(study, ["the steps that models need"], EDGES, provenance(drawn), "steps, p*(n)")
    frame.draw_models(axes, study, needed, "edges", "needed")
    axes.set(xlim=(0, 1.05 * needed.edges.max()), ylim=(0, max(axes.get_ylim()[1], 30)))
    axes.axline((0, 0), slope=1, color="0.4", linestyle="--", linewidth=1, label="p* = n")
    frame.mark_training(axes, TRAINING_EDGES)
    return frame.finish(figure, axes, name)


def cells_by_size(study: Study, used: pd.DataFrame, name: str) -> Plot:
    """The cells that models use against graph size, from `findings.memory_use.cells_used` for one threshold."""
    kinds, threshold = used.kind.unique(), used.threshold.iloc[0]
    titles = [f"cells {kind} in planning, with weight above {threshold:g}" for kind in kinds]
    figure, column = frame.panels(study, titles, EDGES, provenance(used), "cells")
    for axes, kind in zip(column, kinds, strict=True):
        frame.draw_models(axes, study, used[used.kind == kind], "edges", "cells_used")
        top = max(axes.get_ylim()[1], 5)
        axes.set_ylim(-0.03 * top, top)
        frame.mark_training(axes, TRAINING_EDGES)
    return frame.finish(figure, axes, name)
