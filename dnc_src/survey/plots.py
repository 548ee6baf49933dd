"""The survey's plots, in the style of the book's others."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dnc_src.plots import frame
from dnc_src.plots.frame import Plot

from .study import TITLES, Survey, by_measure


def _draw(axes: Axes, survey: Survey, models: pd.DataFrame, table: pd.DataFrame, largest_trained: int) -> None:
    frame.draw_models(axes, survey.latest, models, "edges")
    frame.draw_baselines(axes, table, "edges")
    axes.axvline(largest_trained, color=frame.TRAINING_COLOUR, linewidth=0.9, label="largest trained")
    axes.set_ylim(-0.02, 1.05)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params("x", integer=True)


def every_processor(survey: Survey, table: pd.DataFrame, largest_trained: int, name: str) -> Plot:
    """A small panel of accuracy against size for each processor."""
    groups = table.groupby("processor", sort=False)
    rows = math.ceil(len(groups) / 3)
    figure = Plot(figsize=(7.2, 1.5 + 1.8 * rows), dpi=130, layout="constrained")
    grid = figure.subplots(rows, 3, sharex=True, sharey=True, squeeze=False)
    for axes, (processor, models) in zip(grid.flat, groups, strict=False):
        _draw(axes, survey, models, table, largest_trained)
        axes.set_title(TITLES.get(str(processor), str(processor)), loc="left", fontsize=10, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
    figure.suptitle(f"{survey.latest.task.title}: {frame.ACCURACY}", x=0.01, ha="left")
    across = figure.add_subplot(grid[0, 0].get_gridspec()[-1, :], frameon=False, xticks=[], yticks=[])  # for the legend
    across.set_xlabel(frame.EDGES, labelpad=20)
    frame.caption(figure, survey.latest, table)
    return frame.finish(figure, across, name)


def budgets(survey: Survey, table: pd.DataFrame, measures: dict[str, str], x_label: str, name: str) -> Plot:
    """For the task that was measured last: a panel for each measure, under its title."""
    figure, column = frame.panels(survey.latest, list(measures.values()), x_label, table, y_label="right")
    for axes, measure in zip(column, measures, strict=True):
        rows = by_measure(table, measure)
        _draw(axes, survey, rows, rows, survey.latest.task.lessons[-1].size[1])
    return frame.finish(figure, axes, name)
