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
def rint(typer: Any, tile: Any) -> Any:
    return tile(tile), _lanewise(lambda builder, x: _call(builder, "rint", _VECTOR, x))


@intrinsic
def power_of_two(typer: Any, whole: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        biased = builder.add(builder.fptosi(x, _INTEGERS), _INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(biased, _INTEGERS([23] * LANES)), _VECTOR)

    return whole(whole), _lanewise(emit)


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
def numbers(typer: Any, span: Any) -> Any:
    """A span's indices, each in every lane."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _unpack(context, builder, types.intp, args[0]).item()
        return cgutils.pack_array(builder, [builder.fadd(start, _VECTOR([float(k)] * LANES)) for k in span.offsets])

    return Tile(_shape(span))(span), codegen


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


panel_from = span_from(list(range(0, PANEL, LANES)))


def _rows_beside(vectors: int) -> Any:
    """Four rows if a tile of (heads, rows) then stays within this many vectors, and else two.

    One row shares no loads or stores, and on AVX2 that costs more than spilled registers do.
    """

    def typed(typer: Any, heads: Any) -> Any:
        count = 4 if 4 * math.prod(_shape(heads)) <= vectors else 2
        return Span(list(range(count)))(heads), lambda *_: cgutils.intp_t(0)

    return intrinsic(typed)


# More rows share more loads, until the registers run out. A loop with few live tiles can take more.
many_rows, few_rows = _rows_beside(LANES * 3 // 4), _rows_beside(LANES // 4)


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


def _writer(target: Any, combine: Callable[..., Any]) -> Any:
    """`combine(builder, pointer, vectors)` gives what to store from the vectors that broadcast onto one address."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors = _unpack(context, builder, signature.args[0], args[0])
        pointers = _addresses(context, builder, signature.args[1:], args[1:], target)
        pairs = list(np.broadcast(pointers, vectors))
        for pointer in pointers.flat:
            builder.store(combine(builder, pointer, [v for p, v in pairs if p is pointer]), pointer, align=4)

    def typed(typer: Any, tile: Any, array: Any, *index: Any) -> Any:
        return types.none(tile, array, types.StarArgTuple.from_types(index)), codegen

    return intrinsic(typed)


def _sum(builder: Any, vectors: Any) -> Any:
    return reduce(lambda a, b: builder.fadd(a, b, flags=_FUSABLE), vectors)


def _add_lanes(builder: Any, start: Any, vectors: Any) -> Any:
    return _call(builder, "vector.reduce.fadd", ir.FloatType(), start, _sum(builder, vectors), flags=("reassoc",))


load = _reader(_VECTOR, lambda builder, pointer: builder.load(pointer, align=4))
splat = _reader(ir.FloatType(), lambda builder, pointer: _everywhere(builder, builder.load(pointer)))
store = _writer(_VECTOR, lambda builder, pointer, vectors: vectors[0])
add_to = _writer(_VECTOR, lambda builder, pointer, vectors: _sum(builder, [builder.load(pointer, align=4), *vectors]))
store_totals = _writer(ir.FloatType(), lambda b, pointer, vectors: _add_lanes(b, ir.FloatType()(-0.0), vectors))
add_totals = _writer(ir.FloatType(), lambda b, pointer, vectors: _add_lanes(b, b.load(pointer), vectors))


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


total = _reduction(lambda builder, vector: _add_lanes(builder, ir.FloatType()(-0.0), [vector]))
# For vectors without NaN.
lowest = _reduction(
    lambda builder, vector: _call(builder, "vector.reduce.fmin", ir.FloatType(), vector, flags=("nnan",))
)
