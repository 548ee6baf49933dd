import os
import re
import subprocess
import sys

import nbformat
import pandas as pd
import papermill
import pytest
from conftest import needs_chromium, rendered

import dnc_src as dnc
from dnc_src import InputError
from dnc_src.findings.claims import PRIMARY_CLAIMS
from dnc_src.paths import CHECKOUT
from dnc_src.runs import store
from publishing import book, retrain
from publishing.notebooks import NOTEBOOKS, distribute, execute, shared_kernel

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


def test_pages_show_their_plots_and_load_nothing_from_the_network(smoke_build):
    pages = {page.stem: page.read_text() for page in (smoke_build / "site").glob("*.html")}
    for notebook in NOTEBOOKS:
        assert ("_images/" in pages[notebook.stem]) == bool(re.search(r"plots\.|answers\[", notebook.read_text()))
    for text in pages.values():
        assert not re.search(r"<(script|link|img)[^>]*(src|href)=\"(https?:)?//", text)
    for source in (smoke_build / "site" / "_sources").iterdir():
        assert str(CHECKOUT) not in source.read_text()
        assert str(smoke_build) not in source.read_text()


@needs_chromium
def test_the_viewer_works_in_the_site(smoke_build, tmp_path):
    assert rendered(smoke_build / "site" / "51_watch.html", tmp_path).count('class="status">planning') == 2


@needs_chromium
def test_maths_renders_from_disk(smoke_build, tmp_path):
    page = smoke_build / "site" / "30_the_dnc.html"
    dom = rendered(page, tmp_path)
    assert dom.count("<mjx-container") == page.read_text().count('class="math notranslate') > 10
    assert "<mjx-merror" not in dom


def test_nbval_runs_every_notebook(smoke_build, tmp_path):
    for notebook, parameters in distribute(NOTEBOOKS, {"profile": "smoke"}).items():
        papermill.execute_notebook(notebook, tmp_path / notebook.name, parameters, prepare_only=True)
    command = [sys.executable, "-m", "pytest", "-q", "--nbval-lax", "--nbval-current-env", *tmp_path.glob("*.ipynb")]
    assert subprocess.run(command, env=os.environ | {"DNC_BUILD": str(smoke_build)}, cwd=tmp_path).returncode == 0


def test_notebooks_are_stored_without_outputs():
    assert not any(cell.get("outputs") for path in NOTEBOOKS for cell in nbformat.read(path, 4).cells)


@pytest.mark.parametrize(("code", "cause"), [("1 / 0", "ZeroDivisionError"), ("raise SystemExit(0)", "stopped")])
def test_a_failed_notebook_fails_the_build(tmp_path, code, cause):
    cells = list(map(nbformat.v4.new_code_cell, [code, "print('never')"]))
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(NOTEBOOKS[0], 4).metadata), tmp_path / "in.ipynb"
    )
    with pytest.raises(InputError, match=cause), shared_kernel() as kernel:
        execute(kernel, tmp_path / "in.ipynb", tmp_path / "out.ipynb", {})


def test_notebooks_that_share_a_kernel_share_no_names(tmp_path):
    cells = [nbformat.v4.new_code_cell("assert 'left_over' not in dir(); left_over = 1")]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(NOTEBOOKS[0], 4).metadata), tmp_path / "in.ipynb"
    )
    with shared_kernel() as kernel:
        for _ in range(2):
            execute(kernel, tmp_path / "in.ipynb", tmp_path / "out.ipynb", {})
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[0].outputs == []


def test_an_unknown_parameter_fails_the_build_before_anything_runs(build):
    with pytest.raises(SystemExit, match="no notebook has a parameter 'budgte'"):
        book.main(["--parameters", "budgte=3", "--afresh"])
    assert not build.exists()


@pytest.mark.parametrize(("page", "printed"), [("reference.md", "'Pazzi'"), ("extending.md", "accuracy")])
def test_the_manuals_examples_run(page, printed, capsys):
    examples = re.findall(r"```python\n(.*?)```", (CHECKOUT / "book" / page).read_text(), re.DOTALL)
    exec("\n".join(examples), {"__name__": "__main__"})
    assert printed in capsys.readouterr().out


def test_a_new_task_takes_one_cell_of_under_sixty_lines():
    cells = nbformat.read(CHECKOUT / "notebooks" / "53_add_a_task.ipynb", 4).cells
    (definition,) = (cell.source for cell in cells if "register_task" in cell.source)
    assert len(definition.splitlines()) < 60


def test_shipped_runs_train_again_from_their_settings_to_the_same_weights(build, tmp_path, monkeypatch):
    model, shipped = dnc.train("mincut", 3, profile="smoke"), tmp_path / "data"
    build.rename(shipped)
    for module in retrain, store:
        monkeypatch.setattr(module, "SHIPPED", shipped)
    monkeypatch.setattr(retrain, "_WITH_ITS_OWN_TASK", tmp_path / "own.ipynb")
    cell = nbformat.v4.new_code_cell("assert reuse_shipped is False")
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata=nbformat.read(NOTEBOOKS[0], 4).metadata), tmp_path / "own.ipynb"
    )
    retrain.main([])
    again = dnc.Model(model.folder)
    assert len(list(build.glob(f"runs/*/{store.WEIGHTS}"))) == len(again.lineage) == 3
    assert store.checksum(again.network.state_dict()) == store.checksum(model.network.state_dict())
