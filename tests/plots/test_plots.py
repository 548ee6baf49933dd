import numpy as np
import pandas as pd
import pytest

from dnc_src import plots
from dnc_src.study import Study


def drawn(seeds, name="mine"):
    study = Study("shortest_path", "10", seeds, "published")
    sizes = study.sizes([25, 110], 8)
    return plots.accuracy_by_size(study, sizes, name), sizes[sizes.baseline.isna()]


def test_the_line_the_band_the_file_and_the_words_all_show_the_measurements(build):
    plot, sizes = drawn(range(5), "figure_1b")
    by_size, axes = sizes.groupby("edges").accuracy, plot.axes[0]
    assert axes.lines[0].get_ydata() == pytest.approx(by_size.mean())
    assert np.unique(axes.collections[0].get_paths()[0].vertices[:, 1]) == pytest.approx(
        np.unique(by_size.quantile([0.25, 0.75]))
    )
    saved = pd.read_csv(build / "figures" / "figure_1b.csv").query("line == 'p = 10'")
    assert saved.accuracy.tolist() == sizes.accuracy.tolist()
    assert f"{by_size.mean()[110]:.0%} at 110" in plot.alt and "(b) Shortest Path" in plot.alt


@pytest.mark.parametrize(("count", "band"), [(1, "one seed's 95%"), (3, "the range"), (5, "the middle half")])
def test_the_caption_has_the_true_number_of_seeds(count, band):
    alt = drawn(range(count))[0].alt
    assert f"Seeds a point: {count}." in alt and f"a band is {band}" in alt


def test_a_pdf_is_written_on_request_with_truetype_fonts(build):
    drawn([0], "x.pdf")
    assert sorted(path.name for path in (build / "figures").iterdir()) == ["x.csv", "x.pdf", "x.png", "x.svg"]
    content = (build / "figures" / "x.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content
