"""Arithmetic on 32 numbers at once, for kernels.

LLVM vectorises only innermost loops, so a sum over features for many rows would go through memory at every
feature. A `Lanes` value stays in registers. It is a plain LLVM vector, which compiles for any processor, and
each lane rounds exactly as a scalar would. Offsets count elements from the start of a C-contiguous array.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from epiclust.arrays import Floats
from epiclust.compiled import kernel

WIDTH = 32
# A part of a tile, for arithmetic that has too many operands to keep whole tiles in registers.
STRIP = 8

# For code that only other kernels call and that allocates nothing: threads would fight over the reference
# counts of shared arrays, and wrappers for Python take time to compile.
inner = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)

# Callers leave out an intrinsic's first argument, which numba's annotation does not allow for.
intrinsic: Callable[..., Any] = extending.intrinsic

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
_ELEMENTS = {types.float64: _DOUBLE, types.float32: ir.FloatType()}


class Lanes(types.Type):
    def __init__(self, element: Any, width: int = WIDTH) -> None:
        super().__init__(name=f"Lanes{width}x{element}")
        self.element, self.vector = element, ir.VectorType(_ELEMENTS[element], width)


_LANES = Lanes(types.float64)
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _pick(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(places)), places))


def _widened(builder: Any, value: Any, kind: Any) -> Any:
    if value.type == kind:
        return value
    return _pick(builder, builder.insert_element(kind(ir.Undefined), value, _INT(0)), [0] * kind.count)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), target.as_pointer())


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = "f64" if kind == _DOUBLE else f"v{kind.count}{kind.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [kind] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"{name}.{suffix}"), values)

    return emit


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an operation on any mix of lanes and scalars."""
    result = next((kind for kind in operands if isinstance(kind, Lanes)), types.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *(_widened(builder, value, context.get_value_type(result)) for value in arguments))

    scalar = getattr(result, "element", result)
    return result(*(result if isinstance(kind, Lanes) else scalar for kind in operands)), generate


def _fold(emit: Callable[..., Any], lanes: Lanes) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (half := vector.type.count // 2) > 0:
            halves = (_pick(builder, vector, list(range(start, start + half))) for start in (0, half))
            vector = emit(builder, *halves)
        return builder.extract_element(vector, _INT(0))

    return types.float64(lanes), generate


def _load(array: Any, lanes: Lanes) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes.vector), align=4)

    return lanes(array, types.intp), generate


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return _if_less(builder, a, b, a, b)


@intrinsic
def filled(typer: Any, value: Any) -> Any:
    lanes = Lanes(types.unliteral(value))
    return lanes(value), lambda _, builder, __, values: _widened(builder, values[0], lanes.vector)


@intrinsic
def lane_numbers(typer: Any) -> Any:
    return _LANES(), lambda *_: _LANES.vector([float(lane) for lane in range(WIDTH)])


@intrinsic
def load(typer: Any, array: Any, offset: Any) -> Any:
    return _load(array, Lanes(array.dtype))


@intrinsic
def load_strip(typer: Any, array: Any, offset: Any) -> Any:
    return _load(array, Lanes(array.dtype, STRIP))


@intrinsic
def store(typer: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes.vector), align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def store_together(typer: Any, array: Any, offset: Any, values: Any) -> Any:
    """Write a tuple of doubles side by side, in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(_DOUBLE, len(values))(ir.Undefined)
        for place, value in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            vector = builder.insert_element(vector, value, _INT(place))
        builder.store(vector, _address(context, builder, signature, arguments, vector.type), align=8)

    return types.void(array, types.intp, values), generate


@intrinsic
def prefetch(typer: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [address, read, keep_close, data])

    return types.void(array, types.intp), generate


@intrinsic
def minus(typer: Any, a: Any, b: Any) -> Any:
    return _lanewise(ir.IRBuilder.fsub, a, b)


@intrinsic
def times(typer: Any, a: Any, b: Any) -> Any:
    return _lanewise(ir.IRBuilder.fmul, a, b)


@intrinsic
def divided(typer: Any, a: Any, b: Any) -> Any:
    return _lanewise(ir.IRBuilder.fdiv, a, b)


@intrinsic
def multiply_add(typer: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c."""
    return _lanewise(_call("llvm.fmuladd"), a, b, c)


@intrinsic
def root(typer: Any, a: Any) -> Any:
    return _lanewise(_call("llvm.sqrt"), a)


@intrinsic
def lesser(typer: Any, a: Any, b: Any) -> Any:
    return _lanewise(_lesser, a, b)


@intrinsic
def greater(typer: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, a, b: _if_less(builder, a, b, b, a), a, b)


@intrinsic
def plus(typer: Any, a: Any, b: Any) -> Any:
    return _lanewise(ir.IRBuilder.fadd, a, b)


@intrinsic
def if_less(typer: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _lanewise(_if_less, a, b, then, otherwise)


@intrinsic
def lowest(typer: Any, lanes: Any) -> Any:
    return _fold(_lesser, lanes)


@intrinsic
def total(typer: Any, lanes: Any) -> Any:
    return _fold(ir.IRBuilder.fadd, lanes)


def _mask(comparison: str, lanes: Lanes) -> Any:
    """An integer with a bit set for each lane in which the comparison holds, or a value is NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered(comparison, *arguments), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, lanes), generate


@intrinsic
def differing(typer: Any, a: Any, b: Any) -> Any:
    return _mask("!=", a)


@intrinsic
def not_above(typer: Any, a: Any, b: Any) -> Any:
    return _mask("<=", a)


@intrinsic
def lowest_bit(typer: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@inner
def tile_squares(tiles: Floats, tile: int, points: Floats, point: int) -> Any:
    """Squared distances from one point to those of one tile (features × `WIDTH`)."""
    features = points.shape[1]
    squares = filled(0.0)
    for j in range(features):
        offsets = minus(points[point, j], load(tiles, (tile * features + j) * WIDTH))
        squares = multiply_add(offsets, offsets, squares)
    return squares


@inner
def square(a: Floats, i: int, b: Floats, j: int) -> float:
    """The squared distance between a[i] and b[j], rounded as `tile_squares` rounds it."""
    result = 0.0
    for feature in range(a.shape[1]):
        offset = a[i, feature] - b[j, feature]
        result = multiply_add(offset, offset, result)
    return result
