"""Planning budgets: arithmetic in n (edges) and V (nodes), read from a syntax tree and never executed."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from dnc_src.errors import InputError

MAX_STEPS = 1_000_000
MAX_CHARACTERS = 200
LEARNED = -1  # in place of a number of steps: the model decides

_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # floats overflow at once where integers would compute for hours
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "ceil": math.ceil,
    "floor": math.floor,
    "round": round,
    "sqrt": math.sqrt,
    "log": math.log,
    "log2": math.log2,
    "min": min,
    "max": max,
}
_SPELLINGS = [
    (r"^p\s*(\(\s*n\s*\))?\s*=\s*", ""),
    (r"\|\s*V\s*\|", "(V)"),
    (r"\|\s*E\s*\|", "(n)"),
    (r"(?<![A-Za-z])[NE](?![A-Za-z0-9])", "n"),
    (r"\^", "**"),
    ("²", "**2"),
    ("[×·]", "*"),  # noqa: RUF001
    (r"(?<![\w.])([\d.]+)\s*(?=[(A-Za-df-z])", r"\1*"),  # 2n, but neither log2(n) nor 1e3
    (r"\)\s*(?=[(A-Za-z])", ")*"),
]


@dataclass(frozen=True)
class Budget:
    """Planning steps as a function of the graph, or the word `learned`. Fractions round up.

    >>> Budget.parse("2n + 1").steps(edges=10, nodes=8, rng=np.random.default_rng(0))
    21
    """

    text: str  # one spelling per expression
    tree: ast.expr = field(compare=False, repr=False)

    @classmethod
    def parse(cls, typed: str | int | Budget) -> Budget:
        if isinstance(typed, Budget):
            return typed
        text = " ".join(str(typed).split())
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"a budget has at most {MAX_CHARACTERS} characters, and this one has {len(text):,}")
        for pattern, replacement in _SPELLINGS:
            text = re.sub(pattern, replacement, text)
        try:
            tree = ast.parse(text, mode="eval").body
        except SyntaxError, ValueError:
            raise InputError(f"budget {str(typed)!r} is not an expression such as 10, n or 2*n + 5") from None
        budget = cls(ast.unparse(tree).replace(" ", ""), tree)
        budget.steps(75, 25, np.random.default_rng(0))  # the largest training graph
        return budget

    def __str__(self) -> str:
        return self.text

    @property
    def is_random(self) -> bool:
        return "randint" in self.text

    @property
    def is_learned(self) -> bool:
        return self.text == "learned"

    @cached_property
    def course(self) -> tuple[int, ...] | str:
        """Its steps on a range of graphs, which `2*n`, `n*2` and `n+n` share."""
        try:
            rng = np.random.default_rng(0)
            return tuple(self.steps(edges, edges // 3 + edges % 5 + 2, rng) for edges in range(5, 620, 7))
        except InputError:
            return self.text

    def steps(self, edges: int, nodes: int, rng: np.random.Generator) -> int:
        if self.is_learned:
            return LEARNED

        def randint(low: float, high: float) -> float:
            return float(rng.integers(math.ceil(low), math.floor(high), endpoint=True))

        def value(node: ast.expr) -> float:
            match node:
                case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                    return float(number)
                case ast.Name(id="n" | "V" as name):
                    return float(edges if name == "n" else nodes)
                case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                    return _OPERATORS[type(op)](value(left), value(right))
                case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                    return _OPERATORS[type(op)](value(operand))
                case ast.Call(ast.Name(id=name), arguments, []) if name in _FUNCTIONS or name == "randint":
                    return float(_FUNCTIONS.get(name, randint)(*map(value, arguments)))
            allowed = f"numbers, n, V, + - * / // % **, {', '.join(_FUNCTIONS)} and randint"
            raise ValueError(f"{ast.unparse(node)!r} is not allowed; use {allowed}")

        try:
            steps = math.ceil(round(value(self.tree), 9))  # 0.1 * 30 is 3 steps, not 4
        except OverflowError:
            steps = MAX_STEPS + 1
        except (ArithmeticError, TypeError, ValueError) as error:
            raise InputError(f"budget {self.text!r} fails at n={edges}: {error}") from None
        if not 0 <= steps <= MAX_STEPS:
            problem = "is negative" if steps < 0 else f"passes the limit of {MAX_STEPS:,} steps"
            raise InputError(f"budget {self.text!r} {problem} at n={edges}; max and min can bound it")
        return steps


def _refuse_commas_within_numbers(typed: str, parts: list[str]) -> None:
    """10,25 is two budgets. But 1,000 and 2,5*n may be one, written with a thousands mark or a decimal comma."""
    for before, after in pairwise(parts):
        if re.search(r"\d$", before) and (
            re.match(r"0\d|\d+\s*[*/(A-Za-z]", after)
            or (re.fullmatch(r"\s*\d", before) and re.fullmatch(r"\d{3}\s*", after))
            or (re.search(r"[*/^]\s*\d$", before) and re.fullmatch(r"\d\s*", after))
        ):
            remedy = "put a space after a comma between budgets, and write numbers as 2.5 or 1000"
            raise InputError(f"in {typed!r}, {before.strip()},{after.strip()} could be one budget or two; {remedy}")


def parse_budgets(typed: str | int | Iterable[str | int]) -> list[Budget]:
    """Budgets from a list, or from text such as '10, n + randint(0, 50)'. Repeats are dropped."""
    if isinstance(typed, str) or not isinstance(typed, Iterable):
        parts, depth = [""], 0
        for character in str(typed):
            depth += (character == "(") - (character == ")")
            if character == "," and depth == 0:
                parts.append("")
            else:
                parts[-1] += character
        _refuse_commas_within_numbers(str(typed), parts)
        typed = [part for part in parts if part.strip()]
    budgets = list(dict.fromkeys(map(Budget.parse, typed)))
    if not budgets:
        raise InputError("give at least one budget, such as 10 or n")
    return budgets
