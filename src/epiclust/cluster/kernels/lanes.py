"""Arithmetic on 32 numbers at once, for kernels.

LLVM vectorises only innermost loops, so a sum over features for many rows would go through memory at every
feature. A `Lanes` value stays in registers. It is a plain LLVM vector, which compiles for any processor, and
each lane rounds exactly as a scalar would. Offsets count elements from the start of a C-contiguous array,
and are not checked. No other module writes LLVM.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from epiclust.arrays import Floats
from epiclust.compiled import inner

WIDTH = 32
# A part of a tile, for arithmetic that has too many operands to keep whole tiles in registers.
STRIP = 8

# Callers leave out an intrinsic's first argument, which numba's annotation does not allow for.
intrinsic: Callable[..., Any] = extending.intrinsic

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
_ELEMENTS = {types.float64: _DOUBLE, types.float32: ir.FloatType()}


class Lanes(types.Type):
    def __init__(self, element: Any, width: int = WIDTH) -> None:
        super().__init__(name=f"Lanes{width}x{element}")
        self.element = element
        self.vector = ir.VectorType(_ELEMENTS[element], width)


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


lane_numbers = intrinsic(lambda typer: (_LANES(), lambda *_: _LANES.vector([float(lane) for lane in range(WIDTH)])))
load = intrinsic(lambda typer, array, offset: _load(array, Lanes(array.dtype)))
load_strip = intrinsic(lambda typer, array, offset: _load(array, Lanes(array.dtype, STRIP)))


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
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, to keep close, and not code

    return types.void(array, types.intp), generate


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typer, a, b: _lanewise(emit, a, b))


def _mask(comparison: str) -> Any:
    """An integer with a bit set for each lane in which the comparison holds, or a value is NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered(comparison, *arguments), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return intrinsic(lambda typer, a, b: (types.int64(a, a), generate))


plus = _binary(ir.IRBuilder.fadd)
minus = _binary(ir.IRBuilder.fsub)
times = _binary(ir.IRBuilder.fmul)
divided = _binary(ir.IRBuilder.fdiv)
lesser = _binary(_lesser)
greater = _binary(lambda builder, a, b: _if_less(builder, a, b, b, a))
root = intrinsic(lambda typer, a: _lanewise(_call("llvm.sqrt"), a))
multiply_add = intrinsic(lambda typer, a, b, c: _lanewise(_call("llvm.fmuladd"), a, b, c))  # a·b + c
if_less = intrinsic(lambda typer, a, b, then, otherwise: _lanewise(_if_less, a, b, then, otherwise))
lowest = intrinsic(lambda typer, lanes: _fold(_lesser, lanes))
total = intrinsic(lambda typer, lanes: _fold(ir.IRBuilder.fadd, lanes))
differing = _mask("!=")
not_above = _mask("<=")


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
