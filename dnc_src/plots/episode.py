"""The memory's weightings over one episode."""

import numpy as np

from dnc_src.solving.tracing import Trace
from dnc_src.tasks.tokens import PHASE_NAMES

from . import frame
from .frame import Plot


def weightings(trace: Trace, panels: dict[str, np.ndarray], name: str) -> Plot:
    """Weights per cell (steps, cells) over one episode."""
    figure = Plot(figsize=(7.2, 0.8 + 1.9 * len(panels)), dpi=130, layout="constrained")
    column = figure.subplots(len(panels), sharex=True, squeeze=False)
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
    names = np.array(PHASE_NAMES)[phases]
    column[0, 0].secondary_xaxis("top").set_xticks(starts + (lengths - 1) / 2, names, size=9)
    axes.set_xlabel("step")
    figure.colorbar(image, ax=column, aspect=12 * len(panels))
    return frame.finish(figure, axes, name)
