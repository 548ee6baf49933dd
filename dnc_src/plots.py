"""The book's plots. A budget keeps one colour, and every accuracy plot says where its numbers came from."""

import io
import zlib
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .evaluation import wilson_interval
from .paths import build_folder, write_atomically
from .solving import Trace
from .study import Study
from .tasks import TRAINING_EDGES

_COLOURS = {"10": "#D55E00", "n": "#0072B2", "25": "#E69F00", "75": "#CC79A7", "200": "#009E73", "n**2": "#56B4E9"}
_OTHER_COLOURS = "#882255", "#117733", "#AA4499", "#999933", "#332288", "#44AA99", "#661100"
_TRAINING_COLOUR = "#B00020"
_ACCURACY, _EDGES = "whole answers right", "edges in the graph, n"
_SEED_MARKERS, _BASELINE_STYLES = "osD^v", ("--", ":", "-.")


def _colours(study: Study) -> dict[str, str]:
    """A budget of the user's gets a colour from its text, or the next one that is free."""
    chosen: dict[str, str] = {}
    for budget in dict.fromkeys(model.settings.budget for model in study.models):
        others = np.roll(_OTHER_COLOURS, zlib.crc32(budget.encode()) % len(_OTHER_COLOURS)).tolist()
        chosen[budget] = _COLOURS.get(budget) or next((c for c in others if c not in chosen.values()), others[0])
    return chosen


def _ordered_colours(count: int) -> np.ndarray:
    return plt.colormaps["viridis"](np.linspace(0, 0.9, count))


def _panels(
    study: Study, titles: list[str], x_label: str, episodes: int, y_label: str = _ACCURACY
) -> tuple[Figure, Any]:
    size = 7.2, 1.6 + 3 * len(titles)
    figure, grid = plt.subplots(len(titles), figsize=size, dpi=130, layout="constrained", sharex=True, squeeze=False)
    for axes, title in zip(grid[:, 0], titles, strict=True):
        axes.set_title(f"{study.task.title}: {title}", loc="left")
        axes.set_ylabel(y_label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        if y_label == _ACCURACY:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(x_label)
    figure.supxlabel(study.provenance(episodes), fontsize=7.5, color="0.35")
    return figure, grid[:, 0]


def _draw_seeds(axes: Axes, table: pd.DataFrame, x: str, y: str, colour: Any, label: str, **style: Any) -> None:
    for i, (_, rows) in enumerate(table.sort_values(x).groupby("seed")):
        marker: dict[str, Any] = {"marker": _SEED_MARKERS[i % len(_SEED_MARKERS)], "markersize": 3.5}
        axes.plot(rows[x], rows[y], color=colour, label=None if i else label, **marker | style)
        axes.fill_between(rows[x], rows.low, rows.high, color=colour, alpha=0.15, linewidth=0)


def _draw_models(axes: Axes, study: Study, table: pd.DataFrame, x: str, y: str = "accuracy") -> None:
    for budget, colour in _colours(study).items():
        _draw_seeds(axes, table[table.trained_budget == budget], x, y, colour, f"p = {budget}")


def _draw_size_context(axes: Axes, study: Study, sizes: pd.DataFrame) -> None:
    """The baselines, and the sizes at which training, the memory and the labels end."""
    for (baseline, rows), style in zip(sizes.sort_values("edges").groupby("baseline"), _BASELINE_STYLES, strict=False):
        axes.plot(rows.edges, rows.accuracy, style, color="0.4", linewidth=1.2, label=f"{baseline} (no learning)")
        axes.fill_between(rows.edges, rows.low, rows.high, color="0.4", alpha=0.1, linewidth=0)

    right = axes.set_xlim(left=0)[1]
    marks = (
        (TRAINING_EDGES, "largest trained", _TRAINING_COLOUR),
        (study.architecture.cells, "cells in training", "black"),
    )
    for edges, label, colour in marks:
        if edges < right:
            axes.axvline(edges, color=colour, linewidth=0.9)
            axes.annotate(label, (edges, 1.01), (3, 0), textcoords="offset points", va="top", size=8, color=colour)
    if (dense := 3 * study.architecture.labels) < right:
        axes.axvspan(dense, right, color="0.5", alpha=0.1, linewidth=0, label="labels run out: degree above 6")


def _finish(figure: Figure, axes: Axes, name: str) -> Figure:
    """Save to build/figures, and close, so that a notebook shows the returned figure once."""
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False, fontsize=9)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    write_atomically(build_folder() / "figures" / f"{name}.png", image.getvalue())
    plt.close(figure)
    return figure


def accuracy_by_size(study: Study, sizes: pd.DataFrame, name: str, rerun: pd.DataFrame | None = None) -> Figure:
    """`rerun` has the same models with another budget than they were trained with."""
    figure, (axes,) = _panels(study, ["accuracy against graph size"], _EDGES, sizes.episodes.iloc[0])
    _draw_models(axes, study, sizes, "edges")
    if rerun is not None:
        for (trained, used), rows in rerun[rerun.budget != rerun.trained_budget].groupby(["trained_budget", "budget"]):
            colour, label = _colours(study)[str(trained)], f"p = {trained}, run at p = {used}"
            _draw_seeds(axes, rows, "edges", "accuracy", colour, label, linestyle="--", markerfacecolor="white")
    _draw_size_context(axes, study, sizes)
    return _finish(figure, axes, name)


