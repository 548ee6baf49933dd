import re

import nbformat
import pytest

import dnc_src as dnc
from dnc_src import InputError
from dnc_src.paths import CHECKOUT
from dnc_src.runs import store
from publishing import book, retrain, site
from publishing.notebooks import NOTEBOOKS, execute, shared_kernel


def test_links_between_sources_work_outside_the_site_too():
    for source in [*NOTEBOOKS, *(CHECKOUT / "book").glob("*.md"), CHECKOUT / "README.md"]:
        for link in re.findall(r"\]\(([\w./]+\.(?:md|ipynb|svg))", source.read_text()):
            assert (source.parent / link).exists(), (source.name, link)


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


def test_two_kernels_run_every_notebook_once(build, tmp_path):
    notebooks = [tmp_path / f"{name}.ipynb" for name in "abc"]
    for path in notebooks:
        cells = [nbformat.v4.new_code_cell(f"import os; print({path.stem!r}, os.getpid())")]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(NOTEBOOKS[0], 4).metadata), path)
    book.run_notebooks({path: {} for path in notebooks}, {}, estimate=False, kernels=2)
    results = [nbformat.read(path, 4) for path in sorted(site.executed_folder().iterdir())]
    names, processes = zip(*(each.cells[0].outputs[0].text.split() for each in results), strict=True)
    assert names == tuple("abc") and len(set(processes)) == 2


@pytest.mark.parametrize(("option", "cause"), [("--parameters", "a parameter 'fig'"), ("--only", "contains 'fig=3'")])
def test_an_unknown_name_fails_the_build_before_anything_runs(build, option, cause):
    with pytest.raises(SystemExit, match=cause):
        book.main([option, "fig=3", "--afresh"])
    assert not build.exists()


@pytest.mark.parametrize(
    ("page", "printed"), [("reference.md", "'Pazzi'"), ("extending.md", "accuracy"), ("layer.md", "100% of the bits")]
)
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
    assert len(list(build.glob(f"runs/*/{store.WEIGHTS}"))) == len(again.lineage) == 2
    assert store.checksum(again.network.state_dict()) == store.checksum(model.network.state_dict())
