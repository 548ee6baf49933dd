"""Accuracy against the size of the graph or of the answer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from dnc_src.findings.statistics import point
from dnc_src.study import Study
from dnc_src.tasks import TRAINING_EDGES

from . import frame
from .frame import EDGES, provenance
from .plot import Plot


def _draw_context(axes: Axes, study: Study, sizes: pd.DataFrame) -> None:
    """The baselines, and the sizes at which training, the memory and the labels end."""
    frame.draw_baselines(axes, sizes, "edges")
    frame.mark_training(axes, TRAINING_EDGES)
    if sizes.cells.groupby(sizes.edges).max().nunique() > 1 and sizes.cells.groupby(sizes.edges).nunique().max() == 1:
        frame.logarithmic_sizes(axes, sizes.edges)  # the memory grows with the graph
        return
    right = 1.03 * sizes.edges.max()
    axes.set_xlim(0, right)
    if study.architecture.cells < right:
        axes.axvline(study.architecture.cells, color="k", linewidth=0.9, label="cells in training")
    if (dense := 3 * study.models[0].network.most_labels) < right:
        axes.axvspan(dense, right, color="0.5", alpha=0.1, linewidth=0, label="denser: labels run out")


def accuracy_by_size(study: Study, sizes: pd.DataFrame, name: str, rerun: pd.DataFrame | None = None) -> Plot:
    """A line for each budget. `rerun` has the same models with another budget than they were trained with."""
    cells, temperature = sizes.cells.max(), sizes.temperature.max()
    memory = "a cell for every edge" if sizes.cells.nunique() > 1 else f"{cells:,.0f} cells"
    title = f"accuracy with {memory}" + f", t={temperature:g}" * int(temperature != 1)
    figure, (axes,) = frame.panels(study, [title], EDGES, provenance(sizes))
    frame.draw_models(axes, study, sizes, "edges")
    if rerun is not None:
        for (trained, used), rows in rerun[rerun.budget != rerun.trained_budget].groupby(["trained_budget", "budget"]):
            colour, label = frame.colours(study)[str(trained)], f"p = {trained}, run at p = {used}"
            frame.draw_lines(axes, rows.assign(line=label), "edges", "accuracy", {label: colour}, linestyle="--")
    _draw_context(axes, study, sizes)
    return frame.finish(figure, axes, name)


def compared(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel of accuracy against size for each condition."""
    figure, column = frame.panels(study, list(tables), EDGES, provenance(pd.concat(tables.values())))
    for axes, sizes in zip(column, tables.values(), strict=True):
        frame.draw_models(axes, study, sizes, "edges")
        _draw_context(axes, study, sizes)
    return frame.finish(figure, axes, name)


def accuracy_by_memory(study: Study, memories: pd.DataFrame, name: str) -> Plot:
    """A panel for each budget, with a line for each memory size and temperature."""
    titles = [f"trained with p = {budget}" for budget in study.budgets]
    figure, column = frame.panels(study, titles, EDGES, provenance(memories))
    models = memories.dropna(subset="trained_budget")
    models = models.assign(line=list(map("{:,.0f} cells, t = {:g}".format, models.cells, models.temperature)))
    palette = frame.ordered_colours(list(models.line.unique()))
    for axes, budget in zip(column, study.budgets, strict=True):
        frame.draw_lines(axes, models[models.trained_budget == budget], "edges", "accuracy", palette)
        _draw_context(axes, study, memories)
    return frame.finish(figure, axes, name)


def seeds_by_budget(study: Study, sizes: pd.DataFrame, title: str, name: str) -> Plot:
    """A dot for each model's mean accuracy over the table's sizes."""
    note = f"Dots are seeds. Bars are 95% intervals of their mean. {provenance(sizes, bands=False)}"
    figure, (axes,) = frame.panels(study, [title], "planning steps in training", note)
    seeds = sizes.groupby(["trained_budget", "seed"], as_index=False, sort=False).accuracy.mean()
    for place, (budget, colour) in enumerate(frame.colours(study).items()):
        each, (mean, low, high) = seeds[seeds.trained_budget == budget], point(sizes[sizes.trained_budget == budget])
        across = place + np.linspace(-0.3, 0.1, len(each))
        sns.scatterplot(x=across, y=each.accuracy.to_numpy(), color=colour, s=22, alpha=0.75, linewidth=0, ax=axes)
        axes.errorbar(place + 0.25, mean, [[mean - low], [high - mean]], fmt="D", color=colour, capsize=4)
    axes.set_xticks(range(len(study.budgets)), study.budgets, parse_math=False)
    frame.record(axes, seeds.assign(line="p = " + seeds.trained_budget, sizes="these sizes"), "sizes", "accuracy")
    frame.draw_baselines(axes, sizes.groupby("baseline", as_index=False).accuracy.mean(), None)
    return frame.finish(figure, axes, name)


def accuracy_by_length(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel for each table that has a `length` column."""
    figure, column = frame.panels(study, list(tables), "edges in the answer", provenance(pd.concat(tables.values())))
    for axes, table in zip(column, tables.values(), strict=True):
        frame.draw_models(axes, study, table, "length")
        frame.draw_baselines(axes, table, "length")
        axes.locator_params("x", integer=True)
    return frame.finish(figure, axes, name)
