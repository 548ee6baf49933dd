"""The survey's plots, in the style of the book's others."""

import math

import pandas as pd
from matplotlib.axes import Axes

from dnc_src.plots import frame
from dnc_src.plots.plot import Plot

from .study import TITLES, Survey, by_measure


def _draw(axes: Axes, survey: Survey, models: pd.DataFrame, table: pd.DataFrame, largest_trained: int) -> None:
    frame.draw_models(axes, survey.latest, models, "edges")
    frame.draw_baselines(axes, table, "edges")
    frame.mark_training(axes, largest_trained)
    axes.locator_params("x", integer=True)


def every_processor(survey: Survey, table: pd.DataFrame, largest_trained: int, name: str) -> Plot:
    """A small panel of accuracy against size for each processor."""
    groups = table.groupby("processor", sort=False)
    rows = math.ceil(len(groups) / 2)
    figure = Plot(height=2 + 1.5 * rows)
    grid = figure.subplots(rows, 2, sharex=True, sharey=True, squeeze=False)
    for axes, (processor, models) in zip(grid.flat, groups, strict=False):
        frame.style_panel(axes, TITLES.get(str(processor), str(processor)), percent=True)
        _draw(axes, survey, models, table, largest_trained)
    figure.suptitle(f"{survey.latest.task.title}: {frame.ACCURACY}", x=0.01, ha="left", size=10.5)
    across = figure.add_subplot(grid[0, 0].get_gridspec()[-1, :], frameon=False, xticks=[], yticks=[])  # for the legend
    across.set_xlabel(frame.EDGES, labelpad=20)
    frame.footnote(figure, survey.latest, frame.provenance(table))
    return frame.finish(figure, across, name)


def budgets(survey: Survey, table: pd.DataFrame, measures: dict[str, str], x_label: str, name: str) -> Plot:
    """For the task that was measured last: a panel for each measure, under its title."""
    figure, column = frame.panels(survey.latest, list(measures.values()), x_label, frame.provenance(table), "right")
    for axes, measure in zip(column, measures, strict=True):
        rows = by_measure(table, measure)
        frame.style_panel(axes, axes.get_title("left"), percent=True)
        _draw(axes, survey, rows, rows, survey.latest.task.lessons[-1].size[1])
    return frame.finish(figure, axes, name)
