"""One build of the whole book, which takes a worker most of a test run. Other tests belong in other files."""

import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urldefrag

import nbformat
import pandas as pd
import papermill
import pytest

from dnc_src.findings.claims import PRIMARY_CLAIMS
from dnc_src.paths import CHECKOUT
from publishing import book
from publishing.notebooks import NOTEBOOKS, distribute

USERS_FILES = "figures/my_budget.png", "figures/figure_1a.png", "site/notes.txt", "pages/notes.txt", "claims/notes.txt"


@pytest.fixture(scope="module")
def smoke_build(tmp_path_factory):
    build = tmp_path_factory.mktemp("a build")
    for name in USERS_FILES:
        (build / name).parent.mkdir(exist_ok=True)
        (build / name).write_text("mine")
    command = [
        sys.executable,
        "-m",
        "publishing.book",
        "--profile",
        "smoke",
        "--afresh",
        "--parameters",
        "equal_steps=7",
    ]
    subprocess.run(command, env=os.environ | {"DNC_BUILD": str(build)}, cwd=CHECKOUT, check=True)
    return build


@pytest.fixture(scope="module", autouse=True)
def nbval(smoke_build, tmp_path_factory):
    """It runs beside this file's tests, in one kernel. The order is reversed, so no notebook can rely on another."""
    folder = tmp_path_factory.mktemp("nbval")
    joined = nbformat.v4.new_notebook(metadata=nbformat.read(NOTEBOOKS[0], 4).metadata)
    for notebook, parameters in distribute(NOTEBOOKS[::-1], {"profile": "smoke"}).items():
        prepared = papermill.execute_notebook(notebook, None, parameters, prepare_only=True)
        sources = ["%reset -f", *(cell.source for cell in prepared.cells if cell.cell_type == "code")]
        joined.cells += map(nbformat.v4.new_code_cell, sources)
    nbformat.write(joined, folder / "all.ipynb")
    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env", "all.ipynb"]
    environment = os.environ | {"DNC_BUILD": str(shutil.copytree(smoke_build, folder / "build"))}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log) as process,
    ):
        process.log = folder / "log"
        yield process
        process.terminate()


def test_smoke_models_give_no_verdicts(smoke_build):
    ledger = pd.read_csv(smoke_build / "claims.csv")
    columns = "id figure claim paper measured low high verdict seeds primary page"
    assert ledger.columns.tolist()[:11] == columns.split()
    assert set(ledger.verdict) == {"not testable here"}
    assert ledger.primary.sum() == PRIMARY_CLAIMS
    assert all((smoke_build / "site" / f"{page}.html").exists() for page in ledger.page)
    assert len(ledger) >= 20
    assert ledger.id.is_unique


def test_the_build_leaves_a_users_files_alone(smoke_build):
    assert [(smoke_build / name).read_bytes() for name in USERS_FILES] == [b"mine"] * len(USERS_FILES)


def test_every_page_and_claim_says_what_was_changed(smoke_build):
    assert set(pd.read_csv(smoke_build / "claims.csv").changed) == {"equal_steps=7"}
    for page in "index", "ledger", NOTEBOOKS[0].stem:
        assert "smoke profile, and with equal_steps=7" in (smoke_build / "site" / f"{page}.html").read_text()


def test_pages_show_their_plots_and_no_local_path(smoke_build):
    for notebook in NOTEBOOKS:
        text = (smoke_build / "site" / f"{notebook.stem}.html").read_text()
        assert ("_images/" in text) == bool(re.search(r"plots\.|answers\[", notebook.read_text()))
        assert str(CHECKOUT) not in text and str(smoke_build) not in text


def test_a_figures_page_gives_the_paper_then_the_finding_then_the_plot_then_the_code(smoke_build):
    for notebook in (each for each in NOTEBOOKS if re.search("_(fig|tab)", each.name)):
        article = (smoke_build / "site" / f"{notebook.stem}.html").read_text().partition("<article")[2]
        parts = "The paper showed", "We cannot test whether", ".svg", "Data (CSV)", "How to read it", 'class="highlight'
        assert list(map(article.index, parts)) == sorted(map(article.index, parts)), notebook.name


