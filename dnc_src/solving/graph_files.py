"""Graphs from files, each read by its extension. Node names are text."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx
from networkx.readwrite.graphml import GraphMLReader
lazy import scipy.io

from dnc_src.errors import InputError

from .edge_tables import read_table

MAX_BYTES = 5_000_000  # far more than any graph that fits the labels
MAX_DECLARED_NODES = 100_000  # in a format that only counts them

# How files start that are no table, whatever their extension.
_OPENINGS = {
    r"<\?xml|<graphml|<gexf": "XML; name it .graphml or .gexf",
    r"%%MatrixMarket": "Matrix Market; name it .mtx",
    r"graph\s*\[": "GML; name it .gml",
    r"(?i:\*vertices)\s+\d": "Pajek; name it .net",
    r"p (edge|col|sp) \d+ \d+": "DIMACS; name it .dimacs",
    r"(strict )?(di)?graph\b.*\{": "DOT; save it as GraphML or CSV",
    r"[\[{]\s*($|[\"\[{])": "JSON; name it .json if it has nodes and edges, or save it as CSV",
}


def _by_label(graph: nx.Graph) -> nx.Graph:
    """Nodes go by their labels where each has its own, and else by their ids."""
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    return nx.relabel_nodes(graph, labels if len(set(labels.values())) == len(graph) else str)


def _graphml(path: Path) -> nx.Graph:
    reader = GraphMLReader()
    reader.python_type |= dict.fromkeys(["int", "integer", "long"], float)  # some programs write 1.0 there
    return next(reader(path=path))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _numbered(count: int) -> nx.Graph:
    if count > MAX_DECLARED_NODES:
        raise InputError(f"it has {count:,} nodes, and the limit is {MAX_DECLARED_NODES:,}")
    return nx.empty_graph(map(str, range(1, count + 1)))


def _matrix_market(path: Path) -> nx.Graph:
    """Nodes count from 1, as in the file."""
    content = _text(path).encode()
    rows, columns, *_ = scipy.io.mminfo(io.BytesIO(content))
    if rows != columns:
        raise InputError(f"its matrix is {rows} by {columns}, and a graph's is square")
    names = dict(enumerate(_numbered(rows)))
    matrix = scipy.sparse.csr_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))
    matrix.eliminate_zeros()
    kind = nx.DiGraph if (matrix != matrix.T).nnz else nx.Graph
    return nx.relabel_nodes(nx.from_scipy_sparse_array(matrix, create_using=kind), names)


def _dimacs(path: Path) -> nx.Graph:
    lines = [line.split() for line in _text(path).splitlines()]
    edges = [(a, b, {"weight": float(more[0])} if more else {}) for _, a, b, *more in _of_kind(lines, "e", "a")]
    if len(problem := _of_kind(lines, "p")) != 1:
        raise InputError("a DIMACS file needs one line such as 'p edge 6 7'")
    graph = _numbered(int(problem[0][2]))
    graph = nx.DiGraph(graph) if _of_kind(lines, "a") else graph
    graph.add_edges_from(edges)
    return graph


def _of_kind(lines: list[list[str]], *kinds: str) -> list[list[str]]:
    return [words for words in lines if words and words[0] in kinds]


def _sif(path: Path) -> nx.Graph:
    """Each line has a node, a relation and any number of nodes. Names may hold spaces if tabs separate them."""
    graph, text = nx.Graph(), _text(path)
    for number, line in enumerate(text.splitlines(), 1):
        names = [name.strip() for name in line.split("\t" if "\t" in text else None) if name.strip()]
        if len(names) == 2:
            raise InputError(f"line {number} has two words, and an edge in SIF has three: node, relation, node")
        nx.add_star(graph, names[:1] + names[2:])
    return graph


def _node_link(path: Path) -> nx.Graph:
    data = json.loads(_text(path))
    graph = nx.node_link_graph(data, multigraph=False, edges="links" if "links" in data else "edges")
    return nx.relabel_nodes(graph, str)


_READERS: dict[str, Callable[[Path], nx.Graph]] = {
    ".graphml": _graphml,
    ".gml": lambda path: _by_label(nx.parse_gml(_text(path), label=None)),
    ".gexf": lambda path: _by_label(nx.read_gexf(path)),
    ".net": lambda path: nx.parse_pajek(_text(path)),
    ".adjlist": lambda path: nx.parse_adjlist(filter(str.strip, _text(path).splitlines())),
    ".json": _node_link,
    ".mtx": _matrix_market,
    ".sif": _sif,
    **dict.fromkeys([".dimacs", ".col", ".clq", ".gr"], _dimacs),
}


def read_graph(file: str | os.PathLike[str], header: bool | None = None, columns: Sequence[str] = ()) -> nx.Graph:
    """A file with any other extension than those of `_READERS` is a table with a row for each edge.

    `header` says whether a table's first row is one; by default that follows from the names in it.
    `columns` are the headings of an edge's two ends: by default source and target, from and to, or the first two.
    """
    path = Path(file)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        if reader := _READERS.get(path.suffix.lower()):
            return reader(path)
        text = _text(path)
        for opening, remedy in _OPENINGS.items():
            if re.search(rf"^\s*({opening})", text[:2000], re.MULTILINE):
                raise InputError(f"it looks like {remedy}")
        return read_table(text, header, columns)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from None
    except (nx.NetworkXError, ParseError, csv.Error, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except (LookupError, TypeError, AttributeError, StopIteration) as error:  # as the libraries' readers fail
        raise InputError(f"cannot read {path}: it is no whole graph in the {path.suffix} format ({error!r})") from None
