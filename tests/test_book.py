import os
import re
import shutil
import subprocess
import sys
import time

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest

from dnc_src import InputError, measurements
from dnc_src.paths import CHECKOUT
from publishing import book
from publishing.notebooks import NOTEBOOKS, distribute, execute


@pytest.fixture(scope="module")
def smoke_build(tmp_path_factory):
    build = tmp_path_factory.mktemp("a build")
    command = [sys.executable, "-m", "publishing.book", "--profile", "smoke", "--afresh"]
    subprocess.run(command, env=os.environ | {"DNC_BUILD": str(build)}, cwd=CHECKOUT, check=True)
    return build


def test_smoke_models_give_no_verdicts(smoke_build):
    ledger = pd.read_csv(smoke_build / "claims.csv")
    assert ledger.columns.tolist() == ["id", "figure", "claim", "paper", "measured", "low", "high", "verdict"]
    assert set(ledger.verdict) == {"not tested"}


def test_pages_show_their_plots_and_load_nothing_from_the_network(smoke_build):
    pages = {page.stem: page.read_text() for page in (smoke_build / "site").glob("*.html")}
    for notebook in NOTEBOOKS:
        assert ("_images/" in pages[notebook.stem]) == ("plots." in notebook.read_text())
    for text in pages.values():
        assert not re.search(r"<(script|link|img)[^>]*(src|href)=\"(https?:)?//", text)
    for source in (smoke_build / "site" / "_sources").iterdir():
        assert str(CHECKOUT) not in source.read_text()
        assert str(smoke_build) not in source.read_text()


@pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs chromium")
def test_maths_renders_from_disk(smoke_build, tmp_path):
    page = smoke_build / "site" / "30_the_dnc.html"
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    command = ["chromium", *flags.split(), "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses to sandbox as root
    command += [f"--user-data-dir={tmp_path}", "--virtual-time-budget=20000", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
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
    with pytest.raises(InputError, match=cause):
        execute(tmp_path / "in.ipynb", tmp_path / "out.ipynb", {})


def test_an_unknown_parameter_fails_the_build_before_anything_runs(build):
    with pytest.raises(SystemExit, match="no notebook has a parameter 'budgte'"):
        book.main(["--parameters", "budgte=3", "--afresh"])
    assert not build.exists()


@pytest.mark.parametrize(("failure", "kept"), [(KeyboardInterrupt, True), (InputError, False)])
def test_measuring_afresh_resumes_only_after_an_interrupt(failure, kept, monkeypatch):
    monkeypatch.setenv("DNC_MEASURED_SINCE", "")

    def measure(key):
        measurements.remember(key, np.ones(3, bool), {})
        time.sleep(0.05)  # past the resolution of file times

    measure("earlier")
    with pytest.raises(failure), book.measuring_afresh():
        measure("halfway")
        raise failure
    with book.measuring_afresh():
        assert measurements.recall("earlier") is None
        assert (measurements.recall("halfway") is not None) == kept
    monkeypatch.delenv("DNC_MEASURED_SINCE")
    assert measurements.recall("earlier").all()


def test_the_references_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "book" / "reference.md").read_text(), re.DOTALL)
    exec(example, {})
    assert "'Pazzi'" in capsys.readouterr().out
