"""What the plots share: colours, panels, a line for the mean of the seeds, baselines, and saving."""

import io
import itertools
import zlib
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dnc_src.findings.statistics import FEWEST_SEEDS, point
from dnc_src.paths import figures_folder, write_atomically
from dnc_src.study import Study

TRAINING_COLOUR = "#B00020"
ACCURACY, EDGES = "whole answers right", "edges in the graph, n"

_COLOURS = {
    "1": "#AA4499",
    "10": "#D55E00",
    "n": "#0072B2",
    "25": "#E69F00",
    "75": "#CC79A7",
    "200": "#009E73",
    "n**2": "#56B4E9",
    "45": "#999933",
    "randint(20,75)": "#882255",
    "n+randint(0,50)": "#117733",
    "randint(4,30)": "#44AA99",
    "learned": "#332288",
    "V*n": "#661100",
}
_OTHER_COLOURS = "#88CCEE", "#44AA99", "#6699CC", "#DDAA33", "#000000"
_BASELINE_STYLES = "--", ":", "-."


class Plot(Figure):
    """Shows itself in a notebook, with no need of pyplot, and is drawn only once."""

    png = b""

    def _repr_png_(self) -> bytes:
        return self.png


def colours(study: Study) -> dict[str, str]:
    """A budget of the user's gets a colour from its text, or the next one that is free."""
    chosen: dict[str, str] = {}
    for budget in study.budgets:
        others = np.roll(_OTHER_COLOURS, zlib.crc32(budget.encode()) % len(_OTHER_COLOURS)).tolist()
        chosen[budget] = _COLOURS.get(budget) or next((c for c in others if c not in chosen.values()), others[0])
    return chosen


def ordered_colours(count: int) -> np.ndarray:
    return matplotlib.colormaps["viridis"](np.linspace(0, 0.9, count))


def caption(figure: Figure, study: Study, table: pd.DataFrame) -> None:
    """Where the table's numbers came from."""

    def span(counts: pd.Series) -> str:
        return " to ".join(f"{count:,}" for count in dict.fromkeys([counts.min(), counts.max()]))

    models = table.dropna(subset="trained_budget")
    seeds = models.groupby(
        [name for name in ("processor", "trained_budget", "cells", "edges") if name in models]
    ).seed.nunique()
    kinds = "95% intervals over one seed's graphs", "the range of 2 to 4 seeds", "95% intervals over seeds"
    bands = " or ".join(kinds[i] for i in sorted({(count > 1) + (count >= FEWEST_SEEDS) for count in seeds}))
    text = f"{study.notebook} · profile {study.profile.name} · seeds a point: {span(seeds)}"
    text += f" · graphs a seed and point: {span(models.episodes)}\nLines are means. Bands are {bands}."
    text += "\nSmoke test: these models have not learned." * (study.profile.name == "smoke")
    figure.supxlabel(text, fontsize=7.5, color="0.35", parse_math=False)


def panels(
    study: Study,
    titles: Sequence[str],
    x_label: str,
    table: pd.DataFrame,
    y_label: str = ACCURACY,
    share_x: bool = True,
) -> tuple[Plot, Any]:
    figure = Plot(figsize=(7.2, 2 + 2.6 * len(titles) ** 0.9), dpi=130, layout="constrained")
    column = figure.subplots(len(titles), sharex=share_x, squeeze=False)[:, 0]
    for axes, title in zip(column, titles, strict=True):
        axes.set_title(f"{study.task.title}: {title}", loc="left", parse_math=False)
        axes.set_ylabel(y_label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        if y_label == ACCURACY:
            axes.set_ylim(-0.02, 1.1)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(x_label)
    caption(figure, study, table)
    return figure, column


def logarithmic_sizes(axes: Axes, edges: pd.Series) -> None:
    axes.set_xscale("log")
    axes.set_xticks(sizes := sorted(set(edges)), [f"{size:,}" for size in sizes])
    axes.minorticks_off()


def _band(rows: pd.DataFrame, y: str) -> tuple[float, float, float]:
    """With a few seeds, their range says more than an interval that fills the plot."""
    return (rows[y].mean(), rows[y].min(), rows[y].max()) if 1 < len(rows) < FEWEST_SEEDS else point(rows, y)


def draw_mean(axes: Axes, table: pd.DataFrame, x: str, y: str, colour: Any, label: str, **style: Any) -> None:
    """The mean over the seeds at each x, in a band."""
    if points := [(at, *_band(rows.dropna(subset=y), y)) for at, rows in table.groupby(x)]:
        places, means, lows, highs = zip(*points, strict=True)
        look: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linewidth": 1.5}
        axes.plot(places, means, color=colour, label=label, **look | style)
        axes.fill_between(places, lows, highs, color=colour, alpha=0.16, linewidth=0)


def draw_models(axes: Axes, study: Study, table: pd.DataFrame, x: str, y: str = "accuracy") -> None:
    for budget, colour in colours(study).items():
        draw_mean(axes, table[table.trained_budget == budget], x, y, colour, f"p = {budget}")


def draw_baselines(axes: Axes, table: pd.DataFrame, x: str | None) -> None:
    """Against a column or, without one, as level lines."""
    for (name, rows), style in zip(table.groupby("baseline"), itertools.cycle(_BASELINE_STYLES), strict=False):
        look: dict[str, Any] = {"linestyle": style, "color": "0.4", "linewidth": 1.2, "label": f"{name} (no learning)"}
        if x is None:
            axes.axhline(rows.accuracy.iloc[0], **look)
        else:
            rows = rows.sort_values(x)
            axes.plot(rows[x], rows.accuracy, **look)
            axes.fill_between(rows[x], rows.low, rows.high, color="0.4", alpha=0.1, linewidth=0)


def finish(figure: Plot, axes: Axes, name: str) -> Plot:
    """Put the legend under the last panel, and save the plot under this name in build/figures."""
    entries = {
        label: handle for each in figure.axes for handle, label in zip(*each.get_legend_handles_labels(), strict=True)
    }
    if entries:
        below = matplotlib.transforms.offset_copy(axes.transAxes, figure, y=-32, units="points")
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.48, 0), "bbox_transform": below}
        legend = axes.legend(entries.values(), entries, ncols=3, frameon=False, fontsize=8.5, columnspacing=1, **place)
        for text in legend.get_texts():
            text.set_parse_math(False)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    figure.png = image.getvalue()
    write_atomically(figures_folder() / f"{name}.png", figure.png)
    return figure
