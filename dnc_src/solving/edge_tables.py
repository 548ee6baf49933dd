"""A table with a row for each edge, as spreadsheets, R and pandas save it. What could mean two graphs is refused."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from warnings import warn

import networkx as nx

from dnc_src.errors import InputError

_USUAL_HEADINGS = [["source", "target"], ["from", "to"]]
_TITLE_ROWS = 10  # the most that are searched for headings
_SETTLE_HEADER = "pass --header if it is no edge, or --no-header if it is one"
_SETTLE_COLUMNS = "head the columns of an edge's ends source and target, or name their headings with --columns"

Rows = dict[int, list[str]]  # by line number


def read_table(text: str, header: bool | None, columns: Sequence[str]) -> nx.Graph:
    rows = _split(_without_comments(text))
    rows, header = _without_row_names(rows, header)
    if (named := _by_headings(rows, header, columns)) is None:
        rows = _without_header(rows, header)
        _refuse_other_layouts(list(rows.values()))
    return _graph(rows if named is None else named)


def _without_comments(text: str) -> list[str]:
    """Blank in their place, to keep the numbers of the lines."""
    lines = ["" if line.startswith(("# ", "#\t", "%", "sep=")) else line for line in map(str.rstrip, text.split("\n"))]
    lines = [re.sub(r" \{('.*)?\}$", r" attributes" * ("{'" in line), line) for line in lines]  # networkx's
    marked = [line for line in lines if line.lstrip().startswith("#")]
    if not marked or all(re.match(r"\s*#[^,;|\s]+[,;|\s]+#\w", line) for line in marked):  # hashtags
        return lines
    if 2 * len(marked) > sum(map(bool, lines)) or any(re.match(r"[^,;|\t]+[,;|\t] ?#\w", line) for line in lines):
        raise InputError(f"{marked[0]!r} may be a comment or an edge; delete such comments, or quote names with a #")
    warn(f"{len(marked)} lines that start with # are taken as comments", stacklevel=4)
    return ["" if line.lstrip().startswith("#") else line for line in lines]


def _cells(lines: list[str], delimiter: str, strict: bool = False) -> Rows:
    text = "\n".join(line.strip() if delimiter == " " else line for line in lines)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    return {reader.line_num: [cell.strip() for cell in row] for row in reader if "".join(row).strip()}


def _linked_columns(rows: Iterable[list[str]]) -> list[tuple[int, int]]:
    """The pairs of early columns that share a name, as the ends of edges do in all but a few graphs."""
    names = [set(column) - {"", None} for column in itertools.zip_longest(*(row[:8] for row in rows))]
    return [(i, j) for i, j in itertools.combinations(range(len(names)), 2) if names[i] & names[j]]


def _split(lines: list[str]) -> Rows:
    """By a mark that most lines have outside quotes. Of several, by the first that leaves names in two columns."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip()]
    marks = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in bare) > len(bare)] or [" "]
    linking = [mark for mark in marks if _linked_columns(_cells(lines, mark).values())]
    if not linking and marks[0] not in "\t " and (0, 1) in _linked_columns(_cells(lines, " ").values()):
        raise InputError(f"its columns may be separated by spaces or by {marks[0]!r}; save it with tabs")
    return _cells(lines, (linking or marks)[0], strict=True)


def _without_row_names(rows: Rows, header: bool | None) -> tuple[Rows, bool | None]:
    """R leaves them without a heading, and pandas with an empty one."""
    first, *others = list(rows.values()) or [[]]
    shorter = len(first) > 1 and {len(row) for row in others} == {len(first) + 1}
    names = [row[0] for row in others]
    unheaded = shorter and all(map(str.isdecimal, names)) and len(set(names)) == len(names) and not first[0].isdecimal()
    if header is False or not (unheaded or (len(first) > 2 and first[0] in ("", "Unnamed: 0"))):
        return rows, header
    return {line: row if unheaded and row is first else row[1:] for line, row in rows.items()}, True


