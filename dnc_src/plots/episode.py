"""The memory's weightings over one episode."""

import numpy as np
import pandas as pd

from dnc_src.solving.tracing import Trace
from dnc_src.tasks.tokens import PHASE_NAMES

from . import frame
from .plot import Plot


def weightings(trace: Trace, panels: dict[str, np.ndarray], name: str) -> Plot:
    """Weights per cell (steps, cells) over one episode."""
    figure = Plot(height=0.8 + 1.8 * len(panels))
    column = figure.subplots(len(panels), sharex=True, squeeze=False)
    # Cells in the order in which they were written; those never written would be blank rows.
    used = np.flatnonzero(trace.write_weights.max(0) >= 0.1 * trace.write_weights.max())
    used = used[trace.write_weights[:, used].argmax(0).argsort(kind="stable")]
    phases, starts = np.unique(trace.tokens[:, 2], return_index=True)
    for axes, (title, values) in zip(column[:, 0], panels.items(), strict=True):
        image = axes.imshow(values[:, used].T, aspect="auto", cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
        axes.set_title(title, loc="left")
        axes.set_ylabel("written cell")
        table = pd.DataFrame(values[:, used]).rename_axis(index="step", columns="cell")
        figure.record(axes, table.stack().rename("weight").reset_index())
        axes.locator_params(integer=True)
        for start in starts[1:]:
            axes.axvline(start - 0.5, color="0.3", linewidth=0.7)
    spans = ", ".join(f"{PHASE_NAMES[phase]} from {start}" for phase, start in zip(phases, starts, strict=True))
    axes.set_xlabel("step")
    figure.supxlabel(f"Steps: {spans}.".replace(", planning", ",\nplanning"), x=0.01, ha="left", size=9, color="0.3")
    figure.colorbar(image, ax=column, aspect=12 * len(panels))
    alt = f"Heat maps of {' and '.join(panels)}, for {len(used)} written cells over {len(trace.tokens)} steps."
    return frame.finish(figure, axes, name, alt)
