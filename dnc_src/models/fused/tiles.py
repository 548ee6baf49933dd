"""SIMD tiles for Numba: small arrays of vector registers that broadcast as NumPy arrays do.

Numba's loop vectoriser gives up on loops with many arrays and sums, so the kernels name their
vectors. LLVM lowers them to whatever the processor has. Indexing follows NumPy's fancy indexing:

    load(memory, rows, cell)    # shape (4,):       LANES cells from each of four rows
    splat(keys, heads, rows)    # shape (heads, 4): each key entry in every lane

Nothing checks bounds, and an array's last axis must be contiguous.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from itertools import batched
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from dnc_src.jit import CPU_FEATURES

intrinsic: Any = extending.intrinsic  # its declared type keeps the first parameter, which callers leave out

_WIDE = "+avx512f" in CPU_FEATURES
LANES = 16 if _WIDE else 8
PANEL = 64 if _WIDE else 16  # columns of a matrix product whose sums fit the registers, four rows at a time
# Adding this rounds a float to a whole number, and leaves that in its last bits as an exponent is stored.
ROUNDER = 1.5 * 2**23 + 127

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FUSABLE = ("contract",)  # multiply-adds may fuse; nothing is reordered


class Tile(types.Type):
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        super().__init__(f"Tile{shape}")


class Span(types.Type):
    """Indices at offsets known when compiling, from a start known when running."""

    def __init__(self, offsets: list[Any]) -> None:
        self.offsets = offsets
        super().__init__(f"Span{offsets}")


register_model(Tile)(lambda dmm, t: models.PrimitiveModel(dmm, t, ir.ArrayType(_VECTOR, math.prod(t.shape))))
register_model(Span)(lambda dmm, t: models.PrimitiveModel(dmm, t, cgutils.intp_t))


def _shape(*kinds: Any) -> tuple[int, ...]:
    """The shape to which tiles, spans, tuples (as columns) and numbers broadcast."""

    def own(kind: Any) -> tuple[int, ...]:
        if isinstance(kind, Span):
            return np.shape(kind.offsets)
        return (len(kind), 1) if isinstance(kind, types.BaseTuple) else getattr(kind, "shape", ())

    return np.broadcast_shapes(*map(own, kinds))


def _grid(values: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(values, object).reshape(shape)


def _everywhere(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTEGERS([0] * LANES))


def _unpack(context: Any, builder: Any, kind: Any, value: Any) -> np.ndarray:
    if isinstance(kind, Tile):
        return _grid(cgutils.unpack_tuple(builder, value), kind.shape)
    return _grid([_everywhere(builder, context.cast(builder, value, kind, types.float32))], ())


def _call(builder: Any, name: str, returns: Any, *args: Any, flags: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=flags)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [_unpack(context, builder, *pair) for pair in zip(signature.args, args, strict=True)]
        return cgutils.pack_array(builder, [emit(builder, *each) for each in np.broadcast(*operands)])

    return codegen


def _define(function: Any, emit: Callable[..., Any]) -> Any:
    """Teach Numba a lane-wise function of two tiles, or of a tile and a number."""

    def typer(a: Any, b: Any) -> Tile | None:
        return Tile(_shape(a, b)) if isinstance(a, Tile) or isinstance(b, Tile) else None

    type_callable(function)(lambda context: typer)
    for kinds in (Tile, Tile), (Tile, types.Number), (types.Number, Tile):
        lower_builtin(function, *kinds)(_lanewise(emit))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSABLE)


def _select(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define(getattr(operator, _name), _arithmetic(_instruction))
    _define(getattr(operator, "i" + _name), _arithmetic(_instruction))

type_callable(operator.neg)(lambda context: lambda tile: tile if isinstance(tile, Tile) else None)
lower_builtin(operator.neg, Tile)(_lanewise(lambda builder, x: builder.fneg(x, flags=_FUSABLE)))
type_callable(len)(lambda context: lambda span: types.intp if isinstance(span, Span) else None)
lower_builtin(len, Span)(lambda context, builder, signature, args: cgutils.intp_t(len(signature.args[0].offsets)))
type_callable(operator.add)(lambda context: lambda span, shift: span if isinstance(span, Span) else None)
lower_builtin(operator.add, Span, types.Integer)(lambda context, builder, signature, args: builder.add(*args))


@intrinsic
def where_less(typer: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    return Tile(_shape(a, b, yes, no))(a, b, yes, no), _lanewise(_select("<"))


@intrinsic
def where_equal(typer: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    return Tile(_shape(a, b, yes, no))(a, b, yes, no), _lanewise(_select("=="))


@intrinsic
def sqrt(typer: Any, tile: Any) -> Any:
    return tile(tile), _lanewise(lambda builder, x: _call(builder, "sqrt", _VECTOR, x))


@intrinsic
def power_of_two(typer: Any, rounded: Any) -> Any:
    """2**k, from k + ROUNDER."""

    def emit(builder: Any, x: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(x, _INTEGERS), _INTEGERS([23] * LANES)), _VECTOR)

    return rounded(rounded), _lanewise(emit)


@intrinsic
def exponent(typer: Any, positive: Any) -> Any:
    """floor(log2(x))"""

    def emit(builder: Any, x: Any) -> Any:
        biased = builder.lshr(builder.bitcast(x, _INTEGERS), _INTEGERS([23] * LANES))
        return builder.sitofp(builder.sub(biased, _INTEGERS([127] * LANES)), _VECTOR)

    return positive(positive), _lanewise(emit)


@intrinsic
def counting_from(typer: Any, start: Any) -> Any:
    """start, start + 1, ... across the lanes."""
    return Tile(())(start), _lanewise(lambda builder, x: builder.fadd(x, _VECTOR(list(map(float, range(LANES))))))


@intrinsic
def zeros(typer: Any, *index: Any) -> Any:
    """A tile of the shape that `index` would load."""
    tile = Tile(_shape(*index))
    return tile(types.StarArgTuple.from_types(index)), lambda context, *_: context.get_value_type(tile)(None)


@intrinsic
def align_stack(typer: Any) -> Any:
    """Call this first in a kernel. Otherwise each spilled vector straddles two cache lines."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.function.attributes.alignstack = 64

    return types.none(), codegen