def _by_headings(rows: Rows, header: bool | None, columns: Sequence[str]) -> Rows | None:
    """If an early row has the headings of an edge's ends, the rows below it, with those two columns first."""
    choices = [[name.lower() for name in columns]] if columns else _USUAL_HEADINGS * (header is not False)
    for line, wanted in itertools.product(list(rows)[:_TITLE_ROWS], choices):
        headings = [cell.lower() for cell in rows[line]]
        if not set(wanted) <= set(headings):
            continue
        ends, others = [headings.index(name) for name in wanted], {n: r for n, r in rows.items() if r != rows[line]}
        if header is None and not columns and any({rows[line][i] for i in ends} & set(r) for r in others.values()):
            if line == min(rows):
                raise InputError(f"line {line}, {rows[line]}, has names that other rows use; {_SETTLE_HEADER}")
            continue
        below = {number: row + [""] * (len(headings) - len(row)) for number, row in others.items() if number > line}
        order = ends + [i for i in range(len(headings)) if i not in ends]
        return {number: [row[i] for i in order] for number, row in below.items()}
    if columns:
        raise InputError(f"none of the first {_TITLE_ROWS} rows has the headings {' and '.join(map(repr, columns))}")
    return None


def _without_header(rows: Rows, header: bool | None) -> Rows:
    """Leading rows that share no name with any other are titles or headers, unless `header` settles it."""
    lines, mentions = list(rows), Counter(name for row in rows.values() for name in set(row[:2]) if name)
    if header is not None:
        return {line: rows[line] for line in lines[header:]}
    numbers = 2 * sum(map(str.isdecimal, mentions)) > len(mentions)

    def is_edge(row: list[str]) -> bool:
        ends = row[:2]
        return len(ends) == 2 and (any(mentions[name] > 1 for name in ends) or (numbers and "".join(ends).isdecimal()))

    edges = (i for i, line in enumerate(lines) if is_edge(rows[line]))
    if (skipped := next(edges, 0)) == 0 and lines and _may_be_counts(*rows.values()):
        raise InputError(f"line {lines[0]}, {rows[lines[0]]}, may count the nodes and edges; {_SETTLE_HEADER}")
    for line in lines[:skipped]:
        warn(f"line {line}, {rows[line][:2]}, is taken as a header (--no-header makes it an edge)", stacklevel=4)
    return {line: rows[line] for line in lines[skipped:]}


def _may_be_counts(first: list[str], *others: list[str]) -> bool:
    nodes = len({name for row in others for name in row[:2]})
    numbers = len(others) > 1 and all(map(str.isdecimal, first))
    return numbers and int(first[0]) >= nodes and str(len(others)) in first[1:3]


def _refuse_other_layouts(rows: list[list[str]]) -> None:
    """Without headings, the first two columns must look like the ends of edges."""
    if len(rows) < 3 or max(map(len, rows)) < 3:
        return
    if all(len(row) == len(rows) and re.fullmatch(r"[01]?(\.0*)?", row[i]) for i, row in enumerate(rows)):
        raise InputError("it looks like an adjacency matrix; save a row for each edge, or a .mtx file")
    names, filled = {name for row in rows for name in row[:2]}, [[cell for cell in row if cell] for row in rows]
    if len(set(map(len, filled))) > 1 and any(cell in names for row in filled for cell in row[2:]):
        raise InputError(f"its rows may list several neighbours; if so name it .adjlist, and if not {_SETTLE_COLUMNS}")
    firsts, seconds = ([row[i] for row in rows if len(row) > 1] for i in (0, 1))
    counts = [[str(start + i) for i in range(len(rows))] for start in range(3)]
    if firsts in counts[:2] and seconds != counts[int(firsts[0]) + 1]:  # a path may count in both
        raise InputError(f"its first column may number the rows; {_SETTLE_COLUMNS}")
    if (linked := _linked_columns(rows)) and (0, 1) not in linked:
        i, j = linked[0]
        raise InputError(f"columns {i + 1} and {j + 1} share names, and the first two do not; {_SETTLE_COLUMNS}")


def _note_numbers_spelled_twice(names: Iterable[str]) -> None:
    spelling_of: dict[float, str] = {}
    for name in names:
        with suppress(ValueError):
            if (other := spelling_of.setdefault(float(name), name)) != name:
                warn(f"names are text, so {other!r} and {name!r} are two nodes; spell them alike if not", stacklevel=5)
                return


def _graph(rows: Rows) -> nx.Graph:
    """Further cells become the edge's attribute `more`."""
    graph = nx.Graph()
    for line, row in rows.items():
        if len(row) < 2 or not all(row[:2]):
            raise InputError(f"line {line} does not start with two node names: {row[:3]}")
        graph.add_edge(*row[:2], **{"more": row[2:]} if any(row[2:]) else {})
    if nx.get_edge_attributes(graph, "more"):
        warn("only two columns are read, as an edge's ends; --columns chooses them by their headings", stacklevel=4)
    if repeated := len(rows) - graph.number_of_edges():
        warn(f"{repeated} rows repeat an earlier edge, which counts once", stacklevel=4)
    _note_numbers_spelled_twice(graph)
    return graph
