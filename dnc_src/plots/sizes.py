"""Accuracy against the size of the graph or of the answer."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes

from ..study import Study
from ..tasks import TRAINING_EDGES
from . import frame
from .frame import EDGES, Plot


def _draw_context(axes: Axes, study: Study, sizes: pd.DataFrame) -> None:
    """The baselines, and the sizes at which training, the memory and the labels end."""
    frame.draw_baselines(axes, sizes, "edges")
    if study.models[0].network.any_size:  # neither its cells nor its labels run out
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
    if (dense := 3 * study.architecture.labels) < right:
        axes.axvspan(dense, right, color="0.5", alpha=0.1, linewidth=0, label="labels run out: degree above 6")


def accuracy_by_size(study: Study, sizes: pd.DataFrame, name: str, rerun: pd.DataFrame | None = None) -> Plot:
    """`rerun` has the same models with another budget than they were trained with."""
    cells, temperature = sizes.cells.max(), sizes.temperature.max()
    memory = "a cell for every edge" if sizes.cells.nunique() > 1 else f"{cells:,.0f} cells"
    title = f"accuracy with {memory}" + f", t = {temperature:g}" * int(temperature != 1)
    figure, (axes,) = frame.panels(study, [title], EDGES, sizes.episodes)
    frame.draw_models(axes, study, sizes, "edges")
    if rerun is not None:
        for (trained, used), rows in rerun[rerun.budget != rerun.trained_budget].groupby(["trained_budget", "budget"]):
            colour, label = frame.colours(study)[str(trained)], f"p = {trained}, run at p = {used}"
            frame.draw_seeds(axes, rows, "edges", "accuracy", colour, label, linestyle="--", markerfacecolor="white")
    _draw_context(axes, study, sizes)
    return frame.finish(figure, axes, name)


def compared(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel of accuracy against size for each condition."""
    figure, column = frame.panels(study, list(tables), EDGES, pd.concat(tables.values()).episodes)
    for axes, sizes in zip(column, tables.values(), strict=True):
        frame.draw_models(axes, study, sizes, "edges")
        _draw_context(axes, study, sizes)
    return frame.finish(figure, axes, name)


def accuracy_by_memory(study: Study, memories: pd.DataFrame, name: str) -> Plot:
    """A panel for each model, with a line for each memory size and temperature."""
    runs = [model.settings for model in study.models]
    titles = [f"trained with p = {run.budget}, seed {run.seed}" for run in runs]
    figure, column = frame.panels(study, titles, EDGES, memories.episodes)
    temperatures = memories.temperature.map("t = {:g}".format).mask(memories.searched.eq(True), "t searched")
    memories = memories.assign(line=memories.cells.map("{:,.0f} cells, ".format) + temperatures)
    for axes, run in zip(column, runs, strict=True):
        own = memories[(memories.trained_budget == run.budget) & (memories.seed == run.seed)]
        fixed = own.line[own.searched.eq(False)].unique()
        colour_of = dict(zip(fixed, frame.ordered_colours(len(fixed)), strict=True))
        for line, rows in own.groupby("line", sort=False):
            if line in colour_of:
                colour_of[rows.cells.iloc[0]] = colour_of[line]  # a searched line takes its memory's last colour
                frame.draw_seeds(axes, rows, "edges", "accuracy", colour_of[line], str(line))
            else:
                colour = colour_of.get(rows.cells.iloc[0], "k")
                frame.draw_seeds(axes, rows, "edges", "accuracy", colour, str(line), linestyle="--", mfc="white")
        _draw_context(axes, study, memories)
    return frame.finish(figure, axes, name)


def accuracy_by_length(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel for each table that has a `length` column."""
    figure, column = frame.panels(study, list(tables), "edges in the answer", pd.concat(tables.values()).episodes)
    for axes, table in zip(column, tables.values(), strict=True):
        frame.draw_models(axes, study, table, "length")
        frame.draw_baselines(axes, table, "length")
        axes.locator_params("x", integer=True)
    return frame.finish(figure, axes, name)
