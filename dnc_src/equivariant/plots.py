"""How long a model searches, and where."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dnc_src.plots import frame
from dnc_src.plots.frame import EDGES
from dnc_src.plots.plot import Plot
from dnc_src.study import Study


def steps_used(study: Study, tables: Mapping[str, pd.DataFrame], name: str) -> Plot:
    """A panel for each table, by its key: the column `length` or `edges`."""
    titles = {"length": "steps by the length of the path", "edges": "steps by size, on paths of 2 to 5 edges"}
    note = frame.provenance(pd.concat(tables.values()).query("budget == 'learned'"))
    figure, column = frame.panels(study, [titles[x] for x in tables], "", note, "planning steps", share_x=False)
    for axes, (x, table) in zip(column, tables.items(), strict=True):
        rows = table[table.budget == "learned"]
        frame.draw_models(axes, study, rows, x, "steps")
        if x == "length":
            axes.axline((0, 0), slope=1, color="0.4", linestyle="--", linewidth=1, label="a step for each edge")
            axes.locator_params("x", integer=True)
        else:
            frame.logarithmic_sizes(axes, rows.edges)
        axes.set(xlabel=EDGES if x == "edges" else "edges in the answer", ylim=(0, max(axes.get_ylim()[1], 10)))
    return frame.finish(figure, axes, name)


def frontier(study: Study, reads: pd.DataFrame, name: str) -> Plot:
    """From `frontier.reads_by_distance`: a panel for each model."""
    models, note = reads.groupby("model", sort=False), f"A panel is one model, on {reads.episode.nunique()} graphs."
    figure, column = frame.panels(study, list(map(str, models.groups)), "planning step", note, "edges from the target")
    for axes, (_, edges) in zip(column, models, strict=True):
        shares = {far: np.mean(rows.lit.tolist(), axis=0) for far, rows in edges.groupby("distance")}
        steps = np.arange(len(edges.lit.iloc[0])) + 1
        image = axes.pcolormesh(steps, list(shares), list(shares.values()), cmap="Blues", vmin=0, vmax=1)
        table = pd.DataFrame(shares, index=steps).rename_axis(index="step", columns="distance")
        figure.record(axes, table.stack().rename("share_read").reset_index())
        axes.grid(visible=False)
        axes.locator_params(integer=True)
        figure.colorbar(image, label="share of edges read")
    alt = f"Heat maps for {len(column)} models: the edges read at each planning step, by distance from the target."
    return frame.finish(figure, axes, name, alt)
