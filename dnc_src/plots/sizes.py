"""Accuracy against the size of the graph or of the answer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dnc_src.findings.statistics import point
from dnc_src.study import Study
from dnc_src.tasks import TRAINING_EDGES

from . import frame
from .frame import EDGES, Plot


def _draw_context(axes: Axes, study: Study, sizes: pd.DataFrame) -> None:
    """The baselines, and the sizes at which training, the memory and the labels end."""
    frame.draw_baselines(axes, sizes, "edges")
    if sizes.cells.groupby(sizes.edges).max().nunique() > 1 and sizes.cells.groupby(sizes.edges).nunique().max() == 1:
        # The memory grows with the graph.
        frame.logarithmic_sizes(axes, sizes.edges)
        axes.axvline(TRAINING_EDGES, color=frame.TRAINING_COLOUR, linewidth=0.9, label="largest trained")
        return
    right = 1.03 * sizes.edges.max()
    axes.set_xlim(0, right)
    marks = (TRAINING_EDGES, "largest trained", frame.TRAINING_COLOUR), (study.architecture.cells, "cells trained", "k")
    for edges, label, colour in marks:
        if edges < right:
            axes.axvline(edges, color=colour, linewidth=0.9)
            axes.annotate(label, (edges, 1.09), (3, 0), textcoords="offset points", va="top", size=8, color=colour)
    if (dense := 3 * study.models[0].network.most_labels) < right:
        axes.axvspan(dense, right, color="0.5", alpha=0.1, linewidth=0, label="labels run out: degree above 6")


def accuracy_by_size(study: Study, sizes: pd.DataFrame, name: str, rerun: pd.DataFrame | None = None) -> Plot:
    """A line for each budget. `rerun` has the same models with another budget than they were trained with."""
    cells, temperature = sizes.cells.max(), sizes.temperature.max()
    memory = "a cell for every edge" if sizes.cells.nunique() > 1 else f"{cells:,.0f} cells"
    title = f"accuracy with {memory}" + f", t = {temperature:g}" * int(temperature != 1)
    figure, (axes,) = frame.panels(study, [title], EDGES, sizes)
    frame.draw_models(axes, study, sizes, "edges")
    if rerun is not None:
        for (trained, used), rows in rerun[rerun.budget != rerun.trained_budget].groupby(["trained_budget", "budget"]):
            colour, label = frame.colours(study)[str(trained)], f"p = {trained}, run at p = {used}"
            frame.draw_mean(axes, rows, "edges", "accuracy", colour, label, linestyle="--", markerfacecolor="white")
    _draw_context(axes, study, sizes)
    return frame.finish(figure, axes, name)


def compared(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel of accuracy against size for each condition."""
    figure, column = frame.panels(study, list(tables), EDGES, pd.concat(tables.values()))
    for axes, sizes in zip(column, tables.values(), strict=True):
        frame.draw_models(axes, study, sizes, "edges")
        _draw_context(axes, study, sizes)
    return frame.finish(figure, axes, name)


def accuracy_by_memory(study: Study, memories: pd.DataFrame, name: str) -> Plot:
    """A panel for each budget, with a line for each memory size and temperature."""
    figure, column = frame.panels(study, [f"trained with p = {budget}" for budget in study.budgets], EDGES, memories)
    for axes, budget in zip(column, study.budgets, strict=True):
        lines = memories[memories.trained_budget == budget].groupby(["cells", "temperature"], sort=False)
        for ((cells, temperature), rows), colour in zip(lines, frame.ordered_colours(len(lines)), strict=True):
            frame.draw_mean(axes, rows, "edges", "accuracy", colour, f"{cells:,.0f} cells, t = {temperature:g}")
        _draw_context(axes, study, memories)
    return frame.finish(figure, axes, name)


def seeds_by_budget(study: Study, sizes: pd.DataFrame, title: str, name: str) -> Plot:
    """A dot for each model's mean accuracy over the table's sizes."""
    figure, (axes,) = frame.panels(study, [title], "planning steps in training", sizes)
    for place, (budget, colour) in enumerate(frame.colours(study).items()):
        rows = sizes[sizes.trained_budget == budget]
        each, (mean, low, high) = rows.groupby("seed").accuracy.mean(), point(rows)
        axes.plot(place + np.linspace(-0.25, 0.15, len(each)), each, "o", color=colour, markersize=4, alpha=0.6)
        axes.errorbar(place + 0.3, mean, [[mean - low], [high - mean]], fmt="D", color=colour, capsize=4)
    axes.set_xticks(range(len(study.budgets)), [f"p = {budget}" for budget in study.budgets], parse_math=False)
    frame.draw_baselines(axes, sizes.groupby("baseline", as_index=False).accuracy.mean(), None)
    return frame.finish(figure, axes, name)


def accuracy_by_length(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel for each table that has a `length` column."""
    figure, column = frame.panels(study, list(tables), "edges in the answer", pd.concat(tables.values()))
    for axes, table in zip(column, tables.values(), strict=True):
        frame.draw_models(axes, study, table, "length")
        frame.draw_baselines(axes, table, "length")
        axes.locator_params("x", integer=True)
    return frame.finish(figure, axes, name)
