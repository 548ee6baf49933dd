"""Graphs from files: GraphML, GML, or a table with a row for each edge. Node names are text."""

import csv
import io
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from warnings import warn
from xml.etree.ElementTree import ParseError

import networkx as nx

from dnc_src.errors import InputError

MAX_BYTES = 5_000_000  # far more than any graph that fits the labels
_USUAL_HEADINGS = [["source", "target"], ["from", "to"]]
_TITLE_ROWS = 10  # the most that are searched for headings

Rows = dict[int, list[str]]  # by line number


def read_graph(file: str | os.PathLike[str], header: bool | None = None, columns: Sequence[str] = ()) -> nx.Graph:
    """`header` says whether a table's first row is one; by default that follows from the names in it.

    `columns` are the headings of an edge's two ends: by default source and target, from and to, or the first two.
    """
    path = Path(file)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        if path.suffix.lower() == ".graphml":
            return nx.read_graphml(path)
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() == ".gml":
            return nx.relabel_nodes(nx.parse_gml(text), str)
        return _from_rows(*_ends_first(_rows(text), header, columns))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (nx.NetworkXError, ParseError, csv.Error, InputError) as error:
        raise InputError(f"cannot read {path}: {error}") from None


def _rows(text: str) -> Rows:
    """The rows that are neither blank nor comments."""
    lines = ["" if line.startswith(("# ", "sep=")) else line for line in text.split("\n")]
    filled = [line for line in lines if line.strip()]
    delimiter = next((mark for mark in "\t;,|" if 2 * sum(mark in line for line in filled) > len(filled)), " ")
    if delimiter == " ":
        lines = [line.strip().removesuffix(" {}") for line in lines]  # networkx writes {} for no attributes
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True, strict=True)
    return {reader.line_num: [cell.strip() for cell in row] for row in reader if "".join(row).strip()}


def _ends_first(rows: Rows, header: bool | None, columns: Sequence[str]) -> tuple[Rows, bool | None]:
    """If an early row has the headings of an edge's ends, the rows below it, with those two columns first."""
    choices = [[name.lower() for name in columns]] if columns else _USUAL_HEADINGS * (header is not False)
    for line, wanted in itertools.product(list(rows)[:_TITLE_ROWS], choices):
        headings = [cell.lower() for cell in rows[line]]
        if set(wanted) <= set(headings):
            ends = [headings.index(name) for name in wanted]
            below = {number: row + [""] * (len(headings) - len(row)) for number, row in rows.items() if number > line}
            order = ends + [i for i in range(len(headings)) if i not in ends]
            return {number: [row[i] for i in order] for number, row in below.items()}, False
    if columns:
        raise InputError(f"none of the first {_TITLE_ROWS} rows has the headings {' and '.join(map(repr, columns))}")
    return rows, header


def _note_numbers_spelled_twice(names: Iterable[str]) -> None:
    spelling_of: dict[float, str] = {}
    for name in names:
        with suppress(ValueError):
            if (other := spelling_of.setdefault(float(name), name)) != name:
                warn(f"names are text, so {other!r} and {name!r} are two nodes; spell them alike if not", stacklevel=4)
                return


def _from_rows(rows: Rows, header: bool | None) -> nx.Graph:
    """Leading rows that share no name with any other are titles or headers, unless `header` settles it."""
    lines = list(rows)
    mentions = Counter(name for row in rows.values() for name in set(row[:2]) if name)
    if header is None:
        skipped = next((i for i, n in enumerate(lines) if any(mentions[name] > 1 for name in rows[n][:2])), 0)
    else:
        skipped = int(header)
    for line in lines[:skipped]:
        warn(f"line {line}, {rows.pop(line)[:2]}, is taken as a header (--no-header makes it an edge)", stacklevel=3)
    for line, row in rows.items():
        if len(row) < 2 or not all(row[:2]):
            raise InputError(f"line {line} does not start with two node names: {row[:3]}")
    if any(any(row[2:]) for row in rows.values()):
        warn("only two columns are read, as an edge's ends; --columns chooses them by their headings", stacklevel=3)
    graph = nx.Graph([tuple(row[:2]) for row in rows.values()])
    if repeated := len(rows) - graph.number_of_edges():
        warn(f"{repeated} rows repeat an earlier edge, which counts once", stacklevel=3)
    _note_numbers_spelled_twice(graph)
    return graph