def span_from(offsets: list[Any]) -> Any:
    """A function from a start to the span at these offsets. Offsets in lists of one make a column."""
    return intrinsic(lambda typer, start: (Span(offsets)(types.intp), lambda context, builder, kinds, args: args[0]))


panel_from, two_from, four_from = map(span_from, ([*range(0, PANEL, LANES)], [0, 1], [0, 1, 2, 3]))


@intrinsic
def rows_to_sum(typer: Any, heads: Any) -> Any:
    """Four, two or one: more rows share more loads, until their sums for every head no longer fit the registers."""
    count = next((count for count in (4, 2) if count * math.prod(_shape(heads)) <= LANES * 3 // 2), 1)
    return Span(list(range(count)))(heads), lambda *_: cgutils.intp_t(0)


@intrinsic
def column_of(typer: Any, items: Any) -> Any:
    """The indices of a tuple's items, as a column: a tuple's length is part of its type."""
    return Span([[i] for i in range(len(items))])(items), lambda *_: cgutils.intp_t(0)


def _addresses(context: Any, builder: Any, kinds: Any, values: Any, target: Any) -> np.ndarray:
    """Pointers to `array[index]`, where `kinds` and `values` are those of (array, index)."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    strides = [*cgutils.unpack_tuple(builder, array.strides)[:-1], cgutils.intp_t(4)]
    pointers = _grid([builder.bitcast(array.data, cgutils.voidptr_t)], ())
    for kind, value, stride in zip(kinds[1], cgutils.unpack_tuple(builder, values[1]), strides, strict=True):
        if isinstance(kind, Span):
            indices = [builder.add(value, cgutils.intp_t(int(offset))) for offset in np.ravel(kind.offsets)]
        elif isinstance(kind, types.BaseTuple):
            indices = cgutils.unpack_tuple(builder, value)
        else:
            indices = [context.cast(builder, value, kind, types.intp)]
        steps = np.broadcast(pointers, _grid([builder.mul(i, stride) for i in indices], _shape(kind)))
        pointers = _grid([builder.gep(pointer, [step]) for pointer, step in steps], steps.shape)
    return _grid([builder.bitcast(pointer, target.as_pointer()) for pointer in pointers.flat], pointers.shape)


def _reader(target: Any, read: Callable[..., Any]) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointers = _addresses(context, builder, signature.args, args, target)
        return cgutils.pack_array(builder, [read(builder, pointer) for pointer in pointers.flat])

    def typed(typer: Any, array: Any, *index: Any) -> Any:
        return Tile(_shape(*index))(array, types.StarArgTuple.from_types(index)), codegen

    return intrinsic(typed)


def _writer(target: Any, adding: bool) -> Any:
    """Vectors that broadcast onto one address are summed, and so are their lanes if the target is one number."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = _unpack(context, builder, signature.args[0], args[0])
        pointers = _addresses(context, builder, signature.args[1:], args[1:], target)
        pairs = list(np.broadcast(pointers, vectors))
        terms = [[v for p, v in pairs if p is pointer] for pointer in pointers.flat]
        if target is not _VECTOR:
            terms = [[each] for each in _totals(builder, [_sum(builder, each) for each in terms])]
        for pointer, each in zip(pointers.flat, terms, strict=True):
            builder.store(_sum(builder, [builder.load(pointer, align=4), *each] if adding else each), pointer, align=4)

    def typed(typer: Any, tile: Any, array: Any, *index: Any) -> Any:
        return types.none(tile, array, types.StarArgTuple.from_types(index)), codegen

    return intrinsic(typed)


def _sum(builder: Any, vectors: Any) -> Any:
    return reduce(lambda a, b: builder.fadd(a, b, flags=_FUSABLE), vectors)


def _totals(builder: Any, vectors: list[Any]) -> list[Any]:
    """The sum of each vector's lanes. Four share the shuffles, which are cheapest within runs of four lanes."""

    def folded(a: Any, b: Any, *halves: list[int]) -> Any:
        masks = (ir.VectorType(ir.IntType(32), len(half))(half) for half in halves)
        return _sum(builder, [builder.shuffle_vector(a, b, mask) for mask in masks])

    def paired(a: Any, b: Any, pattern: list[int], shift: int) -> Any:
        first = [run + lane for run in range(0, LANES, 4) for lane in pattern]
        return folded(a, b, first, [lane + shift for lane in first])

    totals = []
    for four in batched(vectors, 4, strict=False):
        pairs = [paired(two[0], two[-1], [0, LANES, 1, LANES + 1], 2) for two in batched(four, 2, strict=False)]
        sums = paired(pairs[0], pairs[-1], [0, 1, LANES, LANES + 1], 2)
        while (half := sums.type.count // 2) >= 4:
            sums = folded(sums, sums, [*range(half)], [*range(half, 2 * half)])
        totals += [builder.extract_element(sums, cgutils.int32_t(lane)) for lane in range(len(four))]
    return totals


load = _reader(_VECTOR, lambda builder, pointer: builder.load(pointer, align=4))
splat = _reader(ir.FloatType(), lambda builder, pointer: _everywhere(builder, builder.load(pointer)))
store, add_to = _writer(_VECTOR, adding=False), _writer(_VECTOR, adding=True)
store_totals, add_totals = _writer(ir.FloatType(), adding=False), _writer(ir.FloatType(), adding=True)


@intrinsic
def add_heads(typer: Any, rows: Any, terms: Any) -> Any:
    """`rows + terms.sum(0)`, for `rows` of shape (k,) and `terms` of shape (heads, k)."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stacked = np.vstack([_unpack(context, builder, *pair) for pair in zip(signature.args, args, strict=True)])
        return cgutils.pack_array(builder, [_sum(builder, column) for column in stacked.T])

    return rows(rows, terms), codegen


def _reduction(emit: Callable[..., Any]) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, builder.extract_value(args[0], 0))

    return intrinsic(lambda typer, vector: (types.float32(Tile(())), codegen))


total = _reduction(lambda builder, vector: _totals(builder, [vector])[0])
# For vectors without NaN.
lowest = _reduction(
    lambda builder, vector: _call(builder, "vector.reduce.fmin", ir.FloatType(), vector, flags=("nnan",))
)