def accuracy_by_memory(study: Study, memories: pd.DataFrame, name: str) -> Figure:
    """A panel for each training budget, with a line for each memory size and temperature."""
    budgets = list(_colours(study))
    figure, panels = _panels(study, [f"trained with p = {each}" for each in budgets], _EDGES, memories.episodes.iloc[0])
    for axes, budget in zip(panels, budgets, strict=True):
        lines = memories[memories.trained_budget == budget].groupby(["cells", "temperature"], sort=False)
        for ((cells, temperature), rows), colour in zip(lines, _ordered_colours(len(lines)), strict=True):
            _draw_seeds(axes, rows, "edges", "accuracy", colour, f"{cells:,.0f} cells, t = {temperature:g}")
        _draw_size_context(axes, study, memories)
    return _finish(figure, axes, name)


def accuracy_by_planning(study: Study, planning: pd.DataFrame, needed: pd.DataFrame, name: str) -> Figure:
    """A panel for each training budget, with a line for each graph size."""
    budgets, sizes = list(_colours(study)), sorted(set(planning.edges))
    titles = [f"trained with p = {budget}" for budget in budgets]
    figure, panels = _panels(study, titles, "planning steps at test, p", planning.episodes.iloc[0])
    best_baseline = planning[planning.baseline.notna()].groupby("edges").accuracy.max()
    for axes, budget in zip(panels, budgets, strict=True):
        for edges, colour in zip(sizes, _ordered_colours(len(sizes)), strict=True):
            rows = planning[(planning.trained_budget == budget) & (planning.edges == edges)]
            _draw_seeds(axes, rows, "p", "accuracy", colour, f"n = {edges}", marker="")
            axes.axhline(best_baseline[edges], color=colour, linestyle=":", linewidth=0.9)
        knees = needed[needed.trained_budget == budget]
        axes.plot(knees.needed, knees.accuracy, "ko", markersize=4, label="p*(n)")
        axes.plot([], [], ":", color="0.4", label="best baseline at each n")
    return _finish(figure, axes, name)


def needed_by_size(study: Study, needed: pd.DataFrame, name: str) -> Figure:
    title, y_label = "the planning steps that each model needs", "p*(n)"
    figure, (axes,) = _panels(study, [title], _EDGES, needed.episodes.iloc[0], y_label)
    _draw_models(axes, study, needed, "edges", "needed")
    axes.axline((0, 0), slope=1, color="0.4", linestyle="--", linewidth=1, label="p* = n")
    axes.axvline(TRAINING_EDGES, color=_TRAINING_COLOUR, linewidth=0.9, label="largest trained")
    axes.set(xlim=(0, 1.05 * needed.edges.max()), ylim=(0, None))
    return _finish(figure, axes, name)


def accuracy_by_cost(study: Study, last_lesson: pd.DataFrame, name: str) -> Figure:
    """Last-lesson accuracy as each lesson ended, against the sequence steps trained so far."""
    episodes, way = study.models[0].settings.recipe.check_episodes, study.task.samplings[0]
    title = "accuracy on the last lesson as each lesson ends"
    figure, (axes,) = _panels(study, [title], "sequence steps in training", episodes)
    log = study.curriculum().rename(columns={"accuracy": "own_lesson", f"last_lesson_{way}": "accuracy"})
    log[["low", "high"]] = [wilson_interval(round(share * episodes), episodes) for share in log.accuracy]
    _draw_models(axes, study, log, "sequence_steps")
    baselines = last_lesson[last_lesson.sampling == way].groupby("baseline").accuracy.first()
    for (baseline, accuracy), style in zip(baselines.items(), _BASELINE_STYLES, strict=False):
        axes.axhline(accuracy, linestyle=style, color="0.4", linewidth=1.2, label=f"{baseline} (no learning)")
    axes.set_xscale("log")
    return _finish(figure, axes, name)


def weightings(trace: Trace, panels: dict[str, np.ndarray], name: str) -> Figure:
    """Weights per cell (steps, cells) over one episode."""
    figure, column = plt.subplots(
        len(panels), figsize=(7.2, 0.8 + 1.9 * len(panels)), dpi=130, layout="constrained", sharex=True, squeeze=False
    )
    # Cells in the order in which they were written; those never written would be blank rows.
    used = np.flatnonzero(trace.write_weights.max(0) >= 0.1 * trace.write_weights.max())
    used = used[trace.write_weights[:, used].argmax(0).argsort(kind="stable")]
    phases, starts, lengths = np.unique(trace.tokens[:, 2], return_index=True, return_counts=True)
    for axes, (title, values) in zip(column[:, 0], panels.items(), strict=True):
        image = axes.imshow(values[:, used].T, aspect="auto", cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        axes.set_ylabel(f"{title}\nof each written cell", size=9)
        axes.locator_params(integer=True)
        for start in starts[1:]:
            axes.axvline(start - 0.5, color="0.3", linewidth=0.7)
    names = np.array(["description", "query", "planning", "answer"])[phases]
    column[0, 0].secondary_xaxis("top").set_xticks(starts + (lengths - 1) / 2, names, size=9)
    axes.set_xlabel("step")
    figure.colorbar(image, ax=column, aspect=12 * len(panels))
    return _finish(figure, axes, name)
