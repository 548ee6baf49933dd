"""The survey's plots, in the style of the book's others."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes

from dnc_src.plots import frame
from dnc_src.plots.plot import Plot
from dnc_src.runs.model import Model

from .reasoners.neurocoder import Neurocoder, at
from .study import TITLES, Survey, by_measure


def _draw(axes: Axes, survey: Survey, models: pd.DataFrame, table: pd.DataFrame, largest_trained: int) -> None:
    frame.draw_models(axes, survey.latest, models, "edges")
    frame.draw_baselines(axes, table, "edges")
    frame.mark_training(axes, largest_trained)
    axes.locator_params("x", integer=True)


def _small_panels(processors: Sequence[str], share_x: bool) -> tuple[Plot, Any]:
    rows = math.ceil(len(processors) / 2)
    figure = Plot(height=2 + 1.5 * rows)
    grid = figure.subplots(rows, 2, sharex=share_x, sharey=True, squeeze=False)
    for axes, processor in zip(grid.flat, processors, strict=False):
        frame.style_panel(axes, TITLES.get(processor, processor), percent=True)
    return figure, grid


def _finished(figure: Plot, survey: Survey, table: pd.DataFrame, title: str, x_label: str, name: str) -> Plot:
    figure.suptitle(title, x=0.01, ha="left", size=10.5)
    last_row = figure.axes[0].get_gridspec()[-1, :]  # type: ignore[index]
    across = figure.add_subplot(last_row, frameon=False, xticks=[], yticks=[])  # for the legend
    across.set_xlabel(x_label, labelpad=20)
    frame.footnote(figure, survey.latest, frame.provenance(table))
    return frame.finish(figure, across, name)


def every_processor(survey: Survey, table: pd.DataFrame, largest_trained: int, name: str) -> Plot:
    """A small panel of accuracy against size for each processor."""
    figure, grid = _small_panels(processors := list(table.processor.dropna().unique()), share_x=True)
    for axes, processor in zip(grid.flat, processors, strict=False):
        _draw(axes, survey, table[table.processor == processor], table, largest_trained)
    return _finished(figure, survey, table, f"{survey.latest.task.title}: {frame.ACCURACY}", "items, n", name)


def by_steps(survey: Survey, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A small panel of accuracy against steps for each processor, from `steps.by_steps`."""
    figure, grid = _small_panels(list(tables), share_x=False)
    lines = ["largest size in training", "larger"]
    for axes, table in zip(grid.flat, tables.values(), strict=False):
        named = table.assign(line=np.where(table.edges > table.edges.min(), lines[1], lines[0]))
        frame.draw_lines(axes, named.dropna(subset="seed"), "p", "accuracy", frame.ordered_colours(lines))
        bar = table.accuracy[table.baseline.notna() & (table.edges == table.edges.max())].max()
        axes.axhline(bar, linestyle="--", color="0.4", linewidth=1.2, label="best baseline, larger")
        axes.locator_params("x", integer=True, nbins=5)
    return _finished(figure, survey, pd.concat(tables.values()), frame.ACCURACY.capitalize(), "steps at test", name)


def program_use(survey: Survey, model: Model, name: str) -> Plot:
    """A Neurocoder's curve, and under it the slots that it reads from its memory of input vectors."""
    network, reads = model.network, int(model.settings.budget)
    assert isinstance(network, Neurocoder)
    problems = list(map(at, places := np.linspace(0, 1, 200, endpoint=False)))
    numbers = torch.tensor(np.array([each.numbers for each in problems]))
    with torch.no_grad():
        weights = network.first.attention(numbers.flatten(1), reads)[:, :, 0].mean(1)
        levels = 1 + network.outputs(numbers, np.full(len(places), reads)).argmax(1)
    titles, note = ["the curve", "the slots that are read"], f"One model, seed {model.settings.seed}."
    figure, (curve, slots) = frame.panels(survey.latest, titles, "input", note, "level")
    curve.plot(places, [each.answer[0, 0] for each in problems], ".", color="0.4", markersize=3, label="right")
    curve.plot(places, levels, color=frame.ordered_colours(["model"])["model"], label="Neurocoder")
    image = slots.pcolormesh(places, np.arange(weights.shape[1]) + 1, weights.T, cmap="Blues", vmin=0)
    slots.set_ylabel("slot")
    slots.locator_params("y", integer=True)
    figure.colorbar(image, label="attention")
    figure.record(
        slots, pd.DataFrame(weights).set_axis(places).stack().rename_axis(["input", "slot"]).reset_index(name="read")
    )
    return frame.finish(
        figure, slots, name, "A curve of four pieces with a Neurocoder's fit, over a heat map of its reads."
    )


def budgets(survey: Survey, table: pd.DataFrame, measures: dict[str, str], x_label: str, name: str) -> Plot:
    """For the task that was measured last: a panel for each measure, under its title."""
    figure, column = frame.panels(survey.latest, list(measures.values()), x_label, frame.provenance(table), "right")
    for axes, measure in zip(column, measures, strict=True):
        rows = by_measure(table, measure)
        frame.style_panel(axes, axes.get_title("left"), percent=True)
        _draw(axes, survey, rows, rows, survey.latest.task.lessons[-1].size[1])
    return frame.finish(figure, axes, name)