OVERFLOW = """() => {
    const right = document.documentElement.clientWidth + 1, article = document.querySelector("article") ?? document.querySelector("main");
    const scrolls = (each) => each !== article && (/auto|scroll/.test(getComputedStyle(each).overflowX) || scrolls(each.parentElement));
    const cut = [...article.querySelectorAll("table, img, pre, p")].filter((each) => each.getBoundingClientRect().right > right && !scrolls(each));
    return cut.length + (document.documentElement.scrollWidth > right);
}"""  # noqa: E501

# Playwright's own waits load a large script into each page.
THEME_IS_SET = """(theme) => new Promise((done, fail) => {
    const look = () => document.documentElement.dataset.theme === theme ? done() : requestAnimationFrame(look);
    look();
    setTimeout(fail, 30000, `the theme is not ${theme}`);
})"""


def test_every_page_at_both_widths_in_both_themes(smoke_build, page):
    links, anchors = set(), set()
    for file in sorted((smoke_build / "site").glob("*.html")):
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('article details').forEach((each) => each.open = true)")
        for width, themes in (390, ["light", "dark"]), (1280, ["dark", "light"]):
            page.set_viewport_size({"width": width, "height": 800})
            for theme in themes:
                page.emulate_media(color_scheme=theme)
                page.evaluate(THEME_IS_SET, theme)
                assert (page.evaluate(OVERFLOW), page.faults) == (0, []), (file.name, width, theme)
        assert page.evaluate("[...document.images].every((each) => each.naturalWidth && each.alt.length > 40)"), file
        links |= {*page.evaluate("[...document.links].map((each) => each.href)")}
        anchors |= {
            (file.as_uri(), name)
            for name in page.evaluate("[...document.querySelectorAll('[id]')].map((each) => each.id)")
        }
    for address, anchor in (urldefrag(link) for link in links if link.startswith("file:")):
        assert os.path.isfile(unquote(address.removeprefix("file://"))), address  # noqa: PTH113
        assert not anchor or (address, anchor) in anchors, (address, anchor)


def test_the_viewer_and_the_maths_work_from_disk(smoke_build, page):
    page.goto((smoke_build / "site" / "51_watch.html").as_uri())
    page.get_by_role("slider").press("ArrowRight")
    assert page.locator(".status").all_inner_texts() == ["Planning, step 4 of 10", "Planning, step 4 of 20"]
    page.goto((smoke_build / "site" / "30_the_dnc.html").as_uri())
    page.wait_for_function(
        "document.querySelectorAll('mjx-container').length === document.querySelectorAll('.math').length"
    )
    assert page.locator("mjx-container").count() > 10 and not page.locator("mjx-merror").count()


def test_search_finds_prose_and_no_code(smoke_build):
    index = json.loads((smoke_build / "site" / "searchindex.js").read_text().removeprefix("Search.setIndex(")[:-1])
    found = {index["docnames"][page] for page in index["terms"]["temperatur"]}
    assert "05_fig05_more_memory" in found and "02_fig02_more_steps_at_test" not in found


def test_one_figure_is_rebuilt_and_the_other_pages_are_kept(smoke_build, build):
    shutil.copytree(smoke_build, build)
    book.main(["--profile", "smoke", "--only", "fig03", "--parameters", "episodes=3"])
    changed = pd.read_csv(build / "claims.csv").groupby("changed").page.unique()
    assert changed["episodes=3"].tolist() == ["03_fig03_accuracy_by_planning"] and len(changed["equal_steps=7"]) > 15
    assert "Problems a seed and point: 3." in (build / "site" / "03_fig03_accuracy_by_planning.html").read_text()
    assert "equal_steps=7" in (build / "site" / "04_fig04_needed_steps.html").read_text()


def test_nbval_runs_every_notebook(nbval):
    assert nbval.wait() == 0, nbval.log.read_text()
