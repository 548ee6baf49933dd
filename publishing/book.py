"""python -m publishing.book: run the notebooks in order, then build the site into build/site."""

import argparse
import html
import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import nbformat

from dnc_src import InputError, get_profile
from dnc_src.findings import Ledger
from dnc_src.findings.markdown import escaped
from dnc_src.paths import CHECKOUT, build_folder, write_atomically
from dnc_src.shell import parse_assignments, without_traceback
from dnc_src.tasks.budget import parse_budgets

from . import verdicts
from .afresh import measuring_afresh, seconds_left
from .notebooks import NOTEBOOKS, distribute, execute, shared_kernel

_MANIFEST = ".generated"


def pages_folder() -> Path:
    """The build's own workspace, and the only folder that it empties."""
    return build_folder() / ".pages"


def _tidy(path: Path) -> None:
    """Fold the parameters away. Readers can download the notebook, so drop progress bars and local paths."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.pop("papermill")
    for cell in notebook.cells:
        if {"parameters", "injected-parameters"} & set(cell.metadata.tags):
            cell.metadata.tags.append("hide-input")
            cell.metadata.mystnb = {"code_prompt_show": "Show " + cell.metadata.tags[0].replace("-", " ")}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(notebook, path)


def run_notebooks(shares: dict[Path, dict[str, Any]], estimate: bool) -> None:
    pages = pages_folder()
    shutil.rmtree(pages, ignore_errors=True)
    shutil.copytree(CHECKOUT / "book", pages)
    for name in "_config.yml", "_toc.yml", "CHANGELOG.md":
        shutil.copy(CHECKOUT / name, pages)
    with shared_kernel(DNC_FIGURES=str(pages / "figures")) as kernel:
        for number, (notebook, parameters) in enumerate(shares.items(), 1):
            left = seconds_left() if estimate else None
            note = f", with about {left / 60:.0f} min of measuring left" if left else ""
            print(f"[{number}/{len(shares)}] {notebook.name}{note}", file=sys.stderr)
            execute(kernel, notebook, pages / notebook.name, parameters)
            _tidy(pages / notebook.name)


def write_verdicts(parameters: dict[str, Any]) -> None:
    """Into claims.csv and the front page. Both, and every page's footer, say how the book was built."""
    pages = pages_folder()
    claims, table = verdicts.gather([pages / notebook.name for notebook in NOTEBOOKS])
    changed = "; ".join(f"{name}={value!r}" for name, value in parameters.items() if name != "profile")
    table = table.assign(profile=parameters["profile"], changed=changed)
    write_atomically(build_folder() / "claims.csv", table.to_csv(index=False, float_format="%.4f").encode())

    built = f"Built with the {parameters['profile']} profile" + f", and with {changed}" * bool(changed) + "."
    ledger = f"{escaped(built)} {verdicts.tally(claims)}\n\n{Ledger(*claims).markdown()}"
    for name, text in {"answer": verdicts.answer(claims), "tally": verdicts.tally(claims), "ledger": ledger}.items():
        (pages / f"{name}.txt").write_text(f"{text}\n", encoding="utf-8")
    with (pages / "_config.yml").open("a", encoding="utf-8") as config:
        config.write(f"html:\n  extra_footer: {json.dumps(html.escape(built))}\n")


def replace_generated(new: Path, folder: Path) -> None:
    """Copy `new` over `folder`, and delete only what an earlier build put there."""
    names = {str(path.relative_to(new)) for path in new.rglob("*") if path.is_file()}
    earlier = (folder / _MANIFEST).read_text(encoding="utf-8").splitlines() if (folder / _MANIFEST).exists() else []
    for name in set(earlier) - names:
        (folder / name).unlink(missing_ok=True)
    shutil.copytree(new, folder, dirs_exist_ok=True)
    write_atomically(folder / _MANIFEST, "\n".join(sorted(names)).encode())


def render() -> Path:
    command = [str(Path(sys.executable).with_name("jupyter-book")), "build", str(pages_folder())]
    result = subprocess.run([*command, "-W", "-n", "--keep-going", "-q"], capture_output=True, text=True)
    if result.returncode:
        raise InputError(f"Jupyter Book failed:\n{result.stderr}")
    replace_generated(pages_folder() / "_build" / "html", build_folder() / "site")
    return build_folder() / "site" / "index.html"


def parameters_of(options: argparse.Namespace) -> dict[str, Any]:
    parameters = {"profile": options.profile}
    if options.budgets:
        parameters["budgets"] = ", ".join(map(str, parse_budgets(options.budgets)))
    seeds = [f"seeds=[{','.join(options.seeds.replace(',', ' ').split())}]"] if options.seeds else []
    parameters |= parse_assignments(
        seeds + re.split(r"\s+(?=\w+\s*=)", options.parameters.strip()) * bool(options.parameters.strip())
    )
    get_profile(parameters["profile"])
    return parameters


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="published")
    parser.add_argument("--afresh", action="store_true", help="measure everything again")
    parser.add_argument("--budgets", default="", help="such as '10, n, 2*n'")
    parser.add_argument("--seeds", default="", help="such as '0, 1, 2'")
    parser.add_argument("--parameters", default="", help="NAME=VALUE pairs for the notebooks, separated by spaces")
    options, start = parser.parse_args(arguments), time.monotonic()
    with without_traceback():
        parameters = parameters_of(options)
        shares = distribute(NOTEBOOKS, parameters)
        with measuring_afresh(repr(parameters)) if options.afresh else nullcontext():
            run_notebooks(shares, estimate=options.afresh and parameters == {"profile": "published"})
        write_verdicts(parameters)
        index = render()
    print(f"Built in {time.monotonic() - start:.0f} s. Open {index.as_uri()}")


if __name__ == "__main__":
    main()
