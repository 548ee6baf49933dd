"""The site's sources, from the prose and the executed notebooks, and Jupyter Book's rendering of them."""

import html
import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from dnc_src import InputError
from dnc_src.findings import Claim, Ledger
from dnc_src.paths import CHECKOUT, build_folder, write_atomically

from . import pages, verdicts
from .notebooks import NOTEBOOKS

HEADLINE = "figure_1a"
_MANIFEST = ".generated"


def workspace() -> Path:
    """The build's own folder, and the only one that it empties. Sphinx reads it."""
    return build_folder() / ".pages"


def executed_folder() -> Path:
    return workspace() / "_executed"


def plots_folder() -> Path:
    return workspace() / "_offered" / "figures"


def _write(name: str, text: str) -> None:
    """An unchanged file is left alone, so that Sphinx need not read it again."""
    if not (path := workspace() / name).exists() or path.read_bytes() != text.encode():
        write_atomically(path, text.encode())


def _claims_file(claims: list[Claim], page_of: dict[str, str], notebooks: dict[str, NotebookNode]) -> str:
    table = Ledger(*claims).table
    built = [notebooks[page].metadata.built.parameters for page in page_of.values()]
    table.insert(table.columns.tolist().index("primary") + 1, "page", list(page_of.values()))
    table = table.assign(profile=[each.profile for each in built], changed=list(map(pages.changes, built)))
    return table.to_csv(index=False, float_format="%.4f")


def _write_findings(notebooks: dict[str, NotebookNode]) -> None:
    """What the front page and the ledger include, and claims.csv."""
    claims, page_of = verdicts.gather(notebooks)
    links, primary = {name: f"{page}.ipynb" for name, page in page_of.items()}, [c for c in claims if c.primary]
    alt = {**pages.plots_of(notebook) for notebook in notebooks.values()}.get(HEADLINE)
    figure = f"_offered/figures/{HEADLINE}.svg\n:alt: {json.dumps(alt)}\n:class: plot\n\n{pages.plot_links(HEADLINE)}"
    texts = {
        "answer": f"**What we find.** {verdicts.answer(claims)}",
        "headline": f"```{{figure}} {figure}\n```" * bool(alt),
        "primary": Ledger(*primary).markdown(links).replace(" (primary)", "") * bool(primary),
        "tally": verdicts.tally(claims),
        "ledger": Ledger(*claims).markdown(links) * bool(claims),
    }
    for name, text in texts.items():
        _write(f"{name}.txt", f"{text}\n")
    _write("_offered/claims.csv", table := _claims_file(claims, page_of, notebooks))
    write_atomically(build_folder() / "claims.csv", table.encode())


def assemble() -> None:
    """A notebook that has not been run gets a page with its prose alone."""
    notebooks = {}
    for source in NOTEBOOKS:
        executed = executed_folder() / source.name
        notebooks[source.stem] = nbformat.read(executed if executed.exists() else source, as_version=4)
        _write(f"_offered/notebooks/{source.name}", source.read_text(encoding="utf-8"))
    _write_findings(notebooks)
    builds = {pages.how_built(**each.metadata.built) for each in notebooks.values() if "built" in each.metadata}
    for name, notebook in notebooks.items():
        _write(f"{name}.ipynb", nbformat.writes(pages.as_page(notebook, f"{name}.ipynb", plots_folder())))

    for path in [*(CHECKOUT / "book").glob("[!.]*.*"), CHECKOUT / "CHANGELOG.md", CHECKOUT / "_toc.yml"]:
        _write(path.name, text := pages.with_site_links(path.read_text(encoding="utf-8")))
        if path.suffix == ".bib":
            _write(f"_offered/{path.name}", text)
    shutil.copytree(CHECKOUT / "book" / "_static", workspace() / "_static", dirs_exist_ok=True)
    footer = builds.pop() if len(builds) == 1 else "Pages come from several builds. Each says at its end which."
    config = (CHECKOUT / "_config.yml").read_text(encoding="utf-8")
    _write("_config.yml", f"{config}html:\n  extra_footer: {json.dumps(html.escape(footer))}\n")


def replace_generated(new: Path, folder: Path) -> None:
    """Copy `new` over `folder`, and delete only what an earlier build put there."""
    names = {str(path.relative_to(new)) for path in new.rglob("*") if path.is_file()}
    earlier = (folder / _MANIFEST).read_text(encoding="utf-8").splitlines() if (folder / _MANIFEST).exists() else []
    for name in set(earlier) - names:
        (folder / name).unlink(missing_ok=True)
    shutil.copytree(new, folder, dirs_exist_ok=True)
    write_atomically(folder / _MANIFEST, "\n".join(sorted(names)).encode())


def render() -> Path:
    command = [str(Path(sys.executable).with_name("jupyter-book")), "build", str(workspace())]
    result = subprocess.run([*command, "-W", "-n", "--keep-going", "-q"], capture_output=True, text=True)
    if result.returncode:
        shutil.rmtree(workspace() / "_build", ignore_errors=True)  # or the next build would not warn again
        raise InputError(f"Jupyter Book failed:\n{result.stderr}")
    replace_generated(workspace() / "_build" / "html", build_folder() / "site")
    return build_folder() / "site" / "index.html"
